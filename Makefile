PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo lab test lint docs

demo: $(VENV)/.installed
	$(BIN)/streamsvm demo

lab: $(VENV)/.installed-lab
	$(BIN)/streamsvm lab

test: $(VENV)/.installed-dev
	$(BIN)/pytest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

docs: $(VENV)/.installed-dev
	$(BIN)/zensical build --strict --clean

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-lab: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable '.[lab]'
	touch $@ $(VENV)/.installed

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed $(VENV)/.installed-lab

PYTHON ?= python3
PYTHONS ?= python3.11 python3.13
JOBS ?= auto
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo lab test lint docs package-check

demo: $(VENV)/.installed
	$(BIN)/streamsvm demo

lab: $(VENV)/.installed-lab
	$(BIN)/streamsvm lab

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses $(JOBS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

docs: $(VENV)/.installed-dev
	$(BIN)/zensical build --strict --clean

# Slow, so not part of .ci/run. Name the oldest Python first.
package-check: export PATH := $(abspath $(BIN)):$(PATH)
package-check: $(VENV)/.installed-dev
	scripts/check-package $(PYTHONS)
	scripts/check-bounds $(firstword $(PYTHONS))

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

"""The defaults of `Forecaster`, which the command reads without importing NumPy."""

LAGS = "auto"
HORIZON = 1
WINDOW = 1000
COVERAGE = 0.9
KNOWN = "auto"
KNOWNS = ("auto", "all", "none")

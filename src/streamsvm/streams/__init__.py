"""`Forecaster` and `Monitor`: the exact solvers on raw plant data, with nothing to tune.

Everything here uses the past only. The solvers are used directly, so scikit-learn is not imported.
"""

"""The parts of `Forecaster`, from the bottom up.

ledger    the labelled rows, and the lags made of them
waiting   the rows without a label yet
design    which lags to use, and how to scale and weigh the columns
pool      the exact SVRs
blend     following the winners, and the intervals
engine    ledger, design, pool and blend, as rows are predicted and labels learned
horizon   continuing a series past its end
"""

"""`Forecaster` and its parts, from the bottom up; `core.features` makes each row's features.

history     the rows that are still needed, with or without a label
seasons     the label's periods
selection   adding the features that earn their place
delays      which inputs act late or slowly
design      which features to make, and how to scale and weigh them
pool        the exact SVRs
blend       following the winners
pacing      how costly members learn or forget in batches
intervals   their width, and the bounds that they respect
settings    what an engine is built to
engine      all of those, as rows are predicted and labels learned
horizon     continuing a series past its end, at the `future_times`
findings    what it has found, in the user's terms
forecaster  the public class, which answers with a `prediction`
direction   two of those, for a label in degrees
job         a forecaster in a run, with `baseline` and `label_join`
"""

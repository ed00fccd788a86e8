"""Adapters that make the models River estimators.

River lets features come and go, and asks for a prediction before anything is learned. So, unlike
the models that they wrap, the adapters never raise on changed features, and return 0.0 (the
classifier, None) while empty. Their `window` is finite by default, as River expects bounded memory
on an endless stream.
"""

from streamsvm.extras import needing

with needing("river", "streamsvm.river"):
    from streamsvm.river.detectors import ORLSSVDD, Monitor, OnlineOneClassSVM
    from streamsvm.river.predictors import Forecaster, OnlineSVC, OnlineSVR

__all__ = ["ORLSSVDD", "Forecaster", "Monitor", "OnlineOneClassSVM", "OnlineSVC", "OnlineSVR"]

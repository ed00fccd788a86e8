"""Exact online support vector regression and anomaly detection for data streams."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamsvm.forecast.direction import DirectionForecaster
    from streamsvm.forecast.forecaster import Forecaster
    from streamsvm.forecast.prediction import Prediction
    from streamsvm.loading import load
    from streamsvm.models.one_class import OnlineOneClassSVM
    from streamsvm.models.svc import OnlineSVC
    from streamsvm.models.svdd import ORLSSVDD, Iteration
    from streamsvm.models.svr import OnlineSVR
    from streamsvm.models.svr_trace import Move
    from streamsvm.monitor.events import Event
    from streamsvm.monitor.monitor import Monitor, Verdict
    from streamsvm.run.frames import run_by

__version__ = "0.2.0"
__all__ = [
    "ORLSSVDD",
    "DirectionForecaster",
    "Event",
    "Forecaster",
    "Iteration",
    "Monitor",
    "Move",
    "OnlineOneClassSVM",
    "OnlineSVC",
    "OnlineSVR",
    "Prediction",
    "Verdict",
    "load",
    "run_by",
]

MODELS = ("OnlineSVR", "OnlineSVC", "OnlineOneClassSVM", "ORLSSVDD", "Forecaster", "Monitor")

# Imported on first use: scikit-learn and Numba take over a second, which `--help` must not pay.
_MODULE_OF = {
    **dict.fromkeys(["ORLSSVDD", "Iteration"], "models.svdd"),
    "Forecaster": "forecast.forecaster",
    "Prediction": "forecast.prediction",
    **dict.fromkeys(["Monitor", "Verdict"], "monitor.monitor"),
    "DirectionForecaster": "forecast.direction",
    "OnlineSVC": "models.svc",
    "OnlineSVR": "models.svr",
    "OnlineOneClassSVM": "models.one_class",
    "Move": "models.svr_trace",
    "Event": "monitor.events",
    "load": "loading",
    "run_by": "run.frames",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

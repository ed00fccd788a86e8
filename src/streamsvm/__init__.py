"""Exact online support vector regression and anomaly detection for data streams."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamsvm.jobs.frames import run_by
    from streamsvm.loading import load
    from streamsvm.models.svdd import ORLSSVDD
    from streamsvm.models.svr import OnlineSVR
    from streamsvm.streams.forecaster import Forecaster
    from streamsvm.streams.monitor import Monitor

__version__ = "0.1.0"
__all__ = ["ORLSSVDD", "Forecaster", "Monitor", "OnlineSVR", "load", "run_by"]

MODELS = ("OnlineSVR", "ORLSSVDD", "Forecaster", "Monitor")

# Imported on first use: scikit-learn and Numba take over a second, which `--help` must not pay.
_MODULE_OF = {
    "ORLSSVDD": "streamsvm.models.svdd",
    "OnlineSVR": "streamsvm.models.svr",
    "Forecaster": "streamsvm.streams.forecaster",
    "Monitor": "streamsvm.streams.monitor",
    "load": "streamsvm.loading",
    "run_by": "streamsvm.jobs.frames",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

"""The adapters that score anomalies."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from river import base
from sklearn.exceptions import NotFittedError

from streamsvm.models import one_class, svdd
from streamsvm.monitor import defaults as monitor_defaults
from streamsvm.monitor import monitor
from streamsvm.river.adapter import Adapter
from streamsvm.river.features import FixedFeatures


class _Detector(Adapter, base.AnomalyDetector):
    model: one_class.OnlineOneClassSVM | svdd.ORLSSVDD
    _features: FixedFeatures

    def learn_one(self, x: Mapping[Any, Any]) -> None:
        """Learn one row."""
        if row := self._features.read(x):
            self.model.learn_one(row)
            self._features.remember(row)

    def score_one(self, x: Mapping[Any, Any]) -> float:
        """Return the anomaly score of one row: **higher is more anomalous**; 0.0 while empty."""
        try:
            return self.model.score_one(self._features.read(x))
        except NotFittedError:
            return 0.0


class OnlineOneClassSVM(_Detector):
    """An exact one-class SVM, as a River anomaly detector.

    The parameters are those of `streamsvm.OnlineOneClassSVM`, but `window` is 1,000 unless given.
    Features are handled as by `streamsvm.river.OnlineSVR`. A score over 0 is outside the boundary.

    Attributes
    ----------
    model : streamsvm.OnlineOneClassSVM
        The wrapped model. Its columns are the features, sorted by name.

    Examples
    --------
    >>> from streamsvm.river import OnlineOneClassSVM
    >>> detector = OnlineOneClassSVM(gamma=1.0)
    >>> for level in (1.0, 1.2, 0.9, 1.1):
    ...     detector.learn_one({"level": level})
    >>> detector.score_one({"level": 3.0}) > 0 > detector.score_one({"level": 1.05})
    True
    """

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        nu: float = 0.5,
        window: int | None = 1000,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.nu = nu
        self.window = window
        self.model = one_class.OnlineOneClassSVM(**self._get_params())
        self._features = FixedFeatures()


class ORLSSVDD(_Detector):
    """Online robust least-squares support vector data description, as a River anomaly detector.

    The parameters are those of `streamsvm.ORLSSVDD`, but `window` is 1,000 unless given. Features
    are handled as by `streamsvm.river.OnlineSVR`. River's `QuantileFilter` turns scores into
    alarms; `false_alarm_rate` only sets the threshold of `model.predict`.

    Attributes
    ----------
    model : streamsvm.ORLSSVDD
        The wrapped model. Its columns are the features, sorted by name.

    Examples
    --------
    >>> from streamsvm.river import ORLSSVDD
    >>> detector = ORLSSVDD()
    >>> for level in (1.0, 1.2, 0.9, 1.1):
    ...     detector.learn_one({"level": level})
    >>> detector.score_one({"level": 3.0}) > detector.score_one({"level": 1.0})
    True
    """

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "median",
        degree: int = 3,
        coef0: float = 0.0,
        C: float = 1.0,
        nu: float | str = "auto",
        tol: float = 1e-6,
        window: int | None = 1000,
        false_alarm_rate: float = 0.01,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.C = C
        self.nu = nu
        self.tol = tol
        self.window = window
        self.false_alarm_rate = false_alarm_rate
        self.model = svdd.ORLSSVDD(**self._get_params())
        self._features = FixedFeatures()


class Monitor(Adapter, base.AnomalyDetector):
    """A monitor of raw sensor rows that needs no scaler and no tuning, as a River anomaly detector.

    The parameters are those of `streamsvm.Monitor`. River's rows have no times, so `window` is a
    count. `context` lists keys, whose values may be text.

    The first row learned fixes the features. New ones are ignored, and one that is missing,
    None or NaN is a gap; the first time, a warning says so. Give `learn_one` every row, in order:
    the policy decides what is learned.

    Attributes
    ----------
    model : streamsvm.Monitor
        The wrapped model. Its columns are the features, sorted by name.
    verdict : Verdict or None
        What the model made of the last row given to `learn_one`, with contributions by feature.

    Examples
    --------
    >>> from random import Random
    >>> from streamsvm.river import Monitor
    >>> detector, noise = Monitor(), Random(0).gauss
    >>> for _ in range(300):
    ...     detector.learn_one({"flow": noise(120, 5), "level": noise(2, 0.1)})
    >>> detector.score_one({"flow": 120, "level": 3}) > detector.verdict.threshold
    True
    >>> detector.learn_one({"flow": 120, "level": 3})
    >>> detector.verdict.alarm, detector.verdict.contributions["level"] > 0.9
    (True, True)
    """

    def __init__(
        self,
        window: int = monitor_defaults.WINDOW,
        warmup: int = monitor_defaults.WARMUP,
        false_alarm_rate: float = monitor_defaults.FALSE_ALARM_RATE,
        policy: str = monitor_defaults.POLICY,
        lags: int | str = monitor_defaults.LAGS,
        context: Sequence[Hashable] | None = None,
    ) -> None:
        self.window = window
        self.warmup = warmup
        self.false_alarm_rate = false_alarm_rate
        self.policy = policy
        self.lags = lags
        self.context = context or None  # River cannot clone an empty tuple
        self.model = monitor.Monitor(**self._get_params())
        self.verdict: monitor.Verdict | None = None
        keys = self.model.summary()["parameters"]["context"]
        self._features = FixedFeatures(keep_gaps=True, text=keys)

    def learn_one(self, x: Mapping[Any, Any]) -> None:
        """Judge one row, and learn it if the policy does."""
        if row := self._features.read(x):
            self.verdict = self.model.observe(self._features.named(row))
            self._features.remember(row)

    def score_one(self, x: Mapping[Any, Any]) -> float:
        """Score the next row, changing nothing: **higher is more anomalous**.

        It is 0.0 while the model warms up, and for a row without any reading.
        """
        row = self._features.read(x)
        score = self.model.peek(self._features.named(row)) if row else math.nan
        return 0.0 if math.isnan(score) else score

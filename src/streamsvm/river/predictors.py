"""The adapters that learn from targets: regressors and a classifier."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from river import base
from sklearn.exceptions import NotFittedError

from streamsvm.forecast import defaults as forecast_defaults
from streamsvm.forecast import forecaster
from streamsvm.models import svc, svr
from streamsvm.river.adapter import Adapter
from streamsvm.river.features import FixedFeatures


class OnlineSVR(Adapter, base.Regressor):
    """Exact online support vector regression, as a River regressor.

    The parameters are those of `streamsvm.OnlineSVR`, but `window` is 1,000 unless given.

    The first row learned fixes the features. New ones are ignored, and one that is missing, None
    or NaN takes its last learned value; the first time, a warning says so. Features are taken as
    given, so put a scaler in front.

    Attributes
    ----------
    model : streamsvm.OnlineSVR
        The wrapped model. Its columns are the features, sorted by name.

    Examples
    --------
    >>> from streamsvm.river import OnlineSVR
    >>> model = OnlineSVR(kernel="linear", C=10, epsilon=0)
    >>> for load in (0, 1, 2):
    ...     model.learn_one({"load": load}, 2 * load)
    >>> round(model.predict_one({"load": 5}), 6)
    10.0
    """

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        C: float = 1.0,
        epsilon: float = 0.1,
        window: int | None = 1000,
        quantile: float | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.C = C
        self.epsilon = epsilon
        self.window = window
        self.quantile = quantile
        self.model = svr.OnlineSVR(**self._get_params())
        self._features = FixedFeatures()

    def learn_one(self, x: Mapping[Any, Any], y: float, w: float = 1.0) -> None:
        """Learn one row, with weight `w`."""
        if row := self._features.read(x):
            self.model.learn_one(row, y, w)
            self._features.remember(row)

    def predict_one(self, x: Mapping[Any, Any]) -> float:
        """Predict one row; 0.0 while the model is empty."""
        try:
            return self.model.predict_one(self._features.read(x))
        except NotFittedError:
            return 0.0


class OnlineSVC(Adapter, base.Classifier):
    """An exact support vector classifier for two or more classes, as a River classifier.

    The parameters are those of `streamsvm.OnlineSVC`, but `window` is 1,000 unless given. Features
    are handled as by `streamsvm.river.OnlineSVR`. It gives labels, and no probabilities.

    Attributes
    ----------
    model : streamsvm.OnlineSVC
        The wrapped model. Its columns are the features, sorted by name.

    Examples
    --------
    >>> from streamsvm.river import OnlineSVC
    >>> model = OnlineSVC(kernel="linear", C=10)
    >>> for load, state in [(0, "idle"), (5, "busy"), (9, "full")]:
    ...     model.learn_one({"load": load}, state)
    >>> model.predict_one({"load": 6})
    'busy'
    """

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        C: float = 1.0,
        class_weight: Mapping[Any, float] | str | None = None,
        window: int | None = 1000,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.C = C
        self.class_weight = class_weight
        self.window = window
        self.model = svc.OnlineSVC(**self._get_params())
        self._features = FixedFeatures()

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Mapping[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learn one row, with weight `w`."""
        if row := self._features.read(x):
            self.model.learn_one(row, y, w)
            self._features.remember(row)

    def predict_one(self, x: Mapping[Any, Any], **kwargs: Any) -> Any:
        """Predict the class of one row; None while the model is empty."""
        try:
            return self.model.predict_one(self._features.read(x))
        except NotFittedError:
            return None


class Forecaster(Adapter, base.Regressor):
    """A pool of exact SVRs that needs no scaler and no tuning, as a River regressor.

    The parameters are those of `streamsvm.Forecaster`. River's rows have no times, so `window` is
    a count. Features are handled as by `streamsvm.river.OnlineSVR`; with none in the first row, it
    is a plain series. Only `learn_one` moves the stream on, so call it in the order of the rows.
    `known` lists keys, which may also hold text.

    Attributes
    ----------
    model : streamsvm.Forecaster
        The wrapped model. Its columns are the features, sorted by name.

    Examples
    --------
    >>> import math
    >>> from streamsvm.river import Forecaster
    >>> model = Forecaster()
    >>> for t in range(200):
    ...     model.learn_one({"load": 1000 * math.sin(t)}, 50 + 10 * math.sin(t))
    >>> round(model.predict_one({"load": 1000 * math.sin(200)}))
    41
    """

    def __init__(
        self,
        lags: int | str = forecast_defaults.LAGS,
        horizon: int = forecast_defaults.HORIZON,
        window: int = forecast_defaults.WINDOW,
        C: float | None = None,
        epsilon: float | None = None,
        gamma: float | None = None,
        known: str | Sequence[Hashable] = forecast_defaults.KNOWN,
    ) -> None:
        self.known = known or "none"  # River cannot clone an empty tuple
        self.lags = lags
        self.horizon = horizon
        self.window = window
        self.C = C
        self.epsilon = epsilon
        self.gamma = gamma
        self.model = forecaster.Forecaster(**self._get_params())
        self._features = FixedFeatures(text=() if isinstance(known, str) else known)

    def learn_one(self, x: Mapping[Any, Any], y: float | None) -> None:
        """Learn one row. With None or NaN for `y`, the row passes without a label."""
        row, label = self._features.read(x), math.nan if y is None else float(y)
        if row or self.lags:
            self.model.label(self.model.predict_one(self._given(row)).id, label)
            self._features.remember(row)

    def predict_one(self, x: Mapping[Any, Any]) -> float:
        """Predict the next row, changing nothing; 0.0 while the model warms up."""
        prediction = self.model.peek(self._given(self._features.read(x)))
        return 0.0 if prediction.status == "warmup" else float(prediction.value)

    def _given(self, row: list[float]) -> Any:
        """Name the values only if `known` needs that, since a list is read faster."""
        return row if isinstance(self.known, str) else self._features.named(row)

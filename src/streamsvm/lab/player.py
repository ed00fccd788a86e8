"""From a page's request to the frame that it draws.

A request carries the page's whole history, so its answer depends on nothing else: two tabs cannot
disturb each other, and undo is a shorter list. Recent models are cached, so that a request
usually costs one step.
"""

import copy
import json
import math
import threading
from collections import OrderedDict
from typing import Any

from streamsvm import checks
from streamsvm.errors import InputError
from streamsvm.lab import svdd_view, svr_view
from streamsvm.lab.scenes import Scene, Step
from streamsvm.models.svdd import ORLSSVDD
from streamsvm.models.svr import OnlineSVR

MOST_POINTS = 400
MOST_STEPS = 6000
_CACHED = 24

Model = OnlineSVR | ORLSSVDD


class Player:
    """Answers requests about a fixed set of scenes."""

    def __init__(self, scenes: list[Scene]) -> None:
        self.scenes = {scene.key: scene for scene in scenes}
        self._models: OrderedDict[str, Model] = OrderedDict()
        self._lock = threading.Lock()

    def frame(self, request: Any) -> dict[str, Any]:
        """Replay a request's steps, tracing the last. Raise `ValueError` for a bad request."""
        scene, parameters, steps = self._parse(request)
        with self._lock:
            before = self._replayed(scene, parameters, steps[:-1])
            model = copy.deepcopy(before)
            step = _resolved(self.stream_of(scene), model, steps[-1]) if steps else {}
            if isinstance(model, OnlineSVR):
                frame = svr_view.frame(scene, model, step)
            else:
                never_forgot = all("forget" not in each for each in steps)
                frame = svdd_view.frame(scene, model, step, never_forgot)
            self._remember(scene, parameters, steps, model)
            ids = {int(key) for each in (before, model) for key in getattr(each, "ids_", ())}
        return frame | scene.naming(steps, ids)

    def stream_of(self, scene: Scene) -> Scene:
        """Return the scene whose stream this one plays: itself, or one of like columns."""
        alike = (
            other
            for other in (scene, *self.scenes.values())
            if len(other.X)
            and (other.model, other.features) == (scene.model, scene.features)
            and other.origin is scene.origin
        )
        return next(alike, scene)

    def _parse(self, request: Any) -> tuple[Scene, dict[str, Any], list[Step]]:
        """Return the scene, the parameters and the steps of a request."""
        match request:
            case {"scene": str(key), "parameters": dict(parameters), "steps": list(steps)} if (
                key in self.scenes and parameters.keys() == self.scenes[key].parameters.keys()
            ):
                pass
            case _:
                raise InputError("A request needs a known scene, its parameters, and steps.")
        if len(steps) > MOST_STEPS:
            raise InputError(f"The Lab keeps at most {MOST_STEPS:,} steps. Reset the scene.")
        checks.number("gamma", parameters["gamma"])
        origin = self.scenes[key].origin
        unit = 10.0 ** round(math.log10(origin.target_spread)) if origin else 1.0
        checks.number("C", parameters["C"], 1e-6 * unit, 1e6 * unit)
        if parameters["window"] is not None:
            checks.whole("window", parameters["window"], 1, MOST_POINTS)
        return self.scenes[key], parameters, steps

    def _replayed(self, scene: Scene, parameters: dict[str, Any], steps: list[Step]) -> Model:
        if (model := self._models.get(_key(scene, parameters, steps))) is not None:
            return model
        model = (OnlineSVR if scene.model == "svr" else ORLSSVDD)().retune(**parameters)
        stream = self.stream_of(scene)
        for given in steps:
            match step := _resolved(stream, model, given):
                case {"forget": key}:
                    model.forget(key)
                case {"repair": key, "y": y}:
                    model.update(key, y=y)
                case {"learn": _}:
                    model.learn_one(*step.values())
        self._remember(scene, parameters, steps, model)
        return model

    def _remember(self, scene: Scene, parameters: Any, steps: list[Step], model: Model) -> None:
        key = _key(scene, parameters, steps)
        self._models[key] = model
        self._models.move_to_end(key)
        if len(self._models) > _CACHED:
            self._models.popitem(last=False)


def _key(scene: Scene, parameters: dict[str, Any], steps: list[Step]) -> str:
    return json.dumps([scene.key, parameters, steps], sort_keys=True)


def _resolved(scene: Scene, model: Model, step: Any) -> Step:
    """Check a step, put the stream's row in place of its index, and scale its features.

    A step about a row that a smaller window has since dropped does nothing.
    """
    ids, svr = getattr(model, "ids_", ()), scene.model == "svr"
    match step:
        case {"forget": bool()} | {"repair": bool()} | {"row": bool()}:
            raise InputError("A row is named by a whole number.")
        case {"forget": int(key)}:
            return {"forget": key} if key in ids else {}
        case {"repair": int(key), "y": y} if svr:
            return {"repair": key, "y": _coordinate(scene, y)} if key in ids else {}
        case {"row": int(row)} if 0 <= row < len(scene.X):
            x, y = scene.X[row].tolist(), scene.y[row] if svr else None
        case {"learn": list(given)} if len(given) == len(scene.features):
            x = [_coordinate(scene, value) for value in given]
            y = _coordinate(scene, step.get("y")) if svr else None
        case _:
            raise InputError(f"Not a step of this scene: {step!r:.80}.")
    if model.window is None and len(ids) >= MOST_POINTS:
        raise InputError(
            f"The Lab holds at most {MOST_POINTS} points. Forget some, or set a window."
        )
    x = scene.scaled(x).tolist()
    return {"learn": x, "y": y} if svr else {"learn": x}


def _coordinate(scene: Scene, value: Any) -> float:
    return checks.number("A coordinate", value, -scene.largest, scene.largest)

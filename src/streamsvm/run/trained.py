"""Trained models apart from their input: --start-from and --save-model."""

import dataclasses
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from streamsvm import columns
from streamsvm.errors import InputError
from streamsvm.forecast.job import ForecastJob
from streamsvm.loading import models_of
from streamsvm.monitor.job import MonitorJob
from streamsvm.monitor.monitor import Monitor
from streamsvm.run import checkpoint
from streamsvm.run.fleet import NO_KEY, Fleet
from streamsvm.run.request import STATE_FILE, Request, require_apart
from streamsvm.run.runner import Listener
from streamsvm.saving import model_file
from streamsvm.saving.serialiser import to_tree
from streamsvm.tables import Table
from streamsvm.tables.errors import listed, quoted
from streamsvm.tables.names import folded

KIND = "models"
_COMMANDS = {"Monitor": "monitor", "Forecaster": "forecast", "DirectionForecaster": "forecast"}
_LISTS = {"context": "context", "angles": "angle", "known": "known"}  # parameters, and options


@dataclasses.dataclass
class Layout:
    """The parts that a table's columns play for its models.

    Attributes
    ----------
    names : list of str or None
        Those of the models' columns, in their order; None if they have only positions.
    text : list of int
        The places of those that may hold words.
    unused : list of str
        The table's other columns.
    """

    names: list[str] | None
    count: int
    text: list[int]
    unused: list[str] = dataclasses.field(default_factory=list)
    target: str | None = None


@dataclasses.dataclass
class Origin:
    """What a run must share with the models that it began from. Parameters list positions."""

    path: str
    kind: str
    parameters: dict[str, Any]
    layout: Layout

    def columns(
        self, table: Table, chosen: Sequence[int], barred: Collection[int], named: bool
    ) -> tuple[list[int], list[int]]:
        """Return the table's columns in the models' order, and those that may hold words.

        `chosen` are those that a new model would take, and `named` says that the user listed them.
        """
        layout, found = self.layout, list(chosen)
        if layout.names is not None:
            found = self._found(table, layout.names, barred)
            known = set() if named else set(map(folded, layout.unused))
            others = [table.names[j] for j in chosen if j not in found]
            if extra := [name for name in others if folded(name) not in known]:
                remedy = "Leave out --features" if named else "Name them in --ignore"
                raise InputError(
                    f"The model in {self.path} was not trained on {listed(extra)}. "
                    f"{remedy}, or train a new model."
                )
        elif len(found) != layout.count:
            raise InputError(
                f"The model in {self.path} takes {layout.count} columns by position, and the input "
                f"has {len(found)}. List them with --features, in the model's order."
            )
        table.inputs = found
        return found, [found[place] for place in layout.text]

    def settled(self, settings: dict[str, Any], defaulted: Collection[str]) -> dict[str, Any]:
        """Return the models' parameters, if no option that was given contradicts them."""
        for name, given in settings.items():
            option, own = _LISTS.get(name, name), self.parameters[name]
            if option in defaulted:
                continue
            if name in checkpoint.ADJUSTABLE:
                self.parameters[name] = given
            elif (sorted(given) if isinstance(given, list) else given) != own:
                if isinstance(own, list):
                    own = [self.layout.names[j] if self.layout.names else j + 1 for j in own]
                raise InputError(
                    f"The model in {self.path} was trained with {checkpoint.shown(option, own)}. "
                    f"Leave out --{option}, or train a new model."
                )
        return dict(self.parameters)

    def require_target(self, name: str) -> None:
        """Refuse to predict another column than the models learned to."""
        if (own := self.layout.target) is not None and folded(own) != folded(name):
            raise InputError(
                f"The model in {self.path} predicts {quoted(own)}, not {quoted(name)}. "
                "Name that column as the label, or train a new model."
            )

    def circular(self, asked: bool) -> bool:
        """Say whether the models predict an angle, as they must if that is `asked`."""
        if asked and self.kind != "DirectionForecaster":
            raise InputError(f"The model in {self.path} predicts no angle. Leave out --angle.")
        return self.kind == "DirectionForecaster"

    def _found(self, table: Table, names: list[str], barred: Collection[int]) -> list[int]:
        places = {folded(name): j for j, name in enumerate(table.names)}
        exact = {name: j for j, name in enumerate(table.names)}
        if missing := [name for name in names if folded(name) not in places]:
            raise InputError(
                f"The model in {self.path} needs {listed(missing)}, but the input has only "
                f"{listed(table.names)}. Add or rename the columns, or train a new model."
            )
        found = [exact.get(name, places[folded(name)]) for name in names]
        if taken := [table.names[j] for j in found if j in barred or j in table.time]:
            raise InputError(
                f"The model in {self.path} needs {listed(taken)} among its inputs. Name it in no "
                "option such as --ignore, --by or --time, or train a new model."
            )
        return found


class Trained(Listener):
    """Reads the models that a run begins from, and writes those that it ends with.

    What a resumed run needs of the former is saved with the state, so their file may go.

    Attributes
    ----------
    seeds : dict
        The saved jobs of keys that have had no row yet; under None, that of any other key.
    layout : Layout
        The run's own, once its columns are chosen.
    notes : list of str
        What to tell the user at the start.
    """

    layout: Layout

    def __init__(self, request: Request, resumed: bool, saved: Any) -> None:
        self._request, self.notes = request, list[str]()
        self.origin: Origin | None = None
        self.seeds: dict[str | None, Any] = dict(saved.pop("seeds")) if saved else {}
        if origin := saved and saved["origin"]:
            self.origin = Origin(**origin | {"layout": Layout(**origin["layout"])})
        if request.start_from and resumed:
            self.notes = [f"The state has its models, so {request.start_from} is not read."]
        elif request.start_from:
            self._read(Path(request.start_from))
        if request.save_model:
            _require_writable(Path(request.save_model))

    def position(self) -> Any:
        """Return the layout, the origin, and the seeds that are left."""
        return {
            "layout": dataclasses.asdict(self.layout),
            "origin": self.origin and dataclasses.asdict(self.origin),
            "seeds": list(self.seeds.items()),
        }

    def write(self, path: str, fleet: Fleet, rows: int) -> str:
        """Write the models, also those of keys that had no row in this run, and say so."""
        waiting = [(key, tree) for key, tree in self.seeds.items() if key is not None]
        if not (jobs := [*fleet.trees(), *waiting]):
            return f"No row came, so {path} was not written."
        options = {"command": self._request.command, "by": self._request.by}
        outputs = {"trained": {"layout": dataclasses.asdict(self.layout)}}
        whole = {"options": options, "rows": rows, "outputs": outputs, "jobs": jobs}
        model_file.write(path, KIND, whole, private=True)
        return f"Wrote {path}."

    def _read(self, path: Path) -> None:
        request, file = self._request, path / STATE_FILE if path.is_dir() else path
        if not file.is_file():
            raise InputError(f"There is no {file}. Name a --save-model file, or a --state folder.")
        kind, saved = model_file.read(file)
        outputs = request.outputs()
        if kind != checkpoint.KIND:  # a model may be renewed in place
            outputs.pop("save-model", None)
        require_apart([str(file)], outputs)
        loaded = models_of(path, kind, saved)
        models: dict[str | None, Any] = loaded if isinstance(loaded, dict) else {None: loaded}
        if not request.by and len(models) > 1:
            raise InputError(f"{path} has a model for each of {len(models):,} keys. Add --by.")
        used = (model for model in models.values() if model.summary().get("features") is not None)
        if (first := next(used, None)) is None:
            raise InputError(f"{path} has no model that has seen a row. Train one first.")
        self.origin = origin = _origin(str(path), first, saved, request)
        names, alarmed = origin.layout.names or [], 0
        for key, model in models.items():
            job: Any
            if isinstance(model, Monitor):
                alarmed += any(event.open and event.kind == "alarm" for event in model.events)
                model.start_over()
                job = MonitorJob(model, names)
            else:
                job = ForecastJob(model, bool(request.labels))
            self.seeds[key if request.by else NO_KEY] = to_tree(job)
        self.notes = [f"Starting from {len(models):,} model{'s' * (len(models) > 1)} in {path}."]
        if alarmed:
            which = f" in {alarmed:,} of them" * (len(models) > 1)
            self.notes.append(
                f"Training ended with an alarm open{which}. Any change that the monitor had "
                "adapted to now counts as normal."
            )


def _origin(path: str, model: Any, saved: dict[str, Any], request: Request) -> Origin:
    summary = model.summary()
    if (command := _COMMANDS.get(kind := summary["model"])) != request.command:
        remedy = f"Use it with streamsvm {command}" if command else "Name a --save-model file"
        raise InputError(f"{path} holds a {kind}, which {request.command} cannot run. {remedy}.")
    features, parameters = summary["features"], summary["parameters"]
    own = list(features) if isinstance(features, list | tuple) else None
    count = features if own is None else len(own)
    for name in _LISTS:
        if isinstance(parameters.get(name), list):
            parameters[name] = columns.positions(name, parameters[name], own, count)
    if trained := saved.get("outputs", {}).get("trained"):
        return Origin(path, kind, parameters, Layout(**trained["layout"]))
    names = own or (saved["jobs"][0][1].get("names") if "jobs" in saved else None)
    tree = model.export()
    text = [j for j, _ in tree.get("cosine", tree)["sensors"]["known"]]
    return Origin(path, kind, parameters, Layout(names and list(map(str, names)), count, text))


def _require_writable(path: Path) -> None:
    try:
        if path.is_file() or not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose another --save-model."
        ) from None

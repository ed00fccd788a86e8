"""The Lab's page: live, or recorded so that it works from a file."""

from typing import Any

from streamsvm.lab import formulas
from streamsvm.lab.player import Player
from streamsvm.lab.scenes import Scene, Step
from streamsvm.web import pages

RECORDED_STEPS = 24
"""A recording holds this many steps of a stream, or of the user's own history."""

_MODULES = ("lab", "source", "controls", "svdd", "svr", "matrix", "rows", "chart", "dom")


def live_page(player: Player) -> str:
    """Return the page that asks the server for each frame."""
    return _page([scene.description() for scene in player.scenes.values()], live=True)


def recorded_page(player: Player) -> str:
    """Return a page that holds every scene's frames."""
    return _page(_recordings(player), live=False)


def exported_page(player: Player, request: Any) -> str:
    """Return a recorded page that opens on a live page's state, which `request` gives."""
    scene, parameters, steps = player.parse(request)
    own = scene.description() | {"parameters": parameters, "steps": steps}
    first = max(min(len(scene.steps), len(steps)), len(steps) - RECORDED_STEPS)
    story = "The steps that led up to this export. Undo and Step move through them."
    named = {"key": "own", "title": "As exported", "story": story, "lasting": True}
    opening = _recorded(player, own, [], first) | named | {"suggestion": None}
    return _page([opening, *_recordings(player)], live=False)


def _recordings(player: Player) -> list[dict[str, Any]]:
    return [
        _recorded(player, scene.description(), _continuation(scene), len(scene.steps))
        for scene in player.scenes.values()
    ]


def _continuation(scene: Scene) -> list[Step]:
    if scene.suggestion and scene.model == "svdd":
        return [{"learn": list(scene.suggestion)}]
    rows = range(len(scene.steps), min(len(scene.steps) + RECORDED_STEPS, len(scene.X)))
    return [{"row": row} for row in rows]


def _recorded(
    player: Player, scene: dict[str, Any], more: list[Step], first: int
) -> dict[str, Any]:
    steps = scene["steps"] + more
    request = {"scene": scene["key"], "parameters": scene["parameters"]}
    frames = {n: player.frame(request | {"steps": steps[:n]}) for n in range(first, len(steps) + 1)}
    return scene | {"frames": frames, "recordedSteps": steps}


def _page(scenes: list[dict[str, Any]], live: bool) -> str:
    data = {"scenes": scenes, "live": live}
    return pages.render("lab.html", _MODULES, data, live=live, steps=formulas.steps())

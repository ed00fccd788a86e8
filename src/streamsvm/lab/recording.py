"""The Lab's page: live, or recorded so that it works from a file."""

from typing import Any

from streamsvm.lab import formulas
from streamsvm.lab.player import Player
from streamsvm.lab.scenes import Scene, Step
from streamsvm.web import pages

RECORDED_STEPS = 24
"""A recording holds this many further steps of a stream."""

_MODULES = (
    *("lab", "address", "history", "source", "controls"),
    *("svdd", "svr", "matrix", "rows", "chart", "tables", "numbers", "dom"),
)


def live_page(player: Player) -> str:
    """Return the page that asks the server for each frame."""
    scenes = [
        scene.description() | {"streamRows": len(player.stream_of(scene).X)}
        for scene in player.scenes.values()
    ]
    return _page(scenes, live=True)


def recorded_page(player: Player) -> str:
    """Return a page that holds every scene's frames."""
    return _page([_recorded(player, scene) for scene in player.scenes.values()], live=False)


def _continuation(scene: Scene) -> list[Step]:
    if scene.suggestion and scene.model == "svdd":
        return [{"learn": list(scene.suggestion)}]
    rows = range(len(scene.steps), min(len(scene.steps) + RECORDED_STEPS, len(scene.X)))
    return [{"row": row} for row in rows]


def _recorded(player: Player, scene: Scene) -> dict[str, Any]:
    """Return a scene with a history, and with a frame for its opening and for each action."""
    more = _continuation(scene)
    request = {"scene": scene.key, "parameters": scene.parameters}
    frames = [
        player.frame(request | {"steps": scene.steps + more[:count]})
        for count in range(len(more) + 1)
    ]
    history = {"opening": len(scene.steps), "actions": [{"steps": [step]} for step in more]}
    return scene.description() | {"frames": frames, "recorded": history}


def _page(scenes: list[dict[str, Any]], live: bool) -> str:
    data = {"scenes": scenes, "live": live}
    return pages.render("lab.html", _MODULES, data, live=live, steps=formulas.steps())

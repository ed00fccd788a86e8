"""Whatever a user does, the page shows what a solver given the same history holds."""

from urllib.parse import urlsplit

import numpy as np
import pytest

from streamsvm import ORLSSVDD, OnlineSVR
from streamsvm.lab import examples
from tests.tab import number

SCENES = {scene.key: scene for scene in examples.ready_made()}
VISITED = {"svdd": ["svdd-example", "svdd-stream"], "svr": ["svr-all", "svr-empty", "svr-stream"]}
VALUES = {"C": [0.5, 2, 10], "gamma": [0.25, 0.5, 2], "window": [3, 8, None]}


class User:
    """Acts on a tab, and notes every state that each scene should have passed through."""

    def __init__(self, tab, seed):
        self.tab, self.rng = tab, np.random.default_rng(seed)
        self.states = {key: [(scene.parameters, scene.steps)] for key, scene in SCENES.items()}
        self.trail, self.last = ["svdd-example"], {"svdd": "svdd-example", "svr": "svr-all"}

    @property
    def scene(self):
        return SCENES[self.trail[-1]]

    @property
    def state(self):
        return self.states[self.scene.key][-1]

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def note(self, *steps, **changes):
        self.states[self.scene.key].append((self.state[0] | changes, [*self.state[1], *steps]))

    def streamed(self, count):
        first = max((step["row"] + 1 for step in self.state[1] if "row" in step), default=0)
        self.note(*({"row": first + i} for i in range(count)))

    def click(self):
        with self.tab.page.expect_request("**/frame?*") as sent:
            self.tab.click_on(f"#{self.scene.model}-plot .frame", *self.rng.uniform(0.1, 0.9, 2))
        self.note(sent.value.post_data_json["steps"][-1])

    def add(self):
        x, y = self.rng.uniform(-2, 2, 2).round(3).tolist()
        self.tab.page.fill("#add-x", str(x).replace(".", ",") if abs(x) < 1 else str(x))
        self.tab.page.fill("#add-y", str(y))
        self.tab.press("#add")
        self.note({"learn": [x], "y": y} if self.scene.model == "svr" else {"learn": [x, y]})

    def forget(self):
        if len(stored := self.tab.stored()) > 1:
            self.tab.page.select_option("#which", value=str(key := self.pick(stored)))
            self.tab.press("#forget")
            self.note({"forget": key})

    def retune(self):
        name = self.pick(list(VALUES))
        value = self.pick([each for each in VALUES[name] if each != self.state[0][name]])
        self.tab.set(name, value)
        self.note(**{name: value})

    def mistype(self):
        self.tab.set(self.pick(list(VALUES)), self.pick(["x", "-5"]))
        self.tab.press(self.pick(["#add", "#step"]))
        with self.tab.answered():
            self.tab.page.keyboard.press("Escape")

    def step(self):
        self.tab.press("#step")
        self.streamed(1)

    def play(self):
        """The clock stands still, so a row plays only when it is moved on."""
        self.tab.press("#play")
        with self.tab.answered():
            self.tab.page.clock.run_for(250)
        self.tab.page.click("#play")
        self.streamed(2)

    def undo(self):
        if len(self.states[self.scene.key]) > 1:
            self.tab.press("#undo")
            self.states[self.scene.key].pop()

    def reset(self):
        self.tab.press("#reset")
        if self.state[1] is not self.scene.steps:
            self.states[self.scene.key].append(self.states[self.scene.key][0])

    def reload(self):
        self.tab.load(self.tab.page.reload)

    def switch_scene(self):
        key = self.pick([key for key in VISITED[self.scene.model] if key != self.scene.key])
        self.tab.choose("#scene", key)
        self.trail.append(key)

    def switch_view(self):
        model = "svr" if self.scene.model == "svdd" else "svdd"
        self.tab.press(f"[data-model={model}]")
        self.trail.append(self.last[model])

    def back(self):
        if len(self.trail) > 1:
            with self.tab.answered():
                self.tab.page.go_back()
            self.trail.pop()


def solved(kind, parameters, steps):
    model = (OnlineSVR if kind == "svr" else ORLSSVDD)(**parameters)
    stream = SCENES[f"{kind}-stream"]
    for step in steps:
        match step:
            case {"row": row}:
                model.learn_one(stream.X[row], *stream.y[row : row + 1])
            case {"learn": _}:
                model.learn_one(*step.values())
            case {"forget": key} if key in model.ids_:
                model.forget(key)
    return model


def assert_page_agrees(tab, scene, parameters, steps):
    assert urlsplit(tab.page.url).fragment == scene.key.replace("-", "/")
    assert not tab.page.is_visible("#problem")
    for name in VALUES:
        assert float(tab.page.input_value(f"[name={name}]") or 0) == (parameters[name] or 0)
    model = solved(scene.model, parameters, steps)
    assert tab.stored() == model.ids_.tolist()
    if scene.model == "svr":
        shown, expected = tab.rows("#moves")[-1][-1], model.intercept_[0]
    else:
        shown, expected = tab.text("#svdd-figures dt:text-is('R²') + dd"), model.radius2_
    assert number(shown) == pytest.approx(expected, abs=1e-4)  # b is shown to four decimals


@pytest.mark.parametrize("seed", [0, 1])
def test_the_page_follows_the_solver_through_a_random_walk(svdd, seed):
    svdd.page.clock.install(time=0)
    svdd.page.clock.pause_at(3600)
    user = User(svdd, seed)
    changes = [user.click, user.add, user.forget, user.retune, user.mistype, user.step, user.play]
    moves = [user.reload, user.switch_scene, user.switch_view, user.back]
    actions = [*changes, *moves, user.reset, user.undo, user.undo] * 3
    for index in user.rng.permutation(len(actions)):
        actions[index]()
        user.last[user.scene.model] = user.scene.key
        assert_page_agrees(svdd, user.scene, *user.state)

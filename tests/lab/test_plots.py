"""The plots and ledgers of both views, on ready-made scenes and on a file, in Chromium."""

from contextlib import contextmanager

import numpy as np
import pytest

from benchmarks import browser
from streamsvm.cli.lab import _own_scenes
from streamsvm.tables import ReadOptions
from tests.lab.plots import click_at, pixels, places, ticks

pytestmark = pytest.mark.parametrize("model", ["svdd", "svr"])


@pytest.fixture
def tab(request, model):
    return request.getfixturevalue(model)


def test_drawing_on_an_emptied_plot_keeps_the_axes(tab, model):
    plot = f"#{model}-plot"
    tab.set("window", 1)
    tab.press("#forget")
    axes = [ticks(tab, plot, axis) for axis in "xy"]
    for point in [(1, 1), (0, 0.5)]:
        click_at(tab, plot, *point)
        assert [ticks(tab, plot, axis) for axis in "xy"] == axes
        assert places(tab, plot)[tab.stored()[0]] == pytest.approx(pixels(tab, plot, *point), abs=2)


def test_the_ledger_is_whole_at_1280_pixels(tab, model):
    tab.page.set_viewport_size({"width": 1265, "height": 800})  # less a scroll bar
    if model == "svr":
        tab.choose("#scene", "svr-empty")
    assert tab.page.locator(f"#{model} .ledger").evaluate("n => n.scrollWidth <= n.clientWidth")


def test_the_row_chosen_beside_forget_is_ringed(tab, model):
    tab.page.select_option("#which", "2")
    ring = tab.page.locator(f"#{model}-plot .chosen")
    centre = [float(ring.get_attribute(name)) for name in ("cx", "cy")]
    assert centre == pytest.approx(places(tab, f"#{model}-plot")[2], abs=0.1)
    assert tab.text("#chosen").startswith({"svdd": "x₃, weight 0.993", "svr": "Row 2: "}[model])


@pytest.fixture
def opened(visit, model, tmp_path):
    """Open a view on some columns of a file whose second row has a gap."""

    @contextmanager
    def on(features, still=0):
        values = np.random.default_rng(0).normal([101325, 20, 450], [0.5, 3, 10], size=(100, 3))
        values[:still] = values[0]
        values[1] = np.nan
        times = np.datetime64("2024-03-01T00:00") + np.arange(100)
        lines = [
            f"{t},{p:.2f},{c:.2f},{w:.1f}\n" for t, (p, c, w) in zip(times, values, strict=True)
        ]
        path = tmp_path / "plant.csv"
        path.write_text("time,Pa,C,MW\n" + "".join(lines))
        scenes, _ = _own_scenes(str(path), ReadOptions(), "MW", features, [])
        with browser.serving(scenes) as address:
            tab = visit(address)
            if model == "svr":
                tab.press("[data-model=svr]")
            yield tab, values

    return on


def test_a_file_is_drawn_typed_and_clicked_in_its_own_units(opened, model):
    plot = f"#{model}-plot"
    with opened(["Pa"]) as (tab, values):
        tab.page.fill("#add-x", "101326.25")
        tab.page.fill("#add-y", "430")
        tab.press("#add")
        click_at(tab, plot, 101324.1, 470)
    shown = places(tab, plot)
    for key, point in [(1, values[2, ::2]), (40, (101326.25, 430)), (41, (101324.1, 470))]:
        assert shown[key] == pytest.approx(pixels(tab, plot, *point), abs=3)
    assert tab.text("#which option >> nth=-1") == {"svdd": "point x₊₂", "svr": "row +2"}[model]


def test_a_files_rows_keep_their_numbers_and_times(opened, model):
    with opened(["Pa", "C"]) as (tab, _):
        tab.page.select_option("#which", "1")
    name = {"svdd": "x₃", "svr": "Row 3"}[model]
    assert tab.text("#chosen").startswith(f"{name} (2024-03-01T00:02)")
    assert "2024-03-01T00:21" in ticks(tab, f"#{model}-plot", "x")


def test_a_file_that_starts_constant_opens_where_it_changes(opened, model):
    with opened(["Pa", "C"], still=50) as (tab, _):
        assert "from row 51, because nothing changes" in tab.text("#story")
        assert "(2024-03-01T00:50)" in tab.text("#chosen")

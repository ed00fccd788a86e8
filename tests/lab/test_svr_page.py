"""The Online SVR view, in Chromium."""

import math

import pytest

from tests.lab.plots import places
from tests.tab import tabs

SELECTED = "#moves [aria-selected=true] td:first-child"


def test_a_scene_opens_at_its_start_and_steps_through_its_moves(svr):
    assert svr.text(SELECTED) == "Start"
    assert svr.count("#svr-plot .new") == svr.count("#diagram .new") == 1
    assert svr.rows("#moves")[1][:4] == ["1", "11", "Remaining", "Support"]
    for kind in ("remaining", "support"):
        assert svr.count(f".{kind}[data-id='11']") == 2
        svr.page.click("#forward")
    svr.page.click("#back")
    assert "row 11 went from Remaining to Support" in svr.text("#telling")
    svr.page.press("#moves [aria-selected=true]", "End")
    assert svr.count("#svr-plot .new") == svr.count("#diagram .arrow") == 0
    assert [row[2] for row in svr.rows("#svr-checks")] == ["✓ holds"] * 4


def test_playing_the_moves_runs_to_the_last_and_stops(svr):
    svr.page.clock.install()
    svr.page.click("#walk")
    assert svr.text("#walk") == "Pause"
    svr.page.clock.run_for(10_000)
    assert (svr.text(SELECTED), svr.text("#walk")) == ("5", "Play moves")


def test_each_set_has_its_own_colour_and_shape(svr):
    look = "n => [getComputedStyle(n).fill, n.getAttribute('d')]"
    kinds = ("support", "error", "remaining", "new")
    looks = [svr.page.locator(f"#svr-plot .{kind}").first.evaluate(look) for kind in kinds]
    fills, shapes = zip(*looks, strict=True)
    assert fills == ("rgb(234, 179, 8)", "rgb(220, 53, 69)", "rgb(26, 155, 92)", "rgb(37, 99, 235)")
    assert len(set(shapes)) == 4


def test_a_click_shows_the_finished_update(svr):
    svr.click_on("#svr-plot .frame", 0.2, 0.1)
    assert svr.text("#svr-title").endswith("learning row 15")
    assert svr.text(SELECTED) == svr.rows("#moves")[-1][0] != "Start"
    svr.click_on("#svr-plot [data-id='15']")
    assert svr.rows("#moves")[-1][1:4] == ["15", "Error", "Forgotten"]
    assert svr.stored() == list(range(15))


def test_centring_b_has_a_line_of_its_own(svr):
    svr.choose("#scene", "svr-empty")
    *_, earlier, tie, centring = svr.rows("#moves")
    assert tie[4:] == ["0.000000", "θ is at ±C already", earlier[6]]
    assert (centring[4], centring[6]) == ("0.097136", "0.6405")
    assert "middle of its valid values" in centring[5]


@pytest.mark.parametrize(("scene", "row"), [("svr-forget", 8), ("svr-repair", 9)])
def test_a_stored_row_is_marked_as_driven_while_it_is_in_no_set(svr, scene, row):
    svr.choose("#scene", scene)
    assert svr.count("#svr .mark.driven") == 0
    svr.page.click("#forward")
    assert svr.count(f".mark.driven[data-id='{row}']") == 2
    svr.page.press("#moves [aria-selected=true]", "End")
    assert svr.count("#svr .mark.driven") == 0


def test_only_rows_that_visibly_move_have_arrows(svr):
    svr.page.click("#forward")
    before, arrows = places(svr, "#diagram"), svr.count("#diagram .arrow")
    assert svr.count("#diagram .arrow.lead") == 1
    svr.page.click("#forward")
    ways = [math.dist(before[row], place) for row, place in places(svr, "#diagram").items()]
    assert sum(way > 5.2 for way in ways) <= arrows <= sum(way > 4.8 for way in ways) < len(ways)


def test_a_scene_whose_first_move_is_short_still_opens_with_an_arrow(svr):
    for scene in ("svr-support-remaining", "svr-repair", "svr-forget", "svr-all"):
        svr.choose("#scene", scene)
        assert svr.count("#diagram .arrow.lead") > 0, scene


def test_a_finger_can_read_theta_and_h(chromium, address):
    with tabs(chromium, has_touch=True) as visit:
        tab = visit(address)
        tab.press("[data-model=svr]")
        tab.page.select_option("#which", "3")
        assert tab.text("#chosen").startswith("Row 3: Error, θ = −1, h = 0.")
        x, y = places(tab, "#diagram")[3]
        tab.page.tap("#diagram svg", position={"x": x, "y": y})
        assert tab.text("#chosen") in tab.page.locator("#diagram .tag").all_text_contents()

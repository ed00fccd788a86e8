"""The Online SVR view, in Chromium."""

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

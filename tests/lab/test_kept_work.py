"""Nothing that a user did disappears unless they asked."""

import os
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest

from benchmarks import browser
from streamsvm.lab import examples, own_rows
from streamsvm.lab.saved_work import SavedWork


def work(tab):
    return tab.stored(), tab.page.input_value("[name=C]")


def do_work(tab):
    tab.press("#add")
    tab.set("C", 7)
    return work(tab)


def file_scenes(seed):
    table = np.random.default_rng(seed).normal(size=(50, 2))
    return own_rows.from_rows("plant.csv", ["flow", "level"], table)


def test_a_reload_brings_back_the_view_the_work_and_its_undo(svdd):
    svdd.choose("#scene", "svdd-outlier")
    first = do_work(svdd)
    svdd.press("[data-model=svr]")
    svdd.choose("#scene", "svr-empty")
    second = do_work(svdd)
    svdd.load(svdd.page.reload)
    assert (urlsplit(svdd.page.url).fragment, work(svdd)) == ("svr/empty", second)
    svdd.press("#undo")
    assert work(svdd) == (second[0], "0.1")
    svdd.press("[data-model=svdd]")
    assert work(svdd) == first


def test_back_and_forward_move_between_scenes_and_return_from_another_page(svdd):
    done = do_work(svdd)
    svdd.choose("#scene", "svdd-outlier")
    assert "(edited)" in svdd.page.text_content("#scene [value=svdd-example]")
    with svdd.answered():
        svdd.page.go_back()
    assert work(svdd) == done
    svdd.page.go_forward()
    svdd.page.wait_for_selector("#svdd-plot [data-id='36']")
    svdd.press("#forget")
    svdd.page.goto("about:blank")
    svdd.load(svdd.page.go_back)
    assert svdd.stored() == list(range(1, 37))


def test_an_address_opens_its_scene(visit, address):
    assert visit(f"{address}#svr/forget").page.input_value("#scene") == "svr-forget"
    assert visit(f"{address}#no/such").page.input_value("#scene") == "svdd-example"


def test_reset_can_be_undone(svdd):
    done = do_work(svdd)
    svdd.press("#reset")
    assert work(svdd) == ([0, 1, 2], "1")
    svdd.press("#undo")
    assert work(svdd) == done


def test_a_new_tab_takes_up_the_work_and_then_each_keeps_its_own(visit, address):
    first = visit(address)
    done = do_work(first)
    second = visit(address)
    assert work(second) == done
    first.press("#undo")
    second.press("#forget")
    for tab in (first, second):
        tab.load(tab.page.reload)
    assert (work(first), work(second)) == (([0, 1, 2, 3], "1"), ([1, 2, 3], "7"))


def test_work_outlasts_the_server_and_is_not_left_in_the_browser(visit, tmp_path):
    with browser.serving(examples.ready_made(), tmp_path / "lab") as address:
        tab = visit(address)
        done = do_work(tab)
    left = tab.page.evaluate("JSON.stringify([localStorage, sessionStorage, history.state])")
    assert not any(word in left for word in ("learn", "steps", "parameters"))
    assert (tmp_path / "lab").stat().st_mode & 0o077 == 0
    with browser.serving(examples.ready_made(), tmp_path / "lab") as address:
        assert work(visit(address)) == done


def test_a_tab_left_open_on_another_file_says_so_and_keeps_its_work(visit, tmp_path):
    with browser.serving(file_scenes(0), tmp_path) as address:
        tab, port = visit(address), urlsplit(address).port
        opening = work(tab)
        done, drawn = do_work(tab), tab.rows("#iterations")
    with browser.serving(file_scenes(1), tmp_path, port) as address:
        tab.press("#step")
        assert "restarted" in tab.text("#problem")
        assert "403" in tab.faults.pop()
        assert (work(tab), tab.rows("#iterations")) == (done, drawn)
        tab.load(lambda: tab.page.goto(address))
        assert work(tab)[0] == opening[0]
    with browser.serving(file_scenes(0), tmp_path, port) as address:
        tab.load(lambda: tab.page.goto(address))
        assert work(tab) == done


def test_a_folder_that_cannot_be_written_is_reported_and_stops_nothing(visit, tmp_path):
    (tmp_path / "file").touch()
    with browser.serving(examples.ready_made(), tmp_path / "file" / "lab") as address:
        tab = visit(address)
        assert do_work(tab) == ([0, 1, 2, 3], "7")
    assert "cannot be saved" in tab.text("#problem")


def test_tidying_deletes_only_old_work_that_has_been_superseded(tmp_path):
    scene = examples.ready_made()[0]
    saved = SavedWork(tmp_path, [scene])
    pages = [saved.resume({}) for _ in range(2)]
    for second, each in enumerate(pages):
        saved.save(scene.key, each["page"], [second])
        os.utime(next(tmp_path.glob(f"*/{each['page']}.json")), (second, second))
    saved.tidy()
    assert [path.read_text() for path in tmp_path.glob("*/*")] == ["[1]"]


def test_a_tab_without_work_of_its_own_takes_up_anothers_on_reload(visit, address):
    idle, busy = visit(address), visit(address)
    done = do_work(busy)
    idle.load(idle.page.reload)
    assert work(idle) == done


@pytest.mark.parametrize(
    "content", [b"", b"\xff", b"[]", b'{"opening": 3, "actions": [{"parameters": {"C": -1}}]}']
)
def test_damaged_work_is_named_and_stops_nothing_else(visit, tmp_path, content):
    with browser.serving(examples.ready_made(), tmp_path) as address:
        tab = visit(address)
        do_work(tab)
        (path,) = tmp_path.glob("*/*")
        tab.press("[data-model=svr]")
        done = do_work(tab)
        path.write_bytes(content)
        tab.load(tab.page.reload)
        assert "“The worked example” cannot be read" in tab.text("#problem")
        assert work(tab) == done
        tab.press("[data-model=svdd]")
        assert do_work(tab) == ([0, 1, 2, 3], "7")
    assert path.read_bytes() == content


@pytest.mark.parametrize("model", ["svdd", "svr"])
def test_a_stream_runs_on_from_the_work_and_one_undo_takes_back_a_whole_play(visit, model):
    scenes = [replace(s, X=s.X[:4], y=s.y[:4], steps=s.steps[:3]) for s in examples.ready_made()]
    with browser.serving([scene for scene in scenes if scene.model == model]) as address:
        tab = visit(address)
        scene = tab.page.input_value("#scene")
        tab.choose("[name=kernel]", "laplacian")
        tab.set("window", 5)
        do_work(tab)
        tab.press("#step")
        assert work(tab) == ([0, 1, 2, 3, 4], "7")
        tab.page.click("#play")
        tab.page.wait_for_selector("#play:disabled:text('Play stream')")
        assert work(tab) == ([3, 4, 5, 6, 7], "7")
        assert tab.page.input_value("[name=kernel]") == "laplacian"
        assert tab.page.input_value("#scene") == scene
        tab.press("#undo")
        assert work(tab) == ([0, 1, 2, 3, 4], "7")


def test_a_double_click_counts_once(svr):
    with svr.answered():
        svr.page.dblclick("#svr-plot svg", position={"x": 200, "y": 60}, delay=50)
    svr.page.dblclick("#add")
    svr.page.dblclick("#forget")
    svr.set("C", 2)
    svr.page.wait_for_selector("#which:not(:has([value='0']))")
    assert svr.stored() == list(range(1, 17))
    assert "forgetting" in svr.text("#svr-title")

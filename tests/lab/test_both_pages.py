"""What both views do, in Chromium."""

import numpy as np
import pytest

from benchmarks import browser
from benchmarks.suites import lab
from streamsvm.lab import own_rows

HOSTILE = ["<img src=x onerror=a()>", "</script><b>{{ 1 }}"]


@pytest.fixture(params=["svdd", "svr"])
def model(request):
    return request.param


@pytest.fixture
def tab(request, model):
    return request.getfixturevalue(model)


def test_every_scene_and_kernel_draws_verifies_and_fits_a_phone(tab, model):
    tab.page.set_viewport_size({"width": 390, "height": 800})
    scenes = tab.page.locator("#scene option").evaluate_all("all => all.map((o) => o.value)")
    choices = [("#scene", key) for key in scenes]
    choices += [("[name=kernel]", name) for name in ("laplacian", "poly", "linear")]
    for choice in choices:
        tab.choose(*choice)
        assert not tab.page.is_visible("#problem"), choice
        assert tab.count(f"#{model}-checks .good") == len(tab.rows(f"#{model}-checks")) > 0, choice
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 390, choice


def test_a_stream_steps_plays_and_pauses_through_its_window(tab, model):
    tab.choose("#scene", f"{model}-stream")
    tab.set("window", 10)
    tab.press("#step")
    assert tab.stored() == list(range(31, 41))
    tab.page.click("#play")
    tab.page.wait_for_selector(f"#{model}-plot [data-id='42']")
    tab.page.click("#play")
    tab.set("window", 5)  # queued behind any step that is still under way
    tab.page.wait_for_selector("#which:not(:has(option:nth-child(6)))")
    paused = tab.stored()
    tab.page.wait_for_timeout(500)
    assert tab.stored() == paused
    assert paused[-1] >= 42


def test_an_emptied_model_learns_again(tab, model):
    tab.set("window", 1)
    tab.press("#forget")
    assert tab.stored() == []
    assert tab.page.is_disabled("#forget")
    tab.click_on(f"#{model}-plot .frame", 0.8, 0.8)
    assert len(tab.stored()) == 1


def test_two_tabs_do_not_disturb_each_other(visit, address):
    first, second = visit(address), visit(address)
    first.press("#add")
    second.press("#forget")
    first.press("#add")
    assert (first.stored(), second.stored()) == ([0, 1, 2, 3, 4], [1, 2])


@pytest.mark.parametrize("more", [[], ["c", "d"]])
def test_column_names_are_text_and_many_columns_plot_against_time(visit, more):
    names = [*more, *HOSTILE]
    table = np.random.default_rng(0).normal(size=(50, len(names)))
    with browser.serving(own_rows.from_rows(HOSTILE[0], names, table)) as address:
        tab = visit(address)
        svdd_axes = tab.page.locator("#svdd-plot .name").all_text_contents()
        tab.press("[data-model=svr]")
    svr_axes = tab.page.locator("#svr-plot .name").all_text_contents()
    assert svdd_axes[0] == ("Row" if more else HOSTILE[0])
    assert svr_axes == ["Row" if more else HOSTILE[0], HOSTILE[1]]
    assert tab.text("#scene") == HOSTILE[0]
    assert tab.count("main img, main b") == 0


def test_a_page_error_is_noticed(svdd):
    with svdd.page.expect_event("pageerror"):
        svdd.page.evaluate("setTimeout(() => { throw new Error('planted') })")
    assert svdd.faults.pop() == "planted"


def test_the_benchmark_clicks_in_both_views(chromium, monkeypatch):
    monkeypatch.setattr(browser, "chromium", chromium.new_context)
    monkeypatch.setattr(lab, "WARM_UP_CLICKS", 0)
    (table,) = lab.run([], quick=True)
    assert [row[0].split(", ")[1] for row in table.rows] == ["add", "forget"] * 2


def test_the_benchmark_says_why_it_skips_without_a_browser(monkeypatch, tmp_path):
    monkeypatch.setenv("STREAMSVM_CHROMIUM", str(tmp_path / "absent"))
    (table,) = lab.run([], quick=True)
    assert "Skipped: no Chromium was found" in table.title

"""The exported page, opened from a file."""

import numpy as np
from click.testing import CliRunner

from benchmarks import browser
from streamsvm.cli import main
from streamsvm.lab import own_rows


def test_the_command_writes_a_page_whose_ledgers_work(visit, tmp_path):
    path = tmp_path / "lab.html"
    assert CliRunner().invoke(main, ["lab", "--export", str(path)]).exit_code == 0
    tab = visit(path.as_uri())
    tab.page.click("#iterations tbody tr:nth-child(2)")
    assert tab.text("#matrices .corner >> nth=0") == "1.503154"
    assert tab.page.is_disabled("[name=C]")
    tab.press("#add")
    assert tab.stored() == [0, 1, 2, 3]
    tab.press("[data-model=svr]")
    tab.page.click("#forward")
    assert tab.text("#telling").startswith("Move 1")
    tab.choose("#scene", "svr-stream")
    tab.press("#step")
    assert tab.stored()[-1] == 40


def exported(tab, visit, folder):
    with tab.page.expect_download() as download:
        tab.page.click("#export")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return visit(path.as_uri())


def test_the_button_writes_every_action_in_both_views_and_a_value_just_typed(svdd, visit, tmp_path):
    live = svdd
    live.press("#add")
    live.press("#step")
    live.press("#reset")
    live.press("[data-model=svr]")
    live.press("#add")
    live.page.fill("[name=C]", "3")
    tab = exported(live, visit, tmp_path)
    assert tab.page.input_value("[name=C]") == "3"
    assert tab.rows("#moves") == live.rows("#moves")
    tab.press("#undo")
    assert (tab.page.input_value("[name=C]"), tab.stored()) == ("1", list(range(16)))
    tab.press("#undo")
    assert tab.stored() == list(range(15))
    tab.press("#step")
    assert tab.stored() == list(range(16))
    tab.press("[data-model=svdd]")
    for count in (5, 4, 3):
        tab.press("#undo")
        assert len(tab.stored()) == count


def test_column_names_stay_text_in_exported_work(visit, tmp_path):
    names = ["</script><b>", "<!--<script>"]
    table = np.random.default_rng(0).normal(size=(5, 2))
    with browser.serving(own_rows.from_rows("plant.csv", names, table)) as address:
        live = visit(address)
        live.press("#forget")
        tab = exported(live, visit, tmp_path)
    assert tab.stored() == live.stored()
    assert tab.page.locator("#svdd-plot .name").all_text_contents() == names

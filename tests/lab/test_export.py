"""The exported page, opened from a file."""

from click.testing import CliRunner

from streamsvm.cli import main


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


def test_the_button_writes_a_page_that_opens_on_what_was_done(svr, visit, tmp_path):
    svr.set("C", 3)
    svr.press("#add")
    with svr.page.expect_download() as download:
        svr.page.click("#export")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    tab = visit(path.as_uri())
    assert tab.page.input_value("[name=C]") == "3"
    assert tab.rows("#moves") == svr.rows("#moves")
    tab.press("#undo")
    assert tab.stored() == list(range(15))
    tab.press("#step")
    assert tab.stored() == list(range(16))

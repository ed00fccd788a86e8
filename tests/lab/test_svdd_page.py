"""The ORLS-SVDD view, in Chromium."""

import pytest

from tests.lab.plots import click_at
from tests.tab import number

FIRST = "0 -1.000000 1.000000 1.500000 1.330144 0.372340 0.276596 0.351064 0.017730 -0.993732"
LAST = "4 ✓ -0.993072 0.993072 1.503488 1.333632 0.372600 0.277051 0.350349 0.018645 -0.993071"


def test_it_opens_on_the_worked_example_with_its_whole_ledger_in_view(svdd):
    rows = [" ".join(row).replace("−", "-") for row in svdd.rows("#iterations")]
    assert (len(rows), rows[0], rows[-1]) == (5, FIRST, LAST)
    assert svdd.text("#svdd-figures").split()[:5] == ["Iterations", "5", "Last", "|Δu|", "5.63e−7"]
    assert svdd.page.locator("#iterations").evaluate("n => n.scrollWidth <= n.clientWidth")


def test_the_row_selected_by_mouse_or_keyboard_drives_every_panel(svdd):
    final = svdd.page.get_attribute("#svdd-plot .sphere", "d")
    svdd.page.click("#iterations tbody tr:first-child")
    assert svdd.page.get_attribute("#svdd-plot .sphere", "d") != final
    assert svdd.text("#matrices .corner >> nth=0") == "1.500000"
    svdd.page.keyboard.press("ArrowDown")
    assert svdd.text("#matrices .corner >> nth=0") == "1.503154"
    assert svdd.text("#matrices .corner >> nth=1") == f"{1 / 1.333297:.6f}"
    assert svdd.page.text_content(".steps [data-value=s]") == "1.333297"
    assert "from 1.500000 to 1.503154, a change of 3.15e−3" in svdd.text("#corner")
    alphas = svdd.rows("#alphas")
    assert alphas[0] == ["α₁", "0.500000", "0.372340", "0.372576"]
    assert alphas[-1] == ["Sum", "1.000000", "1.000000", "1.000000"]
    assert svdd.text("#stored .corner >> nth=0") == "1.503488"


def test_the_fourth_point_meets_the_three_identities_and_leaves_the_next_step_in_view(svdd):
    svdd.click_on(".ghost")
    checks = svdd.rows("#svdd-checks")
    assert [row[1] for row in checks] == ["✓ holds"] * 3
    assert max(number(cell) for row in checks for cell in row[2:]) < 1e-14
    assert svdd.page.get_by_text("near (3, 3)").is_visible()


def test_a_story_of_one_moment_ends_with_an_action_and_returns_with_undo(svdd):
    svdd.choose("#scene", "svdd-outlier")
    story = svdd.page.get_by_text("A far point arrives")
    svdd.press("#add")
    assert not story.is_visible()
    svdd.press("#undo")
    assert story.is_visible()


def test_clicks_add_and_forget_and_undo_and_reset_go_back(svdd):
    svdd.click_on("#svdd-plot .frame", 0.15, 0.7)
    assert svdd.stored() == [0, 1, 2, 3]
    svdd.click_on("#svdd-plot [data-id='1']")
    assert (svdd.stored(), svdd.text("#svdd-title")) == ([0, 2, 3], "Forgetting x₂")
    svdd.press("#undo")
    assert svdd.stored() == [0, 1, 2, 3]
    svdd.press("#reset")
    assert svdd.stored() == [0, 1, 2]


def test_a_discounted_outlier_is_ringed_and_easy_to_hit(svdd):
    svdd.choose("#scene", "svdd-outlier")
    assert svdd.count("#svdd-plot .discounted") == 1
    assert svdd.count("#matrices .heat") == 4
    svdd.click_on("#svdd-plot [data-id='36']", aside=8)
    assert svdd.stored() == list(range(36))


def test_a_long_table_of_coefficients_scrolls_to_the_oldest(svdd):
    svdd.choose("#scene", "svdd-outlier")
    svdd.page.locator("#alphas").evaluate("n => n.scrollBy(0, 50)")
    svdd.page.wait_for_selector("#alphas tbody tr:nth-child(37)")
    assert [row[0] for row in svdd.rows("#alphas")[-2:]] == ["α₁", "Sum"]


def test_a_click_far_from_the_worked_example_is_discounted(svdd):
    svdd.press("#add")
    click_at(svdd, "#svdd-plot", 3, 3)
    assert svdd.count("#svdd-plot .discounted") == 1
    assert number(svdd.text("#svdd-figures dd >> nth=2")) < 1e-3


def test_a_small_number_keeps_its_digits_in_a_formula(svdd):
    svdd.choose("#scene", "svdd-outlier")
    svdd.set("C", 0.1)
    C, h = (svdd.page.text_content(f".steps [data-value={name}]") for name in ("C", "h"))
    assert 0 < number(C) < 1e-5
    assert 1 + 1 / (2 * number(C)) == pytest.approx(number(h), rel=0.01)


def test_the_plot_says_why_a_boundary_is_not_drawn(svdd):
    assert not svdd.page.is_visible("#undrawn")
    svdd.set("gamma", 100_000)
    assert "too small to draw" in svdd.text("#undrawn")
    svdd.set("window", 1)
    assert "R² is 0" in svdd.text("#undrawn")

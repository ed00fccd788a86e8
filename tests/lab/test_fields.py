"""What can be typed, and how the rest is refused."""

import pytest


def refused(tab):
    """Return the names of the marked fields that have the focus."""
    return tab.page.locator("[aria-invalid]:focus").evaluate_all("all => all.map((f) => f.name)")


def test_a_refusal_stays_with_the_focus_and_holds_back_actions_until_corrected(svdd):
    svdd.page.fill("[name=C]", "−5")
    with svdd.answered(2):
        svdd.page.click("#add")
    for button in ("#step", "#forget", "#export", "[data-model=svr]"):
        svdd.press(button)
        assert "C must be a number" in svdd.text("#problem")
        assert (refused(svdd), svdd.stored()) == (["C"], [0, 1, 2])
    assert svdd.page.input_value("[name=C]") == "−5"
    svdd.page.fill("[name=C]", "2")
    with svdd.answered(2):
        svdd.page.click("#add")
    assert not svdd.page.is_visible("#problem")
    assert (float(svdd.rows("#iterations")[0][2]), svdd.stored()) == (2, [0, 1, 2, 3])


def test_a_refusal_never_cuts_into_what_is_typed_in_another_field(svdd):
    held = []
    svdd.page.route("**/frame?*", lambda route: held.append(route), times=1)
    svdd.page.fill("[name=gamma]", "-1")
    with svdd.page.expect_request("**/frame?*"):
        svdd.page.keyboard.press("Tab")
    svdd.page.keyboard.type("2")
    with svdd.answered():
        held.pop().continue_()
    with svdd.answered():
        svdd.page.keyboard.type("5\n")
    assert refused(svdd) == ["gamma"]
    svdd.set("gamma", 2)
    assert float(svdd.rows("#iterations")[0][2]) == 25


def test_a_word_keeps_the_focus_until_escape_or_undo_puts_the_value_back(svdd):
    svdd.page.fill("[name=gamma]", "x")
    with svdd.answered():
        svdd.page.keyboard.press("Tab")
    assert (refused(svdd), svdd.page.input_value("[name=C]")) == (["gamma"], "1")
    with svdd.answered():
        svdd.page.keyboard.press("Escape")
    assert (svdd.page.input_value("[name=gamma]"), svdd.page.is_visible("#problem")) == ("1", False)
    svdd.set("gamma", "x")
    svdd.press("#undo")
    assert (svdd.page.input_value("[name=gamma]"), svdd.stored()) == ("1", [0, 1, 2])


def test_none_auto_and_a_decimal_comma_are_understood(svdd):
    for name, text, shown in [
        *(("window", "2", "2"), ("window", "None", ""), ("window", "2", "2"), ("window", "", "")),
        *(("nu", "auto", "auto"), ("C", "0,125", "0.125"), ("gamma", "1,5", "1.5")),
    ]:
        svdd.set(name, text)
        assert not svdd.page.is_visible("#problem")
        assert svdd.page.input_value(f"[name={name}]") == shown


def test_an_empty_huge_or_ambiguous_number_is_refused_in_plain_words(svdd):
    svdd.page.fill("#add-y", "-2e9")
    svdd.press("#add")
    assert svdd.text("#problem").startswith("Feature 2 must be within ±")
    assert svdd.count("#add-y:focus") == 1
    svdd.page.fill("#add-y", "")
    svdd.press("#add")
    assert svdd.text("#problem") == "Feature 2 is empty. Type a number."
    assert svdd.count("#add-y:focus") == 1
    for text, reason in [("", "C is empty. Type a number."), ("1,000", "Type 1000 or 1.000.")]:
        svdd.set("C", text)
        assert reason in svdd.text("#problem")


@pytest.mark.parametrize("width", [390, 1280])
def test_a_message_is_in_view_and_neither_covers_nor_moves_a_control(svdd, width):
    svdd.page.set_viewport_size({"width": width, "height": 720})
    place = svdd.page.locator("#forget").bounding_box()
    svdd.set("C", -5)
    assert svdd.page.locator("#forget").bounding_box() == place
    box = svdd.page.locator("#problem").bounding_box()
    controls = svdd.page.locator("button:visible, input:visible, select:visible").all()
    for control in (each.bounding_box() for each in controls):
        above, below = control["y"] + control["height"], control["y"] - box["height"]
        assert box["y"] >= above or box["y"] <= below
    assert 0 <= box["y"] <= 720 - box["height"]

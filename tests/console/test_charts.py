"""A report's charts, operated in Chromium."""

import numpy as np
import pandas as pd
import pytest

from tests.console.pages import Chart, plant, report

QUICK = "--target", "heat", "--features", "flow", "--lags", "0", "--window", "20", "--C", "1"


@pytest.fixture
def forecast(visit, tmp_path):
    def forecast(table, *options):
        address, _ = report(tmp_path, table, "forecast", *QUICK, *options)
        return Chart(visit(address))

    return forecast


def hours(span):
    start, end = (pd.Timestamp(each) - pd.Timestamp("2024-01-01") for each in span)
    return start / pd.Timedelta("1h"), end / pd.Timedelta("1h")


def actual_lines(chart):
    return chart.lines()[1]


@pytest.mark.parametrize("year", ["2004", "2042"])
def test_mistyped_years_flatten_nothing(forecast, year):
    table = plant(201)
    table.loc[[0, 50, 200], "time"] = table.time.str.replace("2024", year)
    chart = forecast(table, "--time", "time")
    assert hours(chart.span()) == (-1, 201)
    assert chart.hover(0.5)["at"] == [table.time[100], "Row 101"]
    assert chart.press("End")["at"] == ["Row 201"]


def test_gaps_in_time_and_missing_values_are_not_drawn(forecast):
    table = plant(200)
    table.loc[20:29, "heat"] = np.nan
    chart = forecast(table.drop(range(100, 150)))
    assert [hours(line) for line in actual_lines(chart)] == [(0, 19), (30, 99), (150, 199)]
    assert "Actual" not in chart.hover(25 / 199)


def test_times_keep_their_offset_which_is_named(forecast):
    table = plant(100)
    table["time"] += "+05:30"
    chart = forecast(table)
    assert chart.press("Home")["at"] == ["2024-01-01 00:00:00 UTC+05:30", "Row 1"]
    assert [hours(line) for line in actual_lines(chart)] == [(0, 99)]
    assert "Time (UTC+05:30)" in chart.page.inner_text("#timeline")
    chart.drag(0.25, 0.5)
    assert hours(chart.span()) == pytest.approx((24.5, 49.5), abs=0.2)


@pytest.mark.parametrize("steps", [1, 12])
def test_steps_after_uneven_times_get_no_dates(visit, tmp_path, steps):
    table = plant(300).sample(100, random_state=0).sort_index()[["time", "heat"]]
    options = "--target", "heat", "--time", "time", "--window", "20", "--steps", str(steps)
    address, results = report(tmp_path, table, "forecast", *options)
    chart = Chart(visit(address))
    last, time = chart.press("End"), results.time.iloc[-1]
    assert last["at"] == [*([] if pd.isna(time) else [time]), f"Row {100 + steps}"]
    assert float(last["Prediction"]) == pytest.approx(results.prediction.iloc[-1], rel=1e-3)
    assert isinstance(chart.span()[1], str) == pd.notna(time)


def test_large_values_keep_their_digits(forecast):
    table = plant(100)
    table["heat"] = (12345914.8 + 0.1 * (np.arange(100) % 3)).round(1)
    chart = forecast(table)
    last = chart.press("End", "+", "+", "+")
    assert last["Actual"] == "12,345,914.8"
    assert float(last["Prediction"].replace(",", "")) == pytest.approx(12345914.9, abs=0.3)
    ticks = chart.ticks("y")
    assert "12,345,914.8" in ticks
    assert len(set(ticks)) == len(ticks)


def test_a_double_click_always_resets_the_zoom(forecast):
    chart = forecast(plant(60))
    whole = chart.span()
    for attempt in range(20):
        chart.drag(0.2, 0.6) if attempt % 2 else chart.press("+")
        assert chart.span() != whole
        chart.double_click(0.6 if attempt % 4 > 1 else 0.3)
        assert chart.span() == whole


def test_the_keyboard_steps_jumps_and_zooms(forecast):
    chart = forecast(plant(201))
    assert chart.press("Home", "ArrowRight")["at"][1] == "Row 2"
    assert chart.press("Shift+ArrowRight", "PageDown")["at"][1] == "Row 42"
    assert chart.press("End", "ArrowLeft", "PageUp")["at"][1] == "Row 180"
    chart.press("End", "+", "+")
    assert hours(chart.span()) == (150, 200)
    chart.press("Home", "-")
    assert hours(chart.span()) == (0, 100)
    chart.press("Escape")
    assert hours(chart.span()) == (-1, 201)


def test_hovering_finds_a_lab_value_among_100000_rows(forecast):
    table = plant(100_000)
    table["heat"] = table.heat.where(table.index % 5000 == 0)
    found = forecast(table).hover(0.502)
    assert float(found["Actual"]) == table.heat[50_000]
    assert found["at"][1] == "Rows 50,001 to 50,008"


def test_hovering_finds_a_spike_among_100000_rows(visit, tmp_path):
    table = plant(100_000).drop(columns="time")
    table.loc[50_000, "heat"] += 30
    address, results = report(tmp_path, table, "monitor", "--policy", "frozen", "--window", "16")
    found = Chart(visit(address)).hover(0.502)
    assert found["at"] == ["Rows 50,001 to 50,008"]
    greatest = float(found["Score"].split(" to ")[1].replace(",", ""))
    assert greatest == pytest.approx(results.score[50_000], rel=1e-3)


ODD = {
    "one row": lambda table: table[:1],
    "all warm-up": lambda table: table[:100],
    "constant": lambda table: table.assign(flow=1.0, heat=0.0, load=-3.0),
    "numeric times": lambda table: table.assign(time=0.25 * table.index),
    "one time": lambda table: table.assign(time=table.time[0]),
    "times step back": lambda table: table.assign(time=[*table.time[:200], *table.time[:200]]),
    "outage": lambda table: table.drop(range(300, 380)),
    "sensor missing": lambda table: table.assign(heat=table.heat.where(table.index < 300)),
}


@pytest.mark.parametrize("case", ODD)
def test_an_odd_run_can_be_read_from_end_to_end(visit, tmp_path, case):
    table = ODD[case](plant())
    address, _ = report(tmp_path, table, "monitor", "--time", "time")
    tab = visit(address)
    chart = Chart(tab)
    assert chart.press("Home", "+", "+")["at"][-1] == "Row 1"
    assert chart.press("End", "-")["at"][-1] == f"Row {len(table)}"
    assert not {"NaN", "nan", "undefined", "null"} & set(tab.text("body").split())

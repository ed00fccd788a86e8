"""The pages of a served run, in Chromium."""

import pandas as pd

from tests.console.pages import Chart, fleet, plant, served

FAULT = slice(320, None), 30


def rows_shown(tab, count):
    tab.page.wait_for_selector(f"#figures div:has(dt:text-is('Rows')) dd:text-is('{count:,}')")


def test_a_page_follows_its_run_as_the_user_left_it_and_says_when_that_is_gone(visit):
    table = plant(18_000)
    table.loc[270:274, "heat"] += 30
    with served(table, 400, "--policy", "frozen", "--window", "16") as (address, feed):
        tab = visit(address)
        rows_shown(tab, 400)
        assert tab.text("#feed").startswith("Live: last row ")
        chart = Chart(tab)
        chart.press("Home", "PageDown", "+")
        tab.page.evaluate("scrollTo(0, 150)")
        span = chart.span()

        feed.up_to(17_000)  # more rows than a chart has buckets
        rows_shown(tab, 17_000)
        assert chart.span() == span
        assert chart.readout()["at"][1] == "Rows 41 to 42"
        assert chart.area.evaluate("(area) => area === document.activeElement")
        assert tab.page.evaluate("scrollY") == 150

        def more_rows():
            feed.up_to(18_000)
            rows_shown(tab, 18_000)

        chart.press("Escape")
        chart.drag(0.5, 0.8, meanwhile=more_rows)
        for shown, row in zip(chart.span(), (9000, 14_400), strict=True):
            assert abs(pd.Timestamp(shown) - pd.Timestamp(table.time[row])) < pd.Timedelta("100h")

        feed.process.kill()
        tab.page.wait_for_selector("#feed.bad:has-text('out of date')")
        tab.page.close()
        tab.faults[:] = [fault for fault in tab.faults if "net::ERR_" not in fault]


def test_accepting_from_the_overview_and_from_an_assets_page(visit):
    table = fleet({"calm": (slice(0), 0), "a&b=#?": FAULT, "": FAULT})
    with served(table, 900, "--by", "asset") as (address, feed):
        tab = visit(address)
        rows_shown(tab, 900)
        tab.page.get_by_role("link", name="(blank)").focus()
        feed.up_to(1100)
        rows_shown(tab, 1100)
        assert [row[1] for row in tab.rows("#assets")] == ["AlarmAccept"] * 2 + ["Normal"]
        assert tab.text(":focus") == "(blank)"

        tab.page.once("dialog", lambda dialog: dialog.dismiss())
        tab.page.get_by_label("Accept a&b=#?").click()
        tab.page.on("dialog", lambda dialog: dialog.accept())
        tab.page.get_by_label("Accept (blank)").click()
        tab.page.wait_for_selector("tr:has-text('(blank)') .state:text('Normal')")

        tab.page.get_by_role("link", name="a&b=#?").click()
        tab.page.click("#accept")
        tab.page.wait_for_selector("#events .state:text('Accepted')")
        feed.up_to(1200)
        rows_shown(tab, 400)
        assert tab.text("#state") == "Normal"
        tab.page.click("#back")
        rows_shown(tab, 1200)
        assert tab.count("#assets button") == 0
        tab.page.close()


def test_charts_that_leave_a_page_leave_its_memory(visit):
    table = plant(1500)
    for size, start in enumerate(range(300, 1500, 120)):
        table.loc[start : start + 2, "heat"] += 60 - 4 * size
    with served(table, 1500, "--policy", "frozen") as (address, _):
        tab = visit(address)
        rows_shown(tab, 1500)
        charts = "[...document.querySelectorAll('#events .js-plotly-plot')]"
        tab.page.evaluate(f"() => {{ window.watched = {charts}.map((c) => new WeakRef(c)); }}")
        tab.page.select_option("#order", "newest")

        def all_are_freed():
            with tab.answered():
                tab.page.request_gc()
            return tab.page.evaluate("watched.filter((chart) => !chart.deref()).length") == 5

        assert any(all_are_freed() for _ in range(10))
        tab.page.close()

"""The pages of a run: one set, written as a report or served live.

board           the listener that knows every key, and makes the overview and each key's view
history         what is kept of one key's rows: `recorder` for the charts, `episodes` for events
monitor_page    what a monitor's pages hold; `forecast_page` likewise; `views` has their parts
wording         times and rows as the user's files have them
axis            where rows lie along a chart
report_files    --report
live            --serve, with `metrics`
"""

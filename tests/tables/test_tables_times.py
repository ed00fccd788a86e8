"""Which columns give the time, how it is spelled, and what is no sensor."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest

from streamsvm import clock, times
from streamsvm.errors import InputError
from streamsvm.tables import ReadOptions, TableError, open_table
from streamsvm.tables.errors import listed, quoted
from tests.tables.reading import read, stamp

START = datetime(2024, 2, 27, 22)


def moments(count=80, start=START, **step):
    return [start + k * timedelta(**(step or {"hours": 1})) for k in range(count)]


def seconds(when):
    return [stamp(*moment.timetuple()[:6]) for moment in when]


def lines(header, style, when):
    """Write a table whose last column is a sensor."""
    rows = (f"{moment.strftime(style)},{k * 7 % 11}.5\n" for k, moment in enumerate(when))
    return f"{header},x\n" + "".join(rows)


def kinds(saved, when, **columns):
    rows = zip(when, *columns.values(), strict=True)
    text = ",".join(["when", *columns]) + "\n" + "".join(",".join(map(str, r)) + "\n" for r in rows)
    table = read(saved(text)).table
    return dict(zip(table.names[1:], table.kinds[1:], strict=True))


@pytest.mark.parametrize(
    ("cell", "fields"),
    [
        ("2024-01-31 14:05:00", (2024, 1, 31, 14, 5)),
        ("2024-01-31T14:05:00.25-01:30", (2024, 1, 31, 15, 35, 0, 250_000)),
        ("2024-01-31 14:05-05:00", (2024, 1, 31, 19, 5)),
        ("2024-01-31 14:05:00 CET", (2024, 1, 31, 13, 5)),
        ("2024-07-31 14:05:00 CEST", (2024, 7, 31, 12, 5)),
        ("1/31/2024 2:05:00 PM EST", (2024, 1, 31, 19, 5)),
        ("2024-01-31T14:05:00+01:00[Europe/Paris]", (2024, 1, 31, 13, 5)),
        ("2024-01-31T14:05:00Z[UTC]", (2024, 1, 31, 14, 5)),
        ("2024-07-31 14:05:00 Europe/Paris", (2024, 7, 31, 12, 5)),
        ("2024-01-31 14:05:00 +0000 UTC", (2024, 1, 31, 14, 5)),
        ("2024-01-31 14:05:00 +0530 IST", (2024, 1, 31, 8, 35)),
        ("Wed Jan 31 2024 14:05:06 GMT+0100", (2024, 1, 31, 13, 5, 6)),
        ("Wed Jan 31 2024 14:05:06 GMT+0100 (Central European Time)", (2024, 1, 31, 13, 5, 6)),
        ("Wed Jan 31 14:05:06 CET 2024", (2024, 1, 31, 13, 5, 6)),
        ("Wed Jan 31 14:05:06 GMT+01:00 2024", (2024, 1, 31, 13, 5, 6)),
        ("2024031000", (2024, 3, 10)),
        ("202403100005", (2024, 3, 10, 0, 5)),
        ("20240310T000500", (2024, 3, 10, 0, 5)),
        ("1706709900", (2024, 1, 31, 14, 5)),
        ("2024-W05-3", (2024, 1, 31)),
        ("31 01 2018 00:10", (2018, 1, 31, 0, 10)),
        ("31.01.2024 00:00 - 31.01.2024 00:15", (2024, 1, 31)),
        ("31.01.2024 00:00 - 31.01.2024 00:15 (CET/CEST)", (2024, 1, 31)),
        ("31.01.2024 10:00-10:15", (2024, 1, 31, 10)),
        ("2024-01-31T10:00Z/2024-01-31T11:00Z", (2024, 1, 31, 10)),
        ("2024-01-31T10:00:00Z/PT1H", (2024, 1, 31, 10)),
        ("2024013114:05", (2024, 1, 31, 14, 5)),
        ("31/01/2024 14:05:06:250", (2024, 1, 31, 14, 5, 6, 250_000)),
        ("14:05:06 31/01/2024", (2024, 1, 31, 14, 5, 6)),
        ("25:30.5", (1970, 1, 1, 0, 25, 30, 500_000)),
        ("25:30", (1970, 1, 2, 1, 30)),
        ("100:00:05", (1970, 1, 5, 4, 0, 5)),
    ],
)
def test_files_and_the_library_read_a_spelling_alike(saved, cell, fields):
    assert read(saved(f"time;x\n{cell};1\n")).at == [stamp(*fields)]
    assert clock.seconds(cell) == stamp(*fields)


@pytest.mark.parametrize("cell", ["01/02/2024", "2024-02-30", "soon", "2024-01-31 10:00 No/Where"])
def test_the_library_refuses_what_is_no_certain_time(cell):
    with pytest.raises(InputError, match="not a time"):
        clock.seconds(cell)


@pytest.mark.parametrize("zones", ["CET CEST", "GMT BST", "CST CDT", "GMT IST", "IST IDT"])
def test_a_change_to_summer_time_keeps_the_spacing(zones):
    winter, summer = zones.split()
    at = times.convert([f"2024-03-31 01:30 {winter}", f"2024-03-31 03:00 {summer}"], None)
    assert at[1] - at[0] == 1800


def test_an_unknown_zone_is_reported(saved, caplog):
    assert read(saved("time,x\n2024-01-31 14:05 QQT,1\n")).at == [stamp(2024, 1, 31, 14, 5)]
    assert "zone QQT is unknown" in caplog.text


STYLES = [
    ("#YY,MM,DD,hh,mm", "%Y,%m,%d,%H,%M"),
    ("YY,MM,DD,hh", "%y,%m,%d,%H"),
    ("year,month,day,hour", "%Y,%m,%d,%H"),
    ("Year,Month,Day,Time", "%Y,%b,%d,%H:%M"),
    ("Year,DOY,Hour", "%Y,%j,%H"),
    ("year,day,hhmm", "%Y,%j,%H%M"),
    ("Year,Day,Hour_Minute", "%Y,%j,%H%M"),
    ("Year,m,d,Time", "%Y,%m,%d,%H:%M"),
    ("when", "%H:%M %d/%m/%Y"),
    ("Date,Hour", "%d/%m/%Y,%H"),
    ("YYYYMMDD,HH", "%Y%m%d,%H"),
    ("Date,Time", "%Y-%m-%d 00:00:00,%H:%M:%S"),
    ("Date,Time", "%Y-%m-%d,%H:00-%H:30"),
    ("MESS_DATUM", "%Y%m%d%H"),
    ("when", "%d %m %Y %H:%M"),
    ("when", "%y/%m/%d %H:%M:%S"),
    ("when", "%d.%m.%Y %H:00 - %d.%m.%Y %H:15"),
]


@pytest.mark.parametrize(("header", "style"), STYLES)
def test_times_are_found_unaided_and_written_alike(saved, header, style):
    when = moments()
    got = read(saved(lines(header, style, when)), size=7)
    assert (got.at, len(got.rows[0])) == (seconds(when), 1)
    texts = [text for batch in got.batches for text in batch.times]
    assert got.table.write_times(got.at[-3:], texts[-4]) == texts[-3:]


@pytest.mark.parametrize(
    ("example", "later"),
    [
        ("2024-01-31 23:00:00 CET", "2024-02-01 01:00:00 CET"),
        ("Wed Jan 31 2024 23:00:00 GMT+0100 (CET)", "Thu Feb 01 2024 01:00:00 GMT+0100 (CET)"),
        ("99:00:00", "101:00:00"),
        ("1/31/2024 11:00 PM EST", "2/01/2024 01:00 AM EST"),
    ],
)
def test_new_times_keep_the_zone_and_the_style(saved, example, later):
    got = read(saved(f"time;x\n{example};1\n"))
    assert got.table.write_times([got.at[0] + 7200], example) == [later]


@pytest.mark.parametrize(
    ("header", "style", "option"),
    [
        ("a,b,c,d,e,f", "%Y,%m,%d,%H,%M,%S", "a+b+c+d+e+f"),
        ("a,b,c", "%Y,%j,%H", "a+b+c"),
        ("day,month,year,h", "%d,%m,%Y,%H:%M", "day+month+year+h"),
        ("d,t,zone", "%Y-%m-%d,%H:%M,UTC", "d+t+zone"),
        ("d,t", "%Y%m%d,%H%M%S", "d+t"),
    ],
)
def test_any_number_of_parts_can_be_named(saved, header, style, option):
    assert read(saved(lines(header, style, moments())), time=option).at == seconds(moments())


@pytest.mark.parametrize("digits", [6, 10])
def test_spreadsheet_days_are_told_from_seconds_by_their_fractions(saved, digits):
    at = seconds(moments(minutes=50))
    days = "".join(f"{second / 86_400 + 25_569:.{digits}f},1\n" for second in at)
    assert read(saved("time,x\n" + days)).at == pytest.approx(at, abs=0.05)
    of_the_day = [45_303 + k / 100 for k in range(80)]
    assert read(saved("time,x\n" + "".join(f"{s},1\n" for s in of_the_day))).at == of_the_day


@pytest.mark.parametrize("option", [None, "Date+Time"])
@pytest.mark.parametrize("date", ["%Y-%m-%d", "{days}"])
@pytest.mark.parametrize("time", ["%H:%M", "{fraction:.9f}", "1899-12-30 %H:%M:%S"])
def test_a_date_is_joined_to_a_time_of_day_as_spreadsheets_store_them(saved, date, time, option):
    when, rows = moments(300, minutes=10), ["Date,Time,x\n"]
    for moment, at in zip(when, seconds(when), strict=True):
        days, fraction = divmod(at / 86_400 + 25_569, 1)
        rows.append(f"{moment:{date},{time}},1\n".format(days=int(days), fraction=fraction))
    got = read(saved("".join(rows)), time=option)
    assert got.at == seconds(when)
    assert got.table.write_times(got.at[-1:], got.batches[0].times[0])[0][:16] == "2024-02-29 23:50"


def test_an_hour_is_not_added_to_digits_that_have_it(saved):
    when = moments(seconds=1)
    assert read(saved(lines("timestamp,hour", "%Y%m%d%H%M%S,%H", when))).at == seconds(when)


def test_a_day_of_each_year_is_a_reading(saved):
    rows = "".join(f"{1950 + k},{90 + k * 7 % 30}\n" for k in range(60))
    assert read(saved("year,doy\n" + rows)).table.kinds[1] == "number"


def test_a_wrong_part_spoils_only_its_row(saved):
    text = lines("year,month,day,hour", "%Y,%m,%d,%H", moments()).replace("02,28,05", "02,31,05")
    got = read(saved(text))
    assert got.at == [None if k == 7 else at for k, at in enumerate(seconds(moments()))]
    assert "no time: 1 ('2024 02 31 05' on line 9)" in got.gaps


def test_a_minimum_is_no_minute(saved):
    rows = "".join(f"{m:%Y,%m,%d,%H},{k * 7 % 13}\n" for k, m in enumerate(moments()))
    got = read(saved("year,month,day,hour,min\n" + rows))
    assert (got.at, got.table.kinds[4]) == (seconds(moments()), "number")


@pytest.mark.parametrize(("name", "least"), [("He", 0), ("Time (min)", 100)])
def test_a_reading_is_no_part_of_a_date_that_series_share(saved, name, least):
    when = [moment.date() for moment in moments(200, hours=12)]
    readings = np.random.default_rng(0).integers(least, least + 20, 200)
    assert kinds(saved, when, **{name: readings}) == {name: "number"}


@pytest.mark.parametrize("name", ["Sunrise", "Duration", "Time of maximum gust"])
def test_the_time_of_an_event_is_not_joined_to_the_date(saved, name):
    when = moments(start=datetime(2024, 1, 1), days=1)
    assert read(saved(lines(f"Date,{name}", "%Y-%m-%d,06:%d", when))).at == seconds(when)


def test_features_with_the_names_of_times_are_no_time(saved):
    random = np.random.default_rng(0)
    rows = (f"{random.integers(1990, 2020)},{random.integers(1, 13)},{2 * k}\n" for k in range(200))
    table = read(saved("year,month,stamping_force\n" + "".join(rows))).table
    assert (table.time, table.kinds) == ((), ["number"] * 3)


@pytest.mark.parametrize("direction", [1, -1])
def test_the_time_is_the_column_that_advances(saved, direction):
    when = moments(20)[::direction]
    rows = "".join(
        f"{series},2024-01-01,2024-01-01T06:00:00Z,{moment.isoformat()}Z,{k % 3}.5\n"
        for series in range(3)
        for k, moment in enumerate(when)
    )
    got = read(saved("table,installed,start,sampled,value\n" + rows))
    assert got.at == sorted(seconds(when)) * 3
    assert got.table.kinds == ["series", "time", "time", "time", "number"]


def test_the_first_row_of_an_influx_pipe_tells_the_time(pipe):
    path, _ = pipe("table,_start,_stop,_time,v\n0" + ",2024-01-01T06:00:00Z" * 3 + ",1.5\n")
    with open_table(path) as table:
        assert (table.time, table.kinds[0]) == ((3,), "series")


@pytest.mark.parametrize("style", ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d"])
@pytest.mark.parametrize("step", [{"hours": 1}, {"minutes": 1}])
def test_the_order_in_which_times_run_on_is_taken(saved, style, step):
    when = moments(50 if "hours" in step else 1600, datetime(2012, 3, 4), **step)
    assert read(saved(lines("t", f"{style} %H:%M", when))).at == seconds(when)


def test_months_that_run_over_a_year_tell_the_order(saved):
    when = [datetime(2020 + k // 12, k % 12 + 1, 1) for k in range(30)]
    assert read(saved(lines("t", "%d/%m/%Y", when))).at == seconds(when)


@pytest.mark.parametrize("step", [{"days": 1}, {"minutes": 1}])
def test_times_that_run_on_in_two_orders_are_refused(saved, step):
    when = moments(10, datetime(2024, 3, 1), **step)
    with pytest.raises(TableError, match="--date-order dmy or mdy"):
        read(saved(lines("t", "%d/%m/%Y %H:%M", when)))


def test_other_forms_of_the_clock_are_no_sensors(saved):
    when = moments(300, minutes=30)
    at = np.array(seconds(when))
    found = kinds(
        saved,
        when,
        a=at * 1000,
        b=np.round(at / 86_400 + 25_569, 5),
        c=at - at[0],
        d=[f"{moment:%Y%m%d%H%M}" for moment in when],
        e=[moment.hour for moment in when],
        end=at + 1800,
        t=(at - at[0]) / 3600,
        elapsed_h=(at - at[0]) / 3600 + 3,
        weekday=[moment.isoweekday() % 7 for moment in when],
        month=[moment.month for moment in when],
        year=[2024] * 300,
        yr=[2024] * 300,
        week=[moment.isocalendar().week for moment in when],
    )
    assert found == dict.fromkeys(found, "clock")


def test_totalisers_and_sensors_are_kept(saved):
    random, k = np.random.default_rng(0), np.arange(300)
    found = kinds(
        saved,
        moments(300, minutes=30),
        run_hours=k / 2,
        kWh=k / 2,
        litres=np.cumsum(random.normal(1800, 20, 300)).round() * (k > 0),
        energy=1.709e9 + np.cumsum(random.integers(0, 50, 300)),
        cycle_time=random.normal(30, 1, 300),
        min=random.integers(0, 50, 300),
        mm=1.0 * (k % 100 == 0),
        table=random.integers(40, 44, 300),
        starts=k // 70,
        Hours=5000 + k / 2,
        lamp_hours=k / 2,
        Laufzeit=k / 2,
        T=20 + k / 2,
        T_set=k / 2,
        SS=[15] * 300,
        index=random.integers(20, 90, 300),
    )
    assert found == dict.fromkeys(found, "number")


def test_a_layout_saved_without_parts_keeps_its_columns(saved):
    path = saved(lines("Date,Hour", "%Y-%m-%d,%H", moments()))
    with open_table(str(path), ReadOptions(time="Date")) as table:
        table.read(2, [2])
        position = json.loads(json.dumps(table.position()))
    del position["layout"]["time_parts"]
    position["layout"]["kinds"] = ["time", "number", "number"]
    with open_table(str(path), resume=position) as table:
        assert (table.time, table.kinds) == ((0,), ["time", "number", "number"])
        assert table.read(1, [1]).at.tolist() == [stamp(2024, 2, 28)]


def test_long_names_stay_distinct_in_messages():
    ends = [f"Temp, °C ({'LGR S/N: 20750528, ' * 4}LBL: {depth})" for depth in (5, 25, 50)]
    assert len(set(map(quoted, ends))) == 3
    middles = [f"{'a' * 50}{k}{'z' * 50}" for k in range(3)]
    assert len(set(listed(middles).split(", "))) == 3


@pytest.mark.parametrize("day", ["2024-02-29", "2023-02-29", "1969-12-31", "0999-01-01"])
@pytest.mark.parametrize("zone", ["", "Z", "-05:30", "+05:99", "+25:00"])
def test_a_lone_time_is_read_as_in_a_batch(day, zone):
    clocks = ["T23:59:59", " 24:00:00", "T23:59:60", "T25:00:00", "T23:59:59.999999", "T00:00:00.1"]
    cells = [day, *(day + each + zone for each in clocks)]
    alone = [times.convert([cell], None)[0] for cell in cells]
    np.testing.assert_array_equal(alone, times.convert(cells, None))

import pytest
from click.testing import CliRunner

from streamsvm import Monitor
from streamsvm.cli import main


def assert_refused(result, words):
    assert result.exit_code == 2
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    assert words in result.stderr


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("forecast absent.csv --target y", "'absent.csv' does not exist"),
        ("monitor absent.csv", "'absent.csv' does not exist"),
        ("monitor .", "is a directory"),
        ("forecast plant.csv", "--target"),
        ("forecast plant.csv --target z", "No column 'z'; the columns are 'when', 'a', 'b', 'y'"),
        ("forecast plant.csv --target 5", "No column '5'"),
        ("forecast plant.csv --target when", "'when' holds no numbers"),
        ("forecast plant.csv --target y --ignore a,b --lags 0", "--lags"),
        ("tune plant.csv --target y --ignore when --lags 400", "fewer lags"),
        ("forecast plant.csv --target y --lags some", "--lags"),
        ("forecast plant.csv --target y --window 1", "--window"),
        ("forecast plant.csv --target y --window 14d", "with --time"),
        ("forecast plant.csv --target y --time a --ignore when --window 3x", "not a duration"),
        ("forecast plant.csv --target y --coverage 90", "--coverage"),
        ("forecast plant.csv --target y --time when", "Line 2, column 'when': 'day 0'"),
        ("forecast plant.csv --target y --ignore when --steps 3", "--known none"),
        ("forecast plant.csv --labels plant.csv", "--time"),
        ("forecast plant.csv --target y --label-delay 1h", "needs --labels"),
        (
            "forecast plant.csv --target y --features a --out x --report x",
            "x is also given for --out",
        ),
        ("forecast plant.csv --target y --features a --report absent/x", "Cannot write"),
        ("monitor plant.csv --ignore z", "No column 'z'"),
        ("monitor plant.csv --features when", "'when' holds no numbers"),
        ("monitor plant.csv --ignore a,b --ignore y", "No column with numbers"),
        ("monitor plant.csv --window 1", "--window"),
        ("monitor plant.csv --window 14d", "with --time"),
        ("monitor plant.csv --features a --warmup 5", "warmup"),
        ("monitor plant.csv --policy never", "--policy"),
        ("monitor plant.csv --false-alarm-rate nan", "--false-alarm-rate"),
        ("monitor plant.csv --truth when", "'when' holds no numbers"),
        ("monitor plant.csv --features a --events x --out x", "x is also given for --out"),
        ("monitor plant.csv --features a --events plant.csv", "input file"),
        ("monitor plant.csv --features a --out absent/out.csv", "Cannot write absent/out.csv"),
        ("predict plant.csv", "No such command"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(command, words, run, plant_csv, monkeypatch):
    monkeypatch.chdir(plant_csv.parent)
    assert_refused(run(*command.split()), words)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no data"),
        (b"a,b\n", "no data"),
    ],
)
def test_a_bad_file_is_one_line_and_status_2(content, words, run, tmp_path):
    path = tmp_path / "bad.csv"
    path.write_bytes(content)
    assert_refused(run("monitor", path), words)


def test_the_input_is_never_overwritten(run, plant_csv):
    before = plant_csv.read_bytes()
    assert_refused(run("monitor", plant_csv, "--features", "a", "--out", plant_csv), "input file")
    assert plant_csv.read_bytes() == before


@pytest.mark.parametrize("keyed", [[], ["--by", "when"]])
def test_a_fault_of_ours_is_not_blamed_on_the_input(plant_csv, monkeypatch, keyed):
    monkeypatch.setattr(Monitor, "stream", lambda *arguments: int("our fault"))
    result = CliRunner().invoke(main, ["monitor", str(plant_csv), *keyed])
    assert (result.exit_code, type(result.exception)) == (1, ValueError)

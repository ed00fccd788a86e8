import re

from streamsvm.datasets.plant import FAULTS


def test_the_demo_beats_repeating_finds_every_fault_and_credits_its_data(run):
    result = run("demo")
    assert result.exit_code == 0
    assert re.search(r"CO2 \(ppm\) +2,225 .* -\d+%", result.stdout)
    assert re.search(r"sunspots +309 .* -\d+%", result.stdout)
    for fault in FAULTS:
        assert re.search(rf"{fault.description} .* {fault.sensor}", result.stdout)
    for words in ["simulated plant", "Keeling and Whorf", "National Geophysical Data Center"]:
        assert words in result.stdout

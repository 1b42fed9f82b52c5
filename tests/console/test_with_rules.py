"""Scripts against the driver's own rules."""

import re
from pathlib import Path

import pytest

from sim.console import checks
from sim.demo.home import RULE

MANUAL = (Path(__file__).parents[2] / "docs/console.md").read_text()


@pytest.mark.parametrize("events", [RULE.replace("WAIT = 1", "WAIT = 0.05")], ids=["demo"])
async def test_the_manuals_example_passes_twice_on_the_demos_rule_and_fails_without_it(building, play, monkeypatch):
    example = re.search(r"```script\n(# Start.*?)```", MANUAL, re.S)[1]
    building.rules["k.doorbell", "1"] = ["STATE k.doorbell = 1\nSTATE k.doorbell = 0"]
    for _ in range(2):
        assert (await play(example))[1].endswith("Passed: 8 of 8 expectations met\n")
    building.rules["k.doorbell", "1"] = ["PING"]  # the bell is broken
    monkeypatch.setattr(checks, "WITHIN", 0.2)
    failed, _ = await play(example.replace(" within 2s", ""))
    assert failed == [7, 8, 9, 10]


@pytest.mark.parametrize("events", ['$go = 1 : $alarm = fire\n$go = 0 : $alarm = ""'], ids=["alarm"])
async def test_a_variable_that_a_rule_has_emptied(building, play):
    failed, _ = await play("""
        set $go = 1
        expect $alarm = fire
        expect $alarm is now ""
        set $go = 0
        expect $alarm becomes "" within 0s
        expect $alarm is now ""
        expect $alarm stays "" for 0s
        expect $alarm is now != fire
        expect k.mistyped is now ""
    """)
    assert failed == [3, 8, 9]

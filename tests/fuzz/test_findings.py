"""What fuzzing found. Those with a long run would not end in the time that a test has."""

import json

import pytest

from driver.config.mqtt import MirrorSettings
from driver.site.csv_rows import SheetError
from driver.tools.history.sheets import read_sheet
from driver.tools.session.spreadsheets import as_table
from driver.tools.tool import ToolError
from driver.transports.mqtt.devices import Devices
from providers.calls import parse_arguments
from providers.errors import Failure, http_error
from providers.json_text import MAX_DEPTH
from resolvers.cameras.pattern import NamePattern
from resolvers.guard import FileGuard
from tests.fuzz.targets import attempt
from tests.support.saved_files import KINDS, furnish

LONG = 300_000


def nested(depth):
    return "[" * depth + "]" * depth


FOUND = {
    "spaces in days": ("schedule", "days|mon" + " " * LONG + "x"),
    "spaces in a condition": ("schedule", "on|a = 1" + " " * LONG + "x'"),
    "or in a condition": ("schedule", "on|a = 1" + " or" * LONG),
    "spaces in an amount": ("asked_value", "above" + " " * LONG + "x"),
    "spaces in where": ("datasource_query", "room" + " " * LONG + "x = 1"),
    "spaces in order": ("datasource_query", "kwh" + " " * LONG + "x desc"),
    "signs in a price": ("profiles_file", "p.provider = ollama\np.prices = a" + "=" * LONG),
    "spaces in a region": ("settings_file", "camera.a.url = rtsp://a\ncamera.a.region.b = 1" + " " * LONG + "x"),
    "a long key": ("settings_file", "ioserver" + ".a" * LONG + " = 1"),
    "a long parameter": ("address_secrets", "http://a/?" + "a_" * 30_000),
    "digits in an expectation": ("console_file", "expect a > " + "2" * LONG + "x"),
    "quotes in a script": ("console_file", "set a = " + '"\\' * LONG),
    "brackets in an expression": ("console_file", "expect a matches " + "(" * 5000),
    "deep text in an argument": ("tool_arguments", f'["a", {nested(5000)}]'),
    "a deep call": ("tool_call", f'{{"a": {nested(250)}}}'),
    "the deepest call": ("tool_call", f'{{"a": {nested(MAX_DEPTH - 1)}}}'),
    "an unclosed declaration": ("project_file", '<?xml version="1.0">\n<project/>'),
    "half a pair in a command": ("mqtt_message", 'z/a|{"b": 1}|"\\ud800"'),
}


@pytest.mark.parametrize("finding", FOUND)
def test_it_is_read_or_refused(finding, tmp_path):
    name, text = FOUND[finding]
    attempt(name, furnish(tmp_path), text.encode())


def test_json_that_is_too_deep_to_save_stays_text():
    deepest, deeper = (f'{{"a": {nested(depth)}}}' for depth in (MAX_DEPTH - 1, MAX_DEPTH))
    assert parse_arguments(deepest) == json.loads(deepest)
    assert parse_arguments(deeper) == deeper
    devices = Devices(MirrorSettings(name="z", topic="z"))
    assert devices.read(devices.publisher_of("z"), deeper) == {"z": deeper}


@pytest.mark.parametrize("depth", [600, 5000])
def test_a_deep_error_reply_is_sorted_by_its_status(depth):
    assert http_error(429, nested(depth)).failure == Failure.RATE_LIMIT


def test_stars_in_a_recordings_pattern_do_not_multiply():
    pattern = NamePattern("*%Y*%m*%d*%H*%M*%S*%f*.mp4")
    assert pattern.match("1" * 250 + ".tmp") is None
    assert "".join(pattern.match("a_2026-07-14 09h30m05.25.mp4.mp4").values()) == "2026071409300525"


def test_a_table_of_nearly_nothing_but_gaps_is_refused():
    with pytest.raises(SheetError, match="most rows have far fewer cells than the 1500 columns"):
        read_sheet("a," * 1500 + "\n" + "1\n" * 20_000, lambda: False)
    with pytest.raises(ToolError, match="the same keys"):
        as_table(json.dumps([{f"k{number}": 1} for number in range(3000)]), "a.csv")


def test_a_long_continued_setting_of_hsyco_is_one_value(tmp_path):
    text = "a = " + "b\\\n" * 300_000 + "c\nd = e\\\\\nf = g\\"
    values = KINDS["hsyco"].read(furnish(tmp_path), text.encode())
    assert values == {"a": "(300001 characters, not shown)", "d": "e\\\\", "f": "g"}


def test_a_file_takes_memory_for_its_size_and_not_for_its_limit(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a")
    assert FileGuard(tmp_path, tmp_path).read("a.txt", 999_999_999) == b"a"

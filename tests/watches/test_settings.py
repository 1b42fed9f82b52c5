from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from driver.check.watches import watch_findings
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.config.watches import WatchSettings
from driver.ioserver.watches.timetable import Timetable
from tests.support.site import configure

ROME = ZoneInfo("Europe/Rome")


def loaded(home, *options, prompt="Is it so at cam:a?"):
    lines = [f"prompt = {prompt}", "field.so = boolean", *(f"watch.{option}" for option in options)]
    keys = "".join(f"ioserver.aigen.task.t.{line}\n" for line in lines)
    configure(home, 7710, "ollama", "http://127.0.0.1:1", f"{keys}camera.a.url = rtsp://127.0.0.1:1/")
    return load(home)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("5 min", 300), ("1h30m", 5400), ("1.5 Hours", 5400), ("1 day 2 h", 93_600)]
)
def test_durations(text, seconds):
    assert WatchSettings(every=text).every == seconds


def test_days_and_conditions():
    watch = WatchSettings(at="19:00, 7:05", days="Fri - Mon, wednesday", on="$mode! = on holiday,K.Bell=1")
    assert (watch.at, watch.days) == ((time(7, 5), time(19)), {4, 5, 6, 0, 2})
    assert [(each.pattern.text, each.value) for each in watch.on] == [("$mode!", "on holiday"), ("k.bell", "1")]


@pytest.mark.parametrize(
    ("option", "advice"),
    [
        ("every = 5", "with its unit"),
        ("every = 5 months", "with its unit"),
        ("every = 500ms", "with its unit"),
        ("every = 0", "1s or more"),
        ("at = 24:00", "24-hour clock"),
        ("at = 7pm", "24-hour clock"),
        ("days = mon-", "mon-fri"),
        ("days = mon", "applies to watch.at"),
        ("delay = 1s", "applies to watch.on"),
        ("on = k.temp > 25", "optional value"),
        ("on = k.bell != 1", "optional value"),
        ("on = k.bell == 1", "optional value"),
        ("on = k.a k.b", "commas between"),
        ("on = k.bell = 1 # front", "a comment needs a line"),
        ("pause = $away", "and a value"),
        ("skip = always", "none, or some of"),
        ("gap = 1h", "nothing would start it"),
        ("evry = 1h", "did you mean ioserver.aigen.task.t.watch.every"),
    ],
)
def test_a_mistake_says_what_to_write(tmp_path, option, advice):
    with pytest.raises(ConfigError, match=advice):
        loaded(tmp_path, option)


def test_check_counts_the_runs(tmp_path):
    [finding] = watch_findings(loaded(tmp_path, "every = 1m"))
    assert finding.text == "watch.every runs it up to 1440 times a day, and about 24 if the scene is still"
    findings = watch_findings(loaded(tmp_path, "every = 1m", "skip = every", "cooldown = 1h", prompt="Is it so?"))
    assert [finding.verdict for finding in findings] == ["ok", "warning", "warning"]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (datetime(2026, 3, 28, tzinfo=UTC), ["28 02:30 +0100", "29 03:30 +0200", "30 02:30 +0200"]),
        (datetime(2026, 10, 24, tzinfo=UTC), ["24 02:30 +0200", "25 02:30 +0200", "26 02:30 +0100"]),
    ],
)
def test_a_time_comes_once_a_day_across_daylight_saving(start, expected):
    timetable = Timetable([time(2, 30)], range(7), ROME, start)
    instants = (start + timedelta(minutes=10 * step) for step in range(6 * 70))
    assert [f"{now.astimezone(ROME):%d %H:%M %z}" for now in instants if timetable.has_come(now)] == expected


@pytest.mark.parametrize(
    ("hours", "expected"),
    [
        ([2.5, 2.6], [True, False]),  # over both times: one run
        ([1.1, 0.5, 1.2, 2.1], [True, False, False, True]),  # back a little: not twice
        ([24 * 400 + 12], [False]),  # far ahead: nothing is made up for
        ([24 * 400 + 12, 0.5, 1.1], [False, False, True]),  # and put right again
    ],
)
def test_steps_of_the_clock(hours, expected):
    start = datetime(2026, 7, 14, 6, tzinfo=UTC)
    timetable = Timetable([time(7), time(8)], range(7), UTC, start)
    assert [timetable.has_come(start + timedelta(hours=each)) for each in hours] == expected

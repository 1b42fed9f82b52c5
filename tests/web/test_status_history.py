"""The series behind the charts."""

from contextlib import closing
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from state.dataloggers import QUARTER, DataloggerFile, Figures
from state.history.format import CHANGE, SECOND, Record, Span, files_of
from state.history.writer import Writer
from state.home import dataloggers_file
from tests.support.cameras import ROME
from tests.support.web import Refusal

HOUR = 3600
# The records cross midnight, and so two files.
START = int(datetime(2026, 7, 14, 22, tzinfo=UTC).timestamp())
LOGGERS = """
datalogger.energy.type = counter
datalogger.energy.datapoint = k.energy
datalogger.outside.type = range
datalogger.outside.datapoint = k.outside
"""


async def recorded(web, changes, spans=((0, 4 * HOUR),)):
    """`changes` has, for each name, its values by seconds after START."""
    records = [
        Record(name, round((START + time) * SECOND), CHANGE, value, None, "test")
        for name, values in changes.items()
        for time, value in values.items()
    ]
    with closing(Writer(files_of(web.site.home, 30, 1024))) as writer:
        writer.write(records, [Span((START + a) * SECOND, (START + b) * SECOND, *rest) for a, b, *rest in spans])
    return await web.start()


async def series(manager, name, start=0, stop=4 * HOUR):
    until = datetime.fromtimestamp(START + stop, UTC).isoformat()
    return await manager.get("/status/history/datapoint", name=name, seconds=stop - start, until=until)


def told(series):
    return [
        (p["start"] / 1000 - START, p["stop"] / 1000 - START, p["note"] if p["value"] is None else p["value"])
        for p in series["pieces"]
    ]


async def test_gaps_are_not_drawn_through(web):
    values = {0: "20.5", 600: "unavailable", 900: "21", 3 * HOUR: None}
    spans = (0, HOUR), (2 * HOUR, 4 * HOUR), (1000, 2000, "k.* was not connected", "k")
    manager = await recorded(web, {"k.temp": values, "z.temp": {0: "5"}}, spans)
    assert told(await series(manager, "k.temp", -HOUR)) == [
        (-HOUR, 0, "the records had not begun"),
        (0, 600, 20.5),
        (600, 900, "its value was 'unavailable'"),
        (900, 1000, 21),
        (1000, 2000, "k.* was not connected"),
        (2000, HOUR, 21),
        (HOUR, 2 * HOUR, "the driver was not running"),
        (2 * HOUR, 3 * HOUR, 21),
        (3 * HOUR, 4 * HOUR, "it had no value"),
    ]
    assert told(await series(manager, "z.temp", 500, HOUR)) == [(500, HOUR, 5)]


async def test_peaks_and_brief_states_survive(web):
    power = {time: str(100 + time % 7) for time in range(4 * HOUR)} | {5001: "9000", 9001: "-3e2", 9002: "12 cats"}
    bell, dimmer = {0: "0", 5000: "1", 5000.5: "0"}, {0: "0", 1: "1%", 2: "80%", 3: "0"}
    manager = await recorded(web, {"k.power": power, "k.bell": bell, "k.level": dimmer})
    pieces = (await series(manager, "k.power"))["pieces"]
    assert len(pieces) <= 1202 and all(a["stop"] == b["start"] for a, b in pairwise(pieces))
    lows, highs = ({piece[end] for piece in pieces} - {None} for end in ("low", "high"))
    assert (lows, highs) == ({100, -300}, {106, 9000})
    bell = await series(manager, "k.bell")
    assert (bell["kind"], told(bell)) == ("state", [(0, 5000, "0"), (5000, 5000.5, "1"), (5000.5, 4 * HOUR, "0")])
    level = await series(manager, "k.level")
    assert (level["kind"], level["pieces"][0]["high"]) == ("number", 80)


async def test_the_newest_changes_are_in_the_chart(web):
    manager = await web.start()
    for value in "3", "9", "4", "5":
        await web.line.write("$level", value)
    pieces = (await manager.get("/status/history/datapoint", name="$level"))["pieces"]
    assert pieces[-1]["value"] == 5 and any(9 in (piece["high"], piece["value"]) for piece in pieces)


async def test_a_damaged_day_is_told(web):
    manager = await recorded(web, {"k.temp": {0: "20", 3 * HOUR: "21"}})
    next((web.site.home / "state/timeline").glob("2026-07-14*")).write_bytes(b"not a database" * 500)
    chart = await series(manager, "k.temp")
    assert "2026-07-14" in chart["warnings"][0] and told(chart)[-1] == (3 * HOUR, 4 * HOUR, 21)


async def test_what_is_not_recorded_says_why(web):
    manager = await web.start("timeline.exclude = *.rssi")
    for name, reason in ("k.rssi", "timeline.exclude"), ("aigen.session.a.response", "conversations"):
        for path in "datapoint", "changes":
            with pytest.raises(Refusal, match=reason):
                await manager.get(f"/status/history/{path}", name=name)
    with pytest.raises(Refusal, match="before 1970"):
        await manager.get("/status/history/datapoint", name="k.a", until="0001-01-02T00:00:00Z")
    with pytest.raises(Refusal, match="no datalogger"):
        await manager.get("/status/history/datalogger", name="energy")


async def test_dataloggers_keep_to_the_sites_days_and_months(web):
    first, last = (int(datetime(2025, 10, day, tzinfo=ROME).timestamp()) for day in (25, 28))
    quarters = {("energy", time): Figures(QUARTER, growth=0.25) for time in range(first, last, QUARTER)}
    quarters["outside", first] = Figures(QUARTER, area=10 * QUARTER, low=-4, high=30)
    with closing(DataloggerFile(dataloggers_file(web.site.home))) as file:
        file.add(quarters, {})
    manager = await web.start(LOGGERS)

    async def pieces(name, days, until="2025-10-30T00:00:00+01:00"):
        return (await manager.get("/status/history/datalogger", name=name, seconds=days * 86_400, until=until))[
            "pieces"
        ]

    assert [piece["value"] for piece in await pieces("energy", 7)] == [None, 24, 25, 24, None]
    assert [piece["value"] for piece in await pieces("energy", 2, "2025-10-27T00:00:00+01:00")] == [1] * 48
    _, october = await pieces("energy", 365)
    assert (october["value"], october["note"]) == (73, "partly recorded")
    assert october["start"] / 1000 == datetime(2025, 10, 1, tzinfo=ROME).timestamp()
    _, hour, _ = await pieces("outside", 7)
    assert (hour["low"], hour["value"], hour["high"]) == (-4, 10, 30)

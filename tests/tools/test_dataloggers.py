import sqlite3
from datetime import UTC, datetime, timedelta

import pytest

from datapoints.table import Source
from driver.config.history import DataloggerSettings
from driver.site.history.loggers import Logger, Quarters
from state.dataloggers import DataloggerFile, Figures
from tests.support.tools import use

SETTINGS = """
datalogger.energy.type = Counter
datalogger.energy.datapoint = k.meter
datalogger.energy.unit = kWh
datalogger.energy.description = Electricity used
datalogger.outside.type = range
datalogger.outside.datapoint = k.temp
"""
MORNING = datetime(2027, 3, 10, 7, 1, tzinfo=UTC)


def report(site, source=None, **values):
    site.table.report({f"k.{name}": str(value) for name, value in values.items()}, source or Source("HSYCO"))


@pytest.mark.parametrize(
    ("readings", "total"),
    [
        ("100 101 103.5", 3.5),
        ("100 105 0 2 5", 10),  # a reset
        ("100 105 2 5", 10),  # and one that was not seen at 0
        ("18250 18251 0 18251 18252", 2),  # a glitch
        ("18250 0 0 18253", 3),
        ("18250 18251 1200 1201", 2),  # another meter
        ("100 100.5 100.4 100.5 100.6", 0.6),  # jitter
        ("100 unavailable nan 102", 2),
        ("-5 -3", 2),
    ],
)
def test_a_counter_counts_only_growth(readings, total):
    settings = DataloggerSettings.model_validate({"name": "energy", "type": "counter", "datapoint": "k.meter"})
    logger = Logger(settings, quarters := Quarters(Figures))
    for minute, reading in enumerate(readings.split()):
        logger.read(minute * 60, reading)
    assert sum(figures.growth for figures in quarters.values()) == pytest.approx(total)


async def test_growth_while_the_driver_was_down_is_counted_and_marked(site, virtual_time):
    virtual_time.set(MORNING)
    await site.start(SETTINGS)
    report(site, meter=100)
    report(site, meter=101)
    await site.stop()
    await virtual_time.advance(4 * 3600)
    client = await site.restart()
    report(site, meter=109)
    text = await use(site, client, "datalogger_query", name="electricity", since="today")
    assert text.startswith("energy: 9 kWh in total from 2027-03-10 00:00:00+01:00")
    assert "8 kWh grew while the meter was not being read" in text
    assert "2027-03-10 10:00+01:00 | 2 kWh (estimated)" in text


async def test_a_range_is_weighted_by_time_and_skips_stale_hours(site, virtual_time):
    virtual_time.set(MORNING)
    client = await site.start(SETTINGS + "timeline.days = 0")
    report(site, source := Source("HSYCO"), temp=10)
    await virtual_time.advance(3 * 3600)
    report(site, source, temp=30)
    await virtual_time.advance(3600)
    site.table.lose(source)
    await virtual_time.advance(10 * 3600)
    text = await use(site, client, "datalogger_query", name="outside", by="Daily")
    assert text.startswith("outside: lowest 10 (2027-03-10), highest 30 (2027-03-10), average 15 from")
    assert "k.temp was not being read for at least 9 h" in text


@pytest.mark.parametrize(
    ("zone", "by", "rows"),
    [
        ("Europe/Rome", "hour", ["02:00+01:00 | 2 kWh", "02:00+02:00 | 2 kWh", "01:00+02:00 | 2 kWh"]),
        ("Asia/Kolkata", "hour", ["07:00+05:30 | 1 kWh", "06:00+05:30 | 2 kWh", "05:00+05:30 | 2 kWh"]),
        ("Atlantic/Azores", "day", ["2027-10-31 | 4 kWh", "2027-10-30 | 2 kWh"]),
        ("UTC", "month", ["2027-10 | 6 kWh"]),
    ],
)
async def test_steps_are_in_site_time_through_the_clock_change(site, virtual_time, zone, by, rows):
    virtual_time.set(datetime(2027, 10, 30, 22, 40, tzinfo=UTC))
    client = await site.start(f"{SETTINGS}timezone = {zone}")
    for reading in range(7):
        await virtual_time.advance(1800 * bool(reading))
        report(site, meter=reading)
    text = await use(site, client, "datalogger_query", name="energy", by=by)
    shown = text.partition("amount\n")[2].splitlines()
    assert [line[-len(row) :] for line, row in zip(shown, rows, strict=False)] == rows


async def test_a_clock_step_is_not_taken_for_time_that_passed(site, virtual_time):
    virtual_time.set(MORNING)
    client = await site.start(SETTINGS)
    report(site, temp=10)
    virtual_time.set(MORNING + timedelta(days=4000))
    text = await use(site, client, "datalogger_query", name="outside", since="2027-01-01")
    assert len(text.partition("average\n")[2].splitlines()) == 2


async def test_figures_wait_out_a_full_disk(site, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    client = await site.start(SETTINGS)
    report(site, meter=1)
    await use(site, client, "datalogger_get")
    with monkeypatch.context() as patch:
        patch.setattr(DataloggerFile, "add", full)
        report(site, meter=3)
        assert "cannot be saved: database or disk is full" in await use(site, client, "datalogger_query", name="energy")
    assert (await use(site, client, "datalogger_query", name="energy")).startswith("energy: 2 kWh")


async def test_a_damaged_file_is_set_aside(site):
    (site.home / "state").mkdir()
    (site.home / "state/dataloggers.sqlite").write_text("rubbish" * 1000)
    client = await site.start(SETTINGS)
    report(site, temp=4)
    assert "lowest 4" in await use(site, client, "datalogger_query", name="outside")
    assert len(list(site.home.glob("state/*.damaged"))) == 1


async def test_what_is_missing_is_said(site):
    assert "HSYCO's own dataloggers are not exposed" in await use(site, await site.start(), "datalogger_get")
    client = await site.start(SETTINGS)
    assert "energy | counter | k.meter | kWh | no data yet | Electricity" in await use(site, client, "datalogger_get")
    assert "k.meter has given no number yet" in await use(site, client, "datalogger_query", name="energy")
    assert "one of: energy (Electricity used), outside" in await use(site, client, "datalogger_query", name="gas")

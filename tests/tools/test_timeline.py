import errno
import signal
import sqlite3
import stat
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from datapoints.table import Source
from driver.site.history import timeline
from sim.building import Building
from sim.building.backfill import DATALOGGERS, backfill
from sim.building.devices import ENERGY, FRONT_DOOR, OUTSIDE
from state.history.format import files_of
from state.history.reader import Reader
from state.history.writer import Writer
from tests.support.site import KEY
from tests.support.tools import use

CATALOG = """name,label,room,kind,unit,states
k.contact.1,Front door,Hall,contact,,1=open / 0=closed
k.dimmer.1,Hall light,Hall,dimmer,,
k.temp.outside,Outside temperature,Outside,temperature,°C,
"""
MORNING = datetime(2027, 3, 10, 7, tzinfo=UTC)


class House:
    """Reports to the table as HSYCO's mirror does."""

    def __init__(self, site, time):
        self.site, self.time = site, time

    async def start(self, settings="", **found):
        self.site.configure(settings)
        (self.site.home / "config/catalog.csv").write_text(CATALOG)
        self.client = await self.site.restart()
        self.connect(**found)

    def connect(self, **found):
        self.source = Source("HSYCO")
        self.report(snapshot=True, **found)

    def report(self, snapshot=False, events=(), **values):
        values = {"k." + name.replace("_", "."): value for name, value in values.items()}
        self.site.table.report(values, self.source, snapshot=snapshot, events=events)

    async def after(self, minutes, **values):
        await self.time.advance(minutes * 60)
        self.report(**values)

    async def ask(self, tool="io", **arguments):
        return await use(self.site, self.client, f"timeline_{tool}", **arguments)

    def files(self):
        return sorted((self.site.home / "state/timeline").iterdir())


@pytest.fixture
def house(site, virtual_time):
    virtual_time.set(MORNING)
    return House(site, virtual_time)


async def test_a_door_is_summed_up_before_its_rows(house):
    await house.start(contact_1="0")
    for minutes, value in (60, "1"), (120, "0"), (600, "1"), (60, "0"):
        await house.after(minutes, contact_1=value)
    lines = (await house.ask(pattern="front door")).splitlines()
    assert lines[1].startswith("Became open 2 times, last at 2027-03-10 21:00:")
    assert "was open for 3 h in all" in lines[1]
    assert "4 changes in all." in lines
    assert any(line.startswith("The records begin at 2027-03-10 08:00") for line in lines)
    rows = [line.split(" | ")[2] for line in lines[-5:]]
    assert rows[:2] == ["closed (0), was open (1)", "open (1), was closed (0)"]
    assert rows[4].startswith("already closed (0) on connecting")


@pytest.mark.parametrize(("value", "count"), [("open", 1), ("Opened", 1), (1, 1), ("1.0", 1), ("closed", 2), ("x", 0)])
async def test_a_value_is_understood_as_models_write_it(house, value, count):
    await house.start(contact_1="1")
    for each in "010":
        house.report(contact_1=each)
    assert f"Front door (k.contact.1): {count} change" in await house.ask(pattern="front door", value=value)


async def test_a_dimmer_that_is_turned_up_does_not_come_on_again(house):
    await house.start(dimmer_1="0")
    for value in "40%", "80%", "0":
        await house.after(60, dimmer_1=value)
    assert "Became on once, last at 2027-03-10 09:00" in await house.ask(pattern="hall light")


async def test_the_average_is_weighted_by_time_and_starts_from_the_earlier_value(house):
    await house.start(temp_outside="-20")
    await house.after(30, temp_outside="10")
    await house.after(30 + 9 * 60, temp_outside="unavailable")
    await house.after(60, temp_outside="0")
    await house.after(60)
    text = await house.ask(pattern="outside temperature", since="09:00")
    assert "Lowest 0 °C at 2027-03-10 19:00" in text
    assert "Highest 10 °C at 2027-03-10 09:00:00+01:00. Average 9 °C." in text


async def test_a_quiet_period_tells_the_last_changes_before_it(house):
    await house.start(contact_1="0")
    await house.after(60, contact_1="1")
    await house.after(1, contact_1="0")
    await house.after(3 * 24 * 60)
    text = await house.ask(pattern="front door")
    assert "was closed for 1 d in all" in text
    assert "Last before this period: 2027-03-10 09:00" in text
    assert "Gap" not in text


async def test_a_restart_is_a_gap_and_no_change(house):
    many = {f"n_{number}": "0" for number in range(2000)}
    await house.start(contact_1="0", dimmer_1="0", **many)
    await house.after(60, contact_1="1")
    await house.site.stop()
    await house.time.advance(7200)
    await house.start(contact_1="1", dimmer_1="50%", **many)
    await house.after(60)
    door = await house.ask(pattern="front door")
    assert "Became open once, last at 2027-03-10 09:00" in door
    assert "was open for 1 h in all" in door
    assert "Gap of 2 h from 2027-03-10 09:00" in door
    light = await house.ask(pattern="hall light")
    assert "0 changes in all" in light
    assert "already on (50%) on connecting" in light
    await house.site.stop()
    [file] = house.files()
    assert sqlite3.connect(file).execute("SELECT count(*) FROM records").fetchone()[0] < 2020
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


async def test_late_first_reports_count_only_if_they_differ_or_are_events(house):
    await house.start(contact_1="0", dimmer_1="0", button="single")
    await house.start()
    await house.after(60, contact_1="1", dimmer_1="0", new="1")
    house.report(button="single", events=["k.button"])
    text = await house.ask("all")
    assert [line.split(" | ")[1] for line in text.splitlines()[-2:]] == ["k.button", "Front door (k.contact.1)"]
    assert text.startswith("All datapoints: 2 changes and 0 commands")


async def test_a_lost_source_is_a_gap(house):
    await house.start(contact_1="1")
    await house.after(60)
    house.site.table.lose(house.source)
    await house.time.advance(3 * 3600)
    assert "k.contact.1 has been stale since 2027-03-10 09:00" in await house.ask(pattern="front door")
    house.connect(contact_1="1")
    await house.ask("stats")
    await house.after(60)
    text = await house.ask(pattern="front door")
    assert "was open for 2 h in all" in text
    assert "Gap of 3 h from 2027-03-10 09:00" in text
    assert "k.* was not connected" in text


async def test_commands_tell_who_and_what_was_refused(house):
    await house.start()
    host = await house.site.client()
    await host.request("HOST k.*")
    await host.request("STATE k.dimmer.1 = 0")
    for answer in "DONE 1", "FAIL 2 jammed":
        house.client.send("IO k.dimmer.1 = 1")
        await host.line()
        host.send(answer)
        await house.client.reply()
    lines = (await house.ask("command", pattern="hall light")).splitlines()
    assert lines[0].startswith("Hall light (k.dimmer.1): 2 commands (1 refused)")
    assert "refused (invalid: " in lines[-2]
    assert "jammed" in lines[-2]
    assert " | command on (1) | line client 127.0.0.1" in lines[-1]
    assert "Last command, at " in await house.ask(pattern="hall light")


async def test_variables_are_apart_and_a_saved_one_does_not_change_at_a_restart(house):
    await house.start(contact_1="0")
    house.report(contact_1="1")
    await house.client.write("$mode!", "away")
    await house.start()
    assert (await house.ask("var")).startswith("All variables: 1 change ")
    assert "Became away once" in await house.ask("var", pattern="Mode")
    assert "Recorded: $mode!" in await house.ask("var", pattern="other")
    assert "$mode" not in await house.ask()
    assert "1 variable change, 1 command" in await house.ask("stats")


async def test_a_datapoint_that_has_gone_keeps_its_past(house):
    await house.start(old_1="0", other="0")
    house.report(old_1="1")
    house.site.table.remove(["k.old.1"], "HSYCO")
    assert "1 change in all" in await house.ask(pattern="k.old.*")
    assert (await house.ask(pattern="k.never.1")).startswith("Error: nothing matches")


async def test_what_is_private_or_excluded_never_reaches_the_disk(house):
    await house.start("timeline.exclude = k.noisy.*", noisy_1="marker-noisy", long="0")
    await house.client.ask("marker-prompt")
    await house.client.request("IO aigne.session.s.send = marker-mistyped")
    await house.client.write("ui.home.label.text", "marker-ui")
    house.report(long="x" * 490 + KEY + "y" * 9000 + "marker-end")
    assert "timeline.exclude" in await house.ask(pattern="k.noisy.1")
    await house.site.stop()
    saved = b"".join(file.read_bytes() for file in house.files())
    assert b"xxx***yyy" in saved
    assert b"marker" not in saved


async def test_when_off_it_says_so_and_writes_nothing(house):
    await house.start("timeline.days = 0", contact_1="0")
    assert "the timeline is off" in await house.ask()
    assert not (house.site.home / "state/timeline").exists()


async def test_a_full_disk_is_logged_once_and_admitted(house, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    await house.start(contact_1="0")
    await house.ask("stats")
    with monkeypatch.context() as patch:
        patch.setattr(Writer, "write", full)
        for value in "10":
            house.report(contact_1=value)
            assert "the timeline could not be written (no space left on device)" in await house.ask()
    assert "2 records lost" in await house.ask("stats")
    assert caplog.text.count("the timeline cannot be written") == 1
    await house.start()
    assert (await house.ask()).count("the timeline could not be written") == 1


async def test_an_overflow_is_logged_once_and_admitted(house, monkeypatch, caplog):
    await house.start(count="0")
    await house.ask("stats")
    monkeypatch.setattr(timeline, "MAX_WAITING", 10)
    for number in range(1, 26):
        house.report(count=str(number))
    text = await house.ask(pattern="k.count")
    assert "10 changes in all" in text
    assert "faster than they could be written" in text
    assert "15 records lost" in await house.ask("stats")
    assert caplog.text.count("the timeline is losing records") == 1


async def test_a_burst_larger_than_the_cap_keeps_its_newest_changes(house):
    await house.start("timeline.max_mb = 1", note="")
    for number in range(3000):
        house.report(note=f"{number:x<500}")
    assert "2999x" in await house.ask(pattern="k.note")
    await house.site.stop()
    assert 500_000 < sum(file.stat().st_size for file in house.files()) <= 1_000_000


@pytest.mark.parametrize("days_later", [0, 1])
async def test_a_damaged_file_is_set_aside_and_named(house, days_later, caplog):
    await house.start(contact_1="0")
    await house.site.stop()
    house.files()[0].write_bytes(b"rubbish" * 1000)
    await house.time.advance(days_later * 86_400)
    await house.start(contact_1="0")
    house.report(contact_1="1")
    for _ in range(2):
        text = await house.ask(pattern="front door", since="3d")
        assert "1 change in all" in text
        assert "Records of 2027-03-10 (UTC) are missing" in text
    assert [file.read_bytes()[:7] for file in house.files() if file.suffix == ".damaged"] == [b"rubbish"]
    assert caplog.text.count("it was moved to") == 1


async def test_a_clock_that_jumps_years_ahead_wipes_nothing(house):
    await house.start(contact_1="0")
    await house.after(60, contact_1="1")
    await house.ask("stats")
    house.time.set(MORNING + timedelta(days=4000))
    house.report(contact_1="0")
    await house.ask("stats")
    house.time.set(MORNING + timedelta(hours=2))
    assert "Became open once" in await house.ask(pattern="front door")
    assert len({file.name[:10] for file in house.files()}) == 2


@pytest.mark.parametrize("wrong", [4000, -4000])
async def test_the_value_after_a_step_of_the_clock_is_the_last(house, wrong):
    house.time.set(MORNING + timedelta(days=wrong))
    await house.start(contact_1="0")
    house.report(contact_1="1")
    house.time.set(MORNING)
    house.report(contact_1="0")
    await house.ask("stats")
    files = files_of(house.site.home, 30, 100)
    assert [part.day for part in files.parts()] == [(MORNING + timedelta(days=wrong)).date(), MORNING.date()]
    with closing(Reader(files)) as reader:
        assert reader.last_values({"k.contact.1"}) == {"k.contact.1": "0"}


async def test_a_long_query_ends_with_advice(house, monkeypatch):
    await house.start(contact_1="0")
    monkeypatch.setattr("driver.tools.history.timeline.Reader", lambda files, _: Reader(files, lambda: True))
    assert "ask for a shorter period" in await house.ask()


async def test_the_simulated_day_agrees_with_the_building(house):
    building = Building(house.time.now)
    house.site.configure(settings := "\n".join(f"{key} = {value}" for key, value in DATALOGGERS.items()))
    backfill(house.site.home, building)
    await house.start(settings)

    def values(name):
        return [float(value) for _, each, value in building.history() if each == name]

    assert f"Became open {sum(values(FRONT_DOOR)):g} times" in await house.ask(pattern="front door", since="2d")
    assert f"Lowest {min(values(OUTSIDE)):g} °C" in await house.ask(pattern=OUTSIDE, since="2d")
    text = await use(house.site, house.client, "datalogger_query", name="energy", since="2d")
    assert text.startswith(f"energy: {round(values(ENERGY)[-1] - values(ENERGY)[0], 2):g} kWh in total")


@pytest.mark.slow
async def test_a_killed_driver_keeps_what_it_had_written(site):
    site.configure()
    async with site.process() as process:
        client = await site.client()
        await client.write("$mode", "marker-away")
        await use(site, client, "timeline_stats")
        process.send_signal(signal.SIGKILL)
    assert "Became marker-away once" in await use(site, await site.restart(), "timeline_var", pattern="$mode")


async def test_an_answer_that_leaves_out_excluded_datapoints_says_so(house):
    await house.start("timeline.exclude = k.light.2", light_1="0", light_2="0")
    assert "This leaves out 1 matching datapoint" in await house.ask(pattern="lights")

"""The time of day steps under the running driver, and while it is stopped."""

import asyncio
from datetime import UTC, date, datetime, timedelta

import pytest

from sim.camera import SimCamera
from sim.provider import Answer
from state.daily import DailyFiles
from tests.support import audit
from tests.support.cameras import ROME, keys, own_file
from tests.support.chat import NO_TITLES, Chat
from tests.support.time import until
from tests.support.warped import Untouched

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

HOUR, DAY, YEAR = 3600, 86_400, 365 * 86_400
DAYS = 3
SCHEDULES = """
    rules = rules.txt
    ioserver.aigen.task.t.prompt = Is all well?
    ioserver.aigen.task.t.field.well = boolean
    ioserver.aigen.task.t.watch.at = 02:30
    ioserver.aigen.task.t.watch.cooldown = 1s
"""
RULES = """
    INIT : $daily = 0, $ticks = 0, $timer = 0, PROGRAMTIMER long = SET 1000000
    TIME = 0230 : $daily + 1
    TIME : $ticks + 1
    PROGRAMTIMER long : $timer + 1
"""


def rome(*parts):
    return datetime(*parts, tzinfo=ROME).timestamp()


def earlier_days(home):
    """As full as each store may be, so that a day too many would cost its oldest."""
    stores = {"state/logs": ".log", "state/timeline": ".sqlite", "state/audit": ".sqlite"}
    paths = []
    for folder, suffix in stores.items():
        for back in range(DAYS - 1, 0, -1):
            day = datetime.now(UTC).date() - timedelta(back)
            paths.append(DailyFiles(home / folder, suffix, DAYS, 10**9).part_for(day).path)
            paths[-1].touch()
    return paths


@pytest.mark.parametrize("warped", [Untouched], indirect=True)
async def test_a_wrong_clock_prunes_nothing_and_its_data_jams_nothing(web, warped, site, stand_in):
    with SimCamera(gop=3) as camera:
        retention = f"log.days = {DAYS}\ntimeline.days = {DAYS}\naudit.days = {DAYS}\n"
        settings = keys(url=camera.rtsp_url, record=True, timeout=30) + retention + NO_TITLES
        web.configure(settings, session_persist=True, session_timeout=600, loopguard=0)
        recordings = site.home / "state/recordings/a"
        kept = [*earlier_days(site.home), own_file(recordings, 6), own_file(recordings, 1)]
        line = await warped.start()
        manager, host = await web.manager(), await warped.client()
        chat = await Chat.new(manager)
        await chat.ask("hello")
        await line.ask("remember me", "old")
        for request in "HOST k.*", "STATE k.a = 1":
            assert await host.request(request) == "OK"
        host.close()  # the timeline notes its outage all along
        turns, timeline = 2, DailyFiles(site.home / "state/timeline", ".sqlite", DAYS, 1)

        def recorded():
            return sum(path.stat().st_size for path in recordings.rglob("*.ts"))

        async def all_is_well():
            nonlocal turns
            values, turns = await warped.line.ask("cam:a"), turns + 1
            assert (values["status"], values["warning"]) == ("idle", "")
            shown = datetime.strptime(site.prompt[-20:-1], "%Y-%m-%d %H:%M:%S").replace(tzinfo=ROME)
            assert "latest" in site.prompt and abs(shown.timestamp() - warped.now) < 120
            before = recorded()
            await until(lambda: recorded() > before)
            await until(lambda: len(audit.on_disk(site.home)) == turns)
            await until(lambda: timeline.parts()[-1].day == datetime.fromtimestamp(warped.now, UTC).date())
            assert await warped.line.get("aigen.session.old.turn") == "1"
            assert [path for path in kept if not path.exists()] == []

        right = warped.now
        for wrong in 5 * HOUR, -5 * HOUR, YEAR, 70 * YEAR, -YEAR, 60 - right:
            for instant in right + wrong, right:
                warped.set(instant)
                await all_is_well()
                assert (await Chat.open(manager, chat.id)).lines == chat.lines
        days = {part.day for part in timeline.parts()}
        assert len(days) <= DAYS + 7 and date(1970, 1, 1) in days

        kept += [own_file(recordings, 2)]
        for boot in 60, right + 20 * YEAR:
            await warped.stop()
            warped.set(boot)
            await warped.start()
            await all_is_well()
            warped.set(right + 600)
            await all_is_well()
            assert (await Chat.open(manager, chat.id)).lines == chat.lines
        await warped.stop()


@pytest.mark.parametrize("warped", [Untouched], indirect=True)
async def test_a_step_in_mid_turn_neither_ends_a_deadline_nor_puts_it_off(site, warped, stand_in):
    site.configure("", "p.timeout = 5")
    line = await warped.start()

    async def turn_across(step, *, is_answered):
        gate = asyncio.Event()
        stand_in.requests.clear()
        stand_in.respond = lambda _: Answer("Still here.", gate=gate)
        await line.write("aigen.session.s.send", "hello")
        await until(lambda: stand_in.requests)
        warped.set(warped.now + step)
        assert await line.get("aigen.session.s.status") == "thinking"
        if is_answered:
            gate.set()
        values = await line.finished("s")
        gate.set()
        return values

    for step in YEAR, -YEAR:
        assert (await turn_across(step, is_answered=True))["response"] == "Still here."
    assert "5 s" in (await turn_across(-YEAR, is_answered=False))["error"]
    assert (await turn_across(YEAR, is_answered=True))["response"] == "Still here."
    await warped.stop()


async def test_caps_pauses_timers_and_expiry_go_by_the_time_that_passes(site, warped, stand_in):
    (site.home / "rules.txt").write_text(RULES)
    site.configure("rules = rules.txt", "p.budget.requests.day = 1", session_timeout=60)
    warped.set(noon := rome(2027, 6, 10, 12))
    line = await warped.start()
    assert (await line.ask("one"))["status"] == "idle"
    for number, instant in enumerate([noon + DAY, noon + 50 * YEAR, noon, 60, noon - YEAR, noon]):
        warped.set(instant)
        await warped.skip(61)
        assert "is used up" in (await line.ask("two", f"other{number}"))["error"]
        assert 3000 < int(await line.get("aigen.session.s.expires")) < 3600
    assert (await line.get("$timer"), int(await line.get("$ticks")) < 20) == ("0", True)

    warped.set(noon + 50 * YEAR)  # and it stays so long that it is believed
    await warped.skip(DAY)
    await line.wait_for("aigen.session.s.status", "closed", None)
    assert (await line.ask("three"))["status"] == "idle"
    warped.set(noon + DAY)
    assert "is used up" in (await line.ask("four"))["error"]
    await warped.skip(26 * HOUR)
    assert (await line.ask("five"))["status"] == "idle"
    await warped.skip(1_000_000)
    await line.wait_for("$timer", "1")
    await warped.stop()


async def test_a_schedule_runs_once_a_day_whatever_the_clock_does(site, warped, stand_in):
    (site.home / "rules.txt").write_text(RULES)
    site.configure(SCHEDULES)
    stand_in.respond = lambda _: Answer('{"well": true}')
    warped.set(60)
    line = await warped.start()

    async def visit(instant):
        """Each look at the clock comes within a minute."""
        ticks = await line.get("$ticks")
        warped.set(instant - 60)
        await warped.skip(60)
        while await line.get("$ticks") == ticks:
            await asyncio.sleep(0.01)
        await line.wait_for("aigen.task.t.status", "idle")

    async def have_run(times):
        await line.wait_for("$daily", str(times))
        await line.wait_for("aigen.task.t.watch.runs", str(times))
        assert len(stand_in.requests) == times

    spring, autumn = rome(2027, 3, 28, 1, 50, 5), rome(2027, 10, 31, 1, 50, 5)
    for times, night in enumerate([spring, autumn], 1):  # 02:30 is skipped, and then comes twice
        for minutes in range(0, 180, 20):
            await visit(night + 60 * minutes)
        await have_run(times)

    morning = rome(2027, 11, 1, 2, 30, 5)
    await visit(morning - HOUR)
    await visit(morning)
    await have_run(3)
    for wrong in 12 * HOUR, morning + 60 * YEAR + 8 * HOUR, morning - 2 * HOUR:
        await visit(wrong)
        await visit(morning)
        await have_run(3)
    await visit(morning + DAY - HOUR)
    await visit(morning + DAY)
    await have_run(4)
    await warped.stop()

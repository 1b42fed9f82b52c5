import asyncio
import logging
from datetime import datetime

import pytest

from sim.provider import Answer, Fault
from sim.provider.rejection import Rejection
from sim.provider.wires.openai import OpenAIWire
from tests.support.chat import NO_TITLES, Chat
from tests.support.time import until

PAUSED = "driver.profile.p.paused"


def logged(caplog):
    names = "driver.engine.outages", "driver.engine.relay"
    return [record.getMessage() for record in caplog.records if record.name in names and record.levelno >= logging.INFO]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "has_fallback", "most"),
    [(Fault("rate_limit"), False, 24), (Fault("quota"), True, 8), (Fault("rate_limit", retry_after=1), False, 24)],
)
async def test_a_permanent_429_and_a_trigger_each_second_for_an_hour(
    site, spare, falling_back, virtual_time, caplog, fault, has_fallback, most
):
    caplog.set_level(logging.INFO)
    await site.start(profile=falling_back() if has_fallback else "", history=False, loopguard=0)
    site.stand_in.script += [fault] * 4_000

    async def send():
        site.table.command("aigen.session.s.send", "anyone there?", "test")
        while site.table.get("aigen.session.s.status") == "thinking":
            await asyncio.sleep(0.0005)
        return site.table.get("aigen.session.s.status")

    step = 30 if has_fallback else 1  # thousands of real answers would take a minute
    for _ in range(3_600 // step):
        assert await send() == ("idle" if has_fallback else "error")
        await virtual_time.advance(step)
    assert 5 < len(site.stand_in.requests) <= most
    assert len([record for record in caplog.records if record.levelno >= logging.WARNING]) == 1
    site.stand_in.script.clear()
    await virtual_time.advance(900)
    assert (await send(), site.table.get("aigen.session.s.warning"), site.table.get(PAUSED)) == ("idle", "", "0")
    assert logged(caplog)[-1] == "profile p answers again"


async def test_sends_fail_at_once_until_one_trial_ends_the_pause(site, stand_in, virtual_time, caplog):
    caplog.set_level(logging.INFO)
    client = await site.start(loopguard=0)
    stand_in.script.append(Fault("rate_limit", "marker-detail", retry_after=700))
    await client.ask("one")
    values = await client.select(f"{PAUSED}*")
    assert (values[PAUSED], values[f"{PAUSED}.reason"]) == ("1", "rate_limit")
    assert 600 < (datetime.fromisoformat(values[f"{PAUSED}.until"]) - virtual_time.now()).total_seconds() <= 700

    await virtual_time.advance(600)
    await until(lambda: stand_in.listings > 1)
    error = (await client.ask("two", "other"))["error"]
    assert all(words in error for words in ("limiting the rate", "paused; it will be tried again in"))
    assert ("marker-detail" in error, len(stand_in.requests)) == (False, 1)
    assert await client.get("aigen.connection") == "online"

    await virtual_time.advance(100)
    stand_in.script.append(Answer("Back.", gate=(gate := asyncio.Event())))
    await client.write("aigen.session.s.send", "trial")
    await until(lambda: len(stand_in.requests) == 2)
    assert (await client.ask("three", "other"))["status"] == "error"
    gate.set()
    await client.finished()
    assert (await client.ask("four", "other"))["status"] == "idle"
    assert set((await client.select(f"{PAUSED}*")).values()) == {"0", ""}
    assert len(logged(caplog)) == 2


async def test_a_trial_is_one_request_and_one_that_proves_nothing_makes_way(site, stand_in, virtual_time):
    client = await site.start(loopguard=0, history=False)
    stand_in.script += Fault("quota"), Fault("server"), Fault("invalid"), Answer(gate=asyncio.Event())
    await client.ask("one")
    await virtual_time.advance(60)
    await client.ask("not retried")
    assert (len(stand_in.requests), site.table.get(f"{PAUSED}.reason")) == (2, "server")
    await virtual_time.advance(10)
    await client.ask("at fault")
    await client.write("aigen.session.s.send", "cancelled")
    await until(lambda: len(stand_in.requests) == 4)
    await client.write("aigen.session.s.reset")
    assert (await client.ask("answered"))["status"] == "idle"


@pytest.mark.parametrize("fault", [Fault("server"), Fault("rate_limit"), Answer("slow", delay=60)])
async def test_one_failure_pauses_nobody_and_two_in_a_row_do(site, stand_in, fault):
    client = await site.start(profile="p.retries = 0\np.timeout = 0.4" if isinstance(fault, Answer) else "p.retries=0")
    stand_in.script += fault, Answer("fine"), fault, fault
    for number, paused in enumerate("0001"):
        await client.ask(str(number))
        assert site.table.get(PAUSED) == paused


@pytest.mark.parametrize(("kind", "paused"), [("auth", "0"), ("quota", "1")])
async def test_a_connection_that_comes_back_ends_a_pause_but_not_for_quota(site, stand_in, virtual_time, kind, paused):
    client = await site.start()
    stand_in.script.append(Fault(kind, retry_after=600))
    await client.ask("one")
    for change, connection in (stand_in.stop, "offline"), (stand_in.start, "online"):
        await change()
        await virtual_time.advance(15)
        await client.wait_for("aigen.connection", connection)
    assert site.table.get(PAUSED) == paused


async def test_the_manager_is_not_kept_waiting_and_an_occupant_is(web, stand_in):
    manager = await web.start(NO_TITLES)
    chat, occupants = await Chat.new(manager), await Chat.new(await web.occupant())
    stand_in.script.append(Fault("quota"))
    assert [await each.ask("hello") for each in (chat, occupants)] == ["error", "error"]
    assert len(stand_in.requests) == 1
    assert [await each.run("retry") for each in (chat, occupants)] == ["idle", "idle"]

    stand_in.script.append(Fault("quota"))
    await web.line.ask("one")
    version = (await manager.get("/settings"))["version"]
    await manager.put("/settings", version=version, profiles=[{"name": "p"}], ioservers=[{"name": "aigen"}])
    assert (await web.line.ask("two"))["status"] == "idle"


async def test_a_capped_profile_recovers_though_its_list_of_models_never_does(site, virtual_time, monkeypatch):
    def broken(*_):
        raise Rejection("server")

    client = await site.start(profile="p.budget.requests.day = 100\np.retries = 0", loopguard=0)
    monkeypatch.setattr(OpenAIWire, "listing", broken)
    site.stand_in.script += [Fault("server")] * 2
    for _ in range(2):
        await client.ask("one")
    statuses = []
    for _ in range(15):
        await virtual_time.advance(130)
        statuses.append((await client.ask("two"))["status"])
    assert (statuses, len(site.stand_in.requests)) == (["error"] * 14 + ["idle"], 3)

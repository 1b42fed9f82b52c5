"""Every way in which a provider fails, on each adapter, for sessions, a task and the Assistant at once."""

import asyncio
import random
from contextlib import suppress

import pytest

from sim.provider import Answer, Call, Fault
from tests.support.chat import NO_TITLES, Chat
from tests.support.site import WIRES, last_line
from tests.support.time import until
from tests.support.web import Refusal

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

TASK = "ioserver.aigen.task.t.prompt = Is all well?\nioserver.aigen.task.t.field.well = boolean\n"
PROFILE = "p.retries = 1\np.timeout = 120\np.tools = runtime_state"
WORDS = "one two three four five six"
FAULTS = {
    "429": Fault("rate_limit"),
    "429 with Retry-After": Fault("rate_limit", retry_after=200),
    "500": Fault("server"),
    "404": Fault("not_found"),
    "garbage": Fault("garbage"),
    "cut": Answer(WORDS, cut=True),
    "stall before the headers": Answer(WORDS, delay=10**6),
    "stall after the headers": Answer(WORDS, stall=True),
}
A_LONG_PAUSE = 1_000


class Load:
    def __init__(self, driver, web):
        self.driver, self.web, self.stand_in = driver, web, web.site.stand_in
        self.answered = {f"s{number}": [] for number in range(12)}
        self.fault, self.stalls, self._rounds = lambda: None, 0, 0
        self.stand_in.respond = self._respond

    async def start(self):
        self.line = await self.driver.start()
        self.chats = [await Chat.new(await caller()) for caller in (self.web.manager, self.web.occupant)]

    async def round(self):
        """Everyone asks at once, and nobody is left thinking. Returns the statuses."""
        self._rounds, self.stalls = self._rounds + 1, 0
        prompt = f"round {self._rounds}"
        for name in self.answered:
            await self.line.write(f"aigen.session.{name}.send", prompt)
        await self.line.write("aigen.task.t.run", prompt)
        accepted = await asyncio.gather(*(self._send(chat, prompt) for chat in self.chats))
        while (statuses := await self._statuses()).count("thinking") > self.stalls or await self._time_out(statuses):
            await asyncio.sleep(0.05)
        for name, prompts in self.answered.items():
            prompts += [prompt] * (await self.line.get(f"aigen.session.{name}.status") == "idle")
        return statuses[:-2] + [status if ok else "error" for status, ok in zip(statuses[-2:], accepted, strict=True)]

    async def recover(self):
        self.fault = lambda: None
        await self.driver.skip(A_LONG_PAUSE)
        assert (await self.line.ask("is it back?", "trial"))["error"] == ""
        assert set(await self.round()) == {"idle"}

    async def _send(self, chat, prompt):
        with suppress(Refusal):
            await chat.post("messages", text=prompt)
            return True
        return False

    async def _time_out(self, statuses):
        if "thinking" in statuses:
            self.stalls = 0
            await self.driver.skip(121)
        return "thinking" in statuses

    async def _statuses(self):
        statuses = list((await self.line.select("aigen.*.status")).values())
        for chat in self.chats:
            seen = await Chat.open(chat.caller, chat.id)
            await seen.feed.socket.close()
            statuses.append(seen.state["status"])
        return statuses

    def _respond(self, seen):
        if fault := self.fault():
            self.stalls += isinstance(fault, Answer) and not fault.cut
            return fault
        if seen.schema:
            return Answer('{"well": true}')
        is_asked = seen.messages[-1].role == "user" and "hsyco_vars_query" in seen.tools.keys() - seen.deferred
        return Answer(calls=[Call("hsyco_vars_query")]) if is_asked and seen.tools_allowed else Answer(WORDS)


@pytest.fixture(params=WIRES)
async def load(request, web, warped):
    web.configure(TASK + NO_TITLES, PROFILE, wire=request.param, loopguard=0, session_persist=True, history_maxsize=0)
    load = Load(warped, web)
    await load.start()
    assert set(await load.round()) == {"idle"}
    return load


async def test_each_outage_is_logged_once_and_a_mix_of_them_leaves_histories_whole(load, warped, stand_in):
    for name, fault in [*FAULTS.items(), ("refused", None)]:
        await warped.skip(A_LONG_PAUSE)
        start, load.fault = len(warped.log), lambda fault=fault: fault
        if not fault:
            await stand_in.stop()
        for _ in range(3):
            assert "thinking" not in (statuses := await load.round()) and statuses.count("error") == 15, name
            await warped.skip(A_LONG_PAUSE)
        await stand_in.start()
        await load.recover()
        await until(lambda start=start: " INFO " in warped.log[-1] and len(warped.log) > start)
        news = await warped.news(start)
        assert [line.split()[0] for line in news] == ["ERROR", "INFO"], (name, news)

    chance, start = random.Random(9), len(warped.log)
    statuses = []
    for _ in range(5):
        load.fault = lambda: chance.choice(list(FAULTS.values())) if chance.random() < 0.3 else None
        statuses += await load.round()
        load.fault = lambda: None
        await warped.skip(250)
        assert (await load.line.ask("is it back?", "trial"))["status"] == "idle"
    assert set(statuses) == {"idle", "error"}
    assert len(await warped.news(start)) <= 16  # of the profile, and of its model
    await load.recover()

    stand_in.requests.clear()
    for name, prompts in load.answered.items():
        await load.line.ask("last", name)
        asked = [last_line(message) for message in stand_in.requests[-1].messages if message.role == "user"]
        assert asked == [*prompts, "last"]
    assert stand_in.rejections == []
    await warped.stop()

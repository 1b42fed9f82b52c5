"""SIGKILL at seeded moments, while every store is being written. AIGEN_KILLS sets how many."""

import asyncio
import os
import random
import time
from collections import Counter
from contextlib import suppress

import aiohttp
import pytest
from inotify_simple import INotify, flags

from driver.changes import Signal
from tests.support import stores
from tests.support.audit import on_disk
from tests.support.chat import Chat
from tests.support.errands import answer_to, ask, calling, obey, prompts_of
from tests.support.running import Running

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("AIGEN_KILLS", 200))
MOMENTS = ["starting", "loading", "rewriting", "answered", "working", "working"]
CHAT_LENGTH = 10
# TypeError is aiohttp's word for a WebSocket that has closed.
CUT_OFF = EOFError, ConnectionError, aiohttp.ClientError, TypeError


class Talk:
    """A saved session that keeps so many turns. Each prompt starts with the session's ID."""

    def __init__(self, ioserver, id, kept):
        self.id, self.name, self.kept = id, f"{ioserver}.session.{id}", kept
        self.answered, self.pending, self.sent, self.written = [], None, 0, set()
        self.heard = Signal()

    async def check(self, driver):
        self.client = await driver.client()
        ioserver = self.name.partition(".")[0]
        values = await self.client.session(self.id, ioserver)
        assert values.get("status") != "thinking"
        if int(values.get("turn", 0)) == len(self.answered) + 1:  # saved, but killed before it was heard
            self.answered.append(self.pending)
        assert int(values.get("turn", 0)) == len(self.answered), "a published turn is lost"
        if self.answered:
            assert values["response"] == answer_to(self.answered[-1])
        if self.pending and (label := self.pending.split()[0]) in self.written:
            assert label in values["writes"]
        self.pending = None
        assert await self.client.get(f"${self.id}") is None, "a write was made again"
        for pattern in f"{self.name}.*", f"${self.id}":
            await self.client.request(f"SUB {pattern}")

    async def step(self):
        self.sent += 1
        label = f"{self.id}-{self.sent}"
        self.pending = calling(label, "vars_set", name=self.id, value=label) if self.sent % 3 == 0 else label
        try:
            values = await ask(self.client, self.pending, self.name)
        finally:
            self.written |= {value for name, value in self.client.heard if name == f"${self.id}"}
        assert (values["status"], values["response"]) == ("idle", answer_to(label))
        self.answered.append(self.pending)
        self.pending = None
        self.heard.fire()

    def is_in_step(self, seen):
        prompts, expected = prompts_of(seen), self.answered[-self.kept :]
        answers = [message.text for message in seen.messages if message.role == "assistant" and message.text]
        return prompts == [*expected, self.pending] and answers == list(map(answer_to, expected))


class Count:
    def __init__(self):
        self.saved = 0

    async def check(self, driver):
        self.client = await driver.client()
        found = int(await self.client.get("$count!") or 0)
        assert found in (self.saved, self.saved + 1)
        self.saved = found

    async def step(self):
        if not (reply := await self.client.request(f"IO $count! = {self.saved + 1}")):
            raise EOFError
        assert reply == "OK"
        self.saved += 1


class Chatting:
    def __init__(self, manager):
        self.manager, self.chat, self.sent = manager, None, 0

    async def check(self, _):
        if self.chat and self.kept:
            self.chat = await Chat.open(self.manager, self.chat.id)
            assert self.chat.state["status"] in ("idle", "error")
            assert self.said()[: len(self.kept)] == self.kept
        else:
            self.chat = None

    def said(self):
        return [line for line in self.chat.lines if line.startswith(("user:", "answer:"))]

    async def step(self):
        if not self.chat or len(self.kept) > 2 * CHAT_LENGTH:
            self.chat, self.kept = await Chat.new(self.manager), []
        self.sent += 1
        label = f"chat-{self.sent}"
        prompt = calling(label, "vars_set", name="chat", value=label) if self.sent % 2 else label
        before = self.said()
        await self.chat.start(prompt)
        self.kept = [*before, f"user: {prompt}"]
        assert await self.chat.ended() == "idle"
        self.kept = self.said()
        assert self.kept == [*before, f"user: {prompt}", f"answer: {answer_to(label)}"]


class Editing:
    def __init__(self, work, home):
        self.work, self.home, self.titles = work, home, ["House"]
        self.saved = 0

    async def check(self, _):
        assert self.work.saved(self.home) in self.titles[self.saved :]
        assert await self.work.open() in self.titles

    async def step(self):
        self.titles.append(f"t{len(self.titles)}")
        await self.work.retitle(self.titles[-1])
        if len(self.titles) % 3 == 0:
            await self.work.save()
            self.saved = len(self.titles) - 1


async def keep_going(actor):
    with suppress(*CUT_OFF):
        while True:
            await actor.step()


async def touched(folder, event, suffix):
    """Returns as soon as that happens to a file in the folder."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    with INotify() as watch:
        watch.add_watch(folder, event)
        loop.add_reader(watch, ready.set)
        try:
            while not any(each.name.endswith(suffix) for each in watch.read(0)):
                ready.clear()
                await ready.wait()
        finally:
            loop.remove_reader(watch)


@pytest.mark.timeout(120 + 20 * KILLS)
async def test_no_kill_loses_what_was_acknowledged(web, site, stand_in, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or compiling would take most of the time
    long = "ioserver.long.profile = p\nioserver.long.session.persist = true\nioserver.long.history.maxsize = 60"
    stores.configure(
        web, f"{long}\naudit.text = session", "p.tools = runtime_state, runtime_control", history_maxsize=4
    )
    talks = {id: Talk("aigen", id, 2) for id in "abc"} | {"d": Talk("long", "d", 30)}
    requests, out_of_step, chance, driver = Counter(), [], random.Random(9), Running(site)

    def respond(seen):
        prompt = prompts_of(seen)[-1]
        requests[prompt, seen.messages[-1].role] += 1
        if (talk := talks.get(prompt.partition("-")[0])) and not talk.is_in_step(seen):
            out_of_step.append(prompts_of(seen))
        return obey(seen)

    async def restart():
        client = await driver.start()
        for actor in actors:
            await actor.check(driver)
        assert int(await client.get("driver.budget.p.requests.month.used")) >= requests.total()
        assert not stores.set_aside(site.home) and not driver.lines(" ERROR ")
        assert len(list(site.home.rglob("*.tmp"))) <= 8  # one for each file that is replaced whole

    async def kill_at_work(moment):
        async with asyncio.TaskGroup() as working:
            for actor in actors:
                working.create_task(keep_going(actor))
            await asyncio.sleep(chance.uniform(0, 0.4))
            if moment == "rewriting":
                await touched(site.sessions, flags.CREATE, ".tmp")
            elif moment == "answered":
                await chance.choice([*talks.values()]).heard.next().wait()
            await driver.kill()

    stand_in.respond, began = respond, time.monotonic()
    async with driver:
        await driver.start()
        start_seconds, manager = time.monotonic() - began, await web.manager()
        editing = [Editing(work(manager), site.home) for work in (stores.ProjectWork, stores.CodeWork)]
        actors = [*talks.values(), Count(), Chatting(manager), *editing]
        await driver.stop()
        for moment in (MOMENTS[n % len(MOMENTS)] for n in chance.sample(range(KILLS), KILLS)):
            if moment == "starting":
                await driver.launch()
                await asyncio.sleep(chance.uniform(0, start_seconds))
            elif moment == "loading":
                await driver.launch()
                await touched(site.sessions, flags.OPEN, "")
                await asyncio.sleep(chance.uniform(0, 0.01))
            else:
                await restart()
                await kill_at_work(moment)
            await driver.kill()
            assert not out_of_step and not driver.lines("Traceback")
        await restart()
        for actor in actors:
            await actor.step()
        await driver.stop()

    assert not out_of_step and max(requests.values()) == 1
    stores.assert_sound(site.home)
    for talk in talks.values():
        audited = repr(on_disk(site.home, datapoint=f"${talk.id}"))
        assert talk.written and all(f"'{label}'" in audited for label in talk.written)
    print(f"\n{KILLS} kills, {sum(len(talk.answered) for talk in talks.values())} answers, none lost")

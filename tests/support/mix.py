"""The soak's work. Each kind checks its own outcome, so that a driver which only refuses does not pass."""

import asyncio
from itertools import count

from tests.support.chat import Chat
from tests.support.client import Client
from tests.support.errands import FAIL, STALL, answer_to, ask, calling
from tests.support.site import PASSWORD

WORKERS = 10
METRICS_TOKEN = "marker-metrics-token-0123456789"


class Worker:
    def __init__(self, number, chance, driver, broker, manager, mcp):
        self.turns, self._number, self._chance = 0, number, chance
        self._driver, self._broker, self._manager, self._mcp = driver, broker, manager, mcp
        self._labels, self._client, self._session = (f"w{number}-{n}" for n in count()), None, None
        self._weights = {
            self.plain: 700,
            self.tool: 60,
            self.file: 30,
            self.frame: 10,
            self.failure: 10,
            self.cancel: 15,
            self.forget: 20,
            self.move_on: 60,
            self.reconnect: 10,
            self.rule: 40,
            self.variable: 100,
            self.over_mqtt: 2,
            self.assistant: 3,
        }
        if number == 0:  # these have one state, which two would upset
            self._weights |= {self.task: 300, self.over_mcp: 60}

    async def work_until(self, turns):
        if not self._client:
            await self.reconnect()
        while self.turns < turns:
            [work] = self._chance.choices(list(self._weights), self._weights.values())
            async with asyncio.timeout(120):
                await work(next(self._labels))

    async def plain(self, prompt):
        values = await ask(self._client, prompt, self._session)
        assert (values["status"], values.get("response")) == ("idle", answer_to(prompt)), values
        assert not values.get("warning")
        self.turns += 1
        return values

    async def tool(self, label):
        assert label in (await self.plain(calling(label, "vars_set", name=f"w{self._number}", value=label)))["writes"]

    async def file(self, label):
        await self.plain(f"{label} {self._chance.choice(['file:note.txt', 'file:plan.png'])}")

    async def frame(self, label):
        values = await ask(self._client, f"{label} cam:a", self._session)
        assert values["status"] == "idle" and values["picture"], values
        self.turns += 1

    async def failure(self, label):
        assert (await ask(self._client, f"{label} {FAIL}", self._session))["status"] == "error"
        self.turns += 1

    async def cancel(self, label):
        await self._client.write(f"{self._session}.send", f"{label} {STALL}")
        await asyncio.sleep(self._chance.uniform(0, 0.03))
        await self._command("reset")
        self.turns += 1

    async def forget(self, _):
        await self._command(self._chance.choice(["reset", "history.clear"]))

    async def move_on(self, label):
        """To a session with a fresh ID."""
        if self._session:
            await self._command("close")
            await self._client.request(f"UNSUB {self._session}.*")
        self._session = f"{'saved' if self._chance.random() < 0.1 else 'aigen'}.session.{label}"
        await self._client.request(f"SUB {self._session}.*")

    async def reconnect(self, _=None):
        if self._client:
            self._client.close()
        self._client = await Client.connect(self._driver.site.port, PASSWORD)
        await self.move_on(next(self._labels))

    async def rule(self, label):
        await self._until(f"aigen.session.ring{self._number}.response", f"$ring{self._number}", label, f"re {label}")

    async def variable(self, label):
        """It feeds the timeline, a datalogger and a JavaScript rule."""
        await self._client.write("$count!" if self._chance.random() < 0.05 else "$text", f"{self.turns}".zfill(400))

    async def task(self, label):
        await self._until("aigen.task.t.result", "aigen.task.t.run", label, f'"id": "{label}", "status": "ok"')

    async def over_mqtt(self, label):
        topic = f"hsyco/aigen/session/{label}"
        async with self._broker.visiting(f"{topic}/response") as dashboard:
            dashboard.publish(f"{topic}/send/set", label)
            await dashboard.wait_for(f"{topic}/response", answer_to(label))
        await self._client.write(f"aigen.session.{label}.close")
        self.turns += 1

    async def assistant(self, label):
        chat = await Chat.new(self._manager)
        await chat.upload("upload.txt")
        for prompt in label, calling(label, "vars_query"):
            assert await chat.ask(prompt) == "idle"
            self.turns += 1
        await chat.feed.socket.close()
        await self._manager.delete(chat.path)

    async def over_mcp(self, _, client=None):
        client = await (client or self._chance.choice(self._mcp)).open()
        assert not (text := await client.call("vars_query")).startswith("Error"), text
        await client.close()
        client.headers.pop("Mcp-Session-Id", None)

    async def _command(self, action):
        await self._client.write(f"{self._session}.{action}")
        await self._client.request("PING")

    async def _until(self, outcome, command, value, expected):
        client = self._client
        await client.request(f"SUB {outcome}")
        client.heard.clear()
        await client.write(command, value)
        while not any(name == outcome and expected in text for name, text in client.heard):
            assert await client.line()
        await client.request(f"UNSUB {outcome}")
        self.turns += 1

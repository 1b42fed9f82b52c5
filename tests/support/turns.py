"""The engine alone, on the stand-in provider and a toolbox of the tests' own."""

import asyncio
import base64
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime

from driver.app.parts import open_parts
from driver.clock import system_clock
from driver.config.load import load
from driver.engine.provider import Provider
from driver.engine.turn import Question, TurnOptions
from providers.messages import Media, ToolResult
from providers.toolset import ToolSpec
from sim.provider import Answer, Call, Model
from tests.support import media

NOW = datetime(2026, 7, 14, tzinfo=UTC)
FRAME = media.picture()


def spec(name, *traits, **more):
    properties = {"light": {"type": "integer"}, "size": {"type": "integer"}}
    return ToolSpec(name, f"Does {name}.", {"type": "object", "properties": properties}, *traits, **more)


def use(tool, **arguments):
    return Answer(calls=[Call(tool, arguments)], thinking="a tool")


def results(seen):
    return [message.text for message in seen.messages if message.role == "tool"]


class House:
    """`size` pads any result; `hang` never returns."""

    def __init__(self):
        self.log = []
        self.specs = [
            spec("status"),
            spec("switch", "control", True, "Changes things.", writes=True),
            *(spec(name, "state", True, "Reads things.") for name in ("read", "look", "hang", "crash")),
        ]

    def within(self, profile):
        return self

    async def call(self, call):
        if isinstance(call.arguments, str) or call.name not in [spec.name for spec in self.specs]:
            return ToolResult(call, "Error: bad call", failed=True)
        self.log.append(f"start {call.arguments.get('light', call.name)}")
        await (asyncio.Event().wait() if call.name == "hang" else asyncio.sleep(0))
        if call.name == "crash":
            raise RuntimeError("a bug")
        self.log.append(f"end {call.arguments.get('light', call.name)}")
        images = [Media("image", "door.png", "image/png", base64.b64encode(FRAME).decode())] * (call.name == "look")
        return ToolResult(call, f"{call.name} done" + "." * call.arguments.get("size", 0), images)


class Turns:
    """Calling it scripts the provider's replies and runs a turn. `wise` and `wiser` are models that think."""

    def __init__(self, site, wire, engine, stack):
        self.wire, self.house = wire, House()
        self._site, self._engine, self._stack = site, engine, stack

    def configure(self, profile="", wire=None):
        self._site.configure(
            profile=f"p.base_model = wise\np.advanced_model = wiser\n{profile}", wire=wire or self.wire
        )
        self._profile, self._provider = load(self._site.home).profiles["p"], None

    def __call__(self, *script, text="lights on", history=(), on_text=None, outcome=None, **options):
        self._site.stand_in.script += script
        question = Question("test", text, NOW, history=history, on_text=on_text)
        if not self._provider:
            self._provider = Provider(self._profile)
            self._stack.push_async_callback(self._provider.close)
        return self._engine.run(self._provider, TurnOptions(**({"toolbox": self.house} | options)), question, outcome)


@asynccontextmanager
async def turns(site, wire):
    site.stand_in.models += Model("wise", thinking=True), Model("wiser", thinking=True)
    site.configure(wire=wire)
    async with AsyncExitStack() as stack:
        parts = await open_parts(load(site.home), system_clock, list, stack)
        run = Turns(site, wire, parts.engine, stack)
        run.configure()
        yield run

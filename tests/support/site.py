"""A home with a configuration, and the driver on it: in this process or in its own."""

from contextlib import AsyncExitStack
from textwrap import dedent

from driver.app import running
from driver.clock import system_clock
from driver.config.load import load
from sim.process import driver_process, free_port
from tests.support.client import Client
from tests.support.processes import off_the_loop

WIRES = ("anthropic", "openai", "openai_compatible", "gemini", "ollama")
KEY = "sk-marker/key+" + "0123456789" * 10
PASSWORD = "marker-line-password"


def write_config(home, settings, profiles):
    (home / "config").mkdir(parents=True, exist_ok=True)
    (home / "config/aigen.ini").write_text(dedent(settings))
    (home / "config/aigen_profiles.ini").write_text(dedent(profiles))


def configure(home, port, provider, base_url, settings="", profile="", **options):
    """One I/O server, `aigen`, on the profile `p`. In `options`, _ stands for a dot."""
    lines = ["timezone = Europe/Rome", f"line.listen = 127.0.0.1:{port}", f"line.password = {PASSWORD}"]
    lines += [
        f"ioserver.aigen.{name.replace('_', '.')} = {value}" for name, value in ({"profile": "p"} | options).items()
    ]
    profiles = [f"p.provider = {provider}", f"p.base_url = {base_url}", f"p.api_key = {KEY}", "p.ioserver = true"]
    write_config(home, "\n".join([*lines, dedent(settings)]), "\n".join([*profiles, dedent(profile)]))


class Site:
    def __init__(self, home, stand_in, clock=system_clock):
        self.home, self.stand_in, self.port = home, stand_in, free_port()
        self.sessions = home / "state/drivers/aigen/aigen/sessions"
        self._clock = clock
        self._stack = AsyncExitStack()
        home.mkdir()

    def configure(self, settings="", profile="", wire="openai_compatible", **options):
        configure(self.home, self.port, wire, self.stand_in.base_url(wire), settings, profile, **options)

    async def start(self, *arguments, **options):
        self.configure(*arguments, **options)
        return await self.restart()

    async def restart(self):
        """Returns a client that is signed in."""
        await self.stop()
        self.table = await self._stack.enter_async_context(running(load(self.home), self._clock))
        return await self.client()

    def process(self):
        """The driver in its own process, for as long as the block lasts."""
        return off_the_loop(driver_process(self.home))

    async def client(self, password=PASSWORD):
        client = await Client.connect(self.port, password)
        self._stack.callback(client.close)
        return client

    async def stop(self):
        await self._stack.aclose()

    @property
    def message(self):
        """The newest message that reached the provider."""
        return self.stand_in.requests[-1].messages[-1]

    @property
    def prompt(self):
        return last_line(self.message)

    @property
    def conversation(self):
        return [last_line(message) for message in self.stand_in.requests[-1].messages]


def last_line(message):
    """The prompt, without the time and attachments that precede it."""
    return message.text.rpartition("\n")[2]

import asyncio
import json
from textwrap import dedent

import pytest

from driver.config.values import Address
from sim.console.replica import Replica
from sim.console.script import patterns_read, read_script, run_scripts
from tests.support.site import PASSWORD


class Building:
    """A stand-in for a building and its rules: a line client that hosts k.* and reports what it is told."""

    def __init__(self, client):
        self.client = client
        self.commands = []
        self.rules = {}  # by (name, value), the lines to send next; a number is a pause, and None withholds DONE

    def report(self, values):
        self.client.send("\n".join(f"STATE {name} = {json.dumps(value)}" for name, value in values.items()))

    async def serve(self):
        while line := await self.client.line():
            if line.startswith("DO "):
                _, number, name, _, value = line.split(" ", 4)
                self.commands.append(command := (name, json.loads(value)))
                if (reactions := self.rules.get(command, ())) is None:
                    continue
                self.client.send(f"DONE {number}")
                for reaction in reactions or [f"STATE {name} = {value}"]:
                    self.client.send(reaction) if isinstance(reaction, str) else await asyncio.sleep(reaction)


@pytest.fixture
def events():
    """The driver's own rules, for a test to override."""
    return ""


@pytest.fixture
async def building(site, events):
    """Starts the driver too."""
    (site.home / "events.txt").write_text(events)
    building = Building(await site.start("rules = events.txt\n" if events else ""))
    for line in "HOST k.*", "STATE k.doorbell = 0", "STATE k.light.porch = 0", "STATE k.temp = 21.5":
        assert await building.client.request(line) == "OK"
    serving = asyncio.create_task(building.serve())
    yield building
    serving.cancel()


@pytest.fixture
def replica(site):
    return Replica(Address("127.0.0.1", site.port), PASSWORD)


@pytest.fixture
def play(site, tmp_path, capsys, monkeypatch):
    """Runs a script in this process. Returns the numbers of the lines that failed, and the output."""
    monkeypatch.chdir(tmp_path)

    async def play(text, ioservers=("aigen",)):
        (path := tmp_path / "t.txt").write_text(dedent(text).strip())
        script = read_script(path.relative_to(tmp_path), ioservers)
        replica = Replica(Address("127.0.0.1", site.port), PASSWORD, patterns_read([script], ioservers))
        async with replica.following():
            passed = await run_scripts([script], replica, ioservers)
        output = capsys.readouterr().out
        failed = [int(line.split()[3].rstrip(":")) for line in output.splitlines() if line.startswith("FAILED")]
        assert passed == (not failed)
        return failed, output

    return play

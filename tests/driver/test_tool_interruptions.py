"""A session whose turn ends in the middle of a tool. The driver is the real one, with the tests' own toolbox."""

from pathlib import Path

import pytest

from driver.tools.catalog import Catalog
from sim.provider import Answer, Call, Fault
from tests.support.running import Running
from tests.support.site import WIRES
from tests.support.time import until
from tests.support.turns import House, results, use

pytestmark = pytest.mark.parametrize("wire", WIRES)

SWITCH_AND_HANG = Answer(calls=[Call("switch"), Call("hang")])
WITH_HOUSE = f"""
import sys
sys.path.append({str(Path(__file__).parents[2])!r})
from driver.tools.catalog import Catalog
from tests.support.turns import House

class Printed(list):
    def append(self, line):
        print(line, file=sys.stderr, flush=True)

house = House()
house.log = Printed()
Catalog.toolbox = lambda *_: house
"""


@pytest.fixture
def house(monkeypatch):
    house = House()
    monkeypatch.setattr(Catalog, "toolbox", lambda *_: house)
    return house


@pytest.mark.parametrize("command", ["reset", pytest.param("close", marks=pytest.mark.slow)])
async def test_a_cancelled_tool_leaves_no_call_without_a_result(site, house, caplog, wire, command):
    client = await site.start(wire=wire, session_persist=True)
    site.stand_in.script += use("read"), Answer("Read."), SWITCH_AND_HANG
    await client.ask("read")
    await client.write("aigen.session.s.send", "switch")
    await until(lambda: "end switch" in house.log)
    await client.write(f"aigen.session.s.{command}", "1")
    assert (await client.ask("again"))["status"] == "idle"
    assert results(site.stand_in.requests[-1]) == ["read done"] * (command == "reset")
    assert (house.log.count("start switch"), site.stand_in.rejections) == (1, [])
    assert "cancelled; these tools had already run: switch, hang" in caplog.text


async def test_a_turn_that_fails_after_a_write_says_so_and_the_next_is_accepted(site, house, wire, virtual_time):
    client = await site.start(wire=wire)
    site.stand_in.script += use("switch"), Fault("quota")
    assert (await client.ask("switch"))["error"].endswith("these tools had already run: switch")
    await virtual_time.advance(60)  # the profile's pause
    assert (await client.ask("again"))["status"] == "idle"
    assert (house.log, site.stand_in.rejections) == (["start switch", "end switch"], [])


@pytest.mark.slow
async def test_after_sigkill_in_a_tool_it_is_not_run_again_and_the_session_goes_on(site, wire):
    site.configure(wire=wire, session_persist=True)
    site.stand_in.script += use("read"), Answer("Read."), SWITCH_AND_HANG
    async with Running(site, patch=WITH_HOUSE) as driver:
        client = await driver.start()
        await client.ask("read")
        await client.write("aigen.session.s.send", "switch")
        await driver.logged("end switch")
    async with Running(site, patch=WITH_HOUSE) as driver:
        client = await driver.start()
        assert "not sent again" in (await client.session())["error"]
        assert (await client.ask("again"))["status"] == "idle"
        assert not driver.lines("start switch")
    assert (len(site.stand_in.requests), results(site.stand_in.requests[-1])) == (4, ["read done"])
    assert not site.stand_in.rejections

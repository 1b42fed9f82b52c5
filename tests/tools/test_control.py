import asyncio
from functools import partial

import pytest

from driver.site.devices import Device
from driver.tools.live.dialect import as_device_takes
from driver.tools.live.finder import Point
from sim.provider import Answer, Call, Fault
from tests.support.house import house_on
from tests.support.site import WIRES
from tests.support.tools import use

LIGHTS = "p.writable = k.light.*, k.dimmer.*"


@pytest.fixture
async def house(site):
    async with house_on(site, profile=LIGHTS) as house:
        yield house


def one(name, value):
    return {"values": [{"name": name, "value": value}]}


async def test_nothing_is_writable_by_default(site):
    async with house_on(site) as house:
        for tool, arguments in (
            ("io_set", one("k.light.2", "1")),
            ("vars_set", {"name": "$mode", "value": "1"}),
            ("ui_set", {"object": "a", "attribute": "text", "value": "1"}),
        ):
            result = await house.use(tool, **arguments)
            assert (result.startswith("Error: refused"), result.endswith("p.writable")) == (True, True)
        assert (house.building.values["k.light.2"], house.hsyco.variables, house.hsyco.ui) == ("0", {}, {})


@pytest.mark.parametrize("wire", WIRES)
async def test_an_allowed_light_is_switched_once_though_the_provider_is_retried(site, wire):
    async with house_on(site, profile=LIGHTS, wire=wire) as house:
        commands, io_set = [], house.hsyco.io_set
        house.hsyco.io_set = lambda *write: (commands.append(write), io_set(*write))
        site.stand_in.script += Answer(calls=[Call("hsyco_io_set", one("k.light.2", "on"))]), Fault("server", None, 0)
        assert (await house.client.ask("Light on."))["status"] == "idle"
        assert "Kitchen worktop light (k.light.2) is now on (1)." in site.message.text
        assert commands == [("k.light.2", "1")]


async def test_one_refusal_stops_the_whole_order(house):
    values = [{"name": "k.light.2", "value": "1"}, {"name": "front door lock", "value": "unlock"}]
    assert "not allowed to change k.lock.1" in await house.use("io_set", values=values)
    assert (house.building.values["k.light.2"], house.building.values["k.lock.1"]) == ("0", "1")
    assert "p.writable does not name it" in await house.use("timeline_command", pattern="k.lock.1")


async def test_a_device_may_be_named_in_words_if_only_one_is_meant(house):
    for arguments in (
        {"name": "Porch light", "value": True},
        {"values": {"name": "k.light.porch", "value": 1}},
        {"values": '[{"name": "K.Light.8", "value": "ON"}]'},
    ):
        assert await house.use("io_set", **arguments) == "Porch light (k.light.8) is now on (1)."
    before = dict(house.building.values)
    for vague in "kitchen light", "k.light.*", "*.light.6", "k.light.9", "garage porch light", "", "k.doorbel":
        assert (await house.use("io_set", **one(vague, "1"))).startswith("Error: nothing"), vague
    assert house.building.values == before


async def test_a_device_gets_one_command_for_each_call(house):
    def both(*values):
        return [{"name": "k.light.2", "value": value} for value in values]

    assert "two values" in await house.use("io_set", values=both("1", "0"))
    await house.use("io_set", values=both("flip", "flip"))
    assert house.building.values["k.light.2"] == "1"
    assert "call hsyco_io_set" in await house.use("vars_set", name="k.light.2", value="0")


async def test_only_what_the_owner_confirms_is_reported_as_done(site, virtual_time):
    client, host = await site.start(profile="p.writable = k.*"), await site.client()
    for request in "HOST k.*", "STATE k.fan = 0", "STATE k.pump = 0":
        await host.request(request)
    values = [{"name": "k.fan", "value": "1\nDO 9 k.lock = 0"}, {"name": "k.pump", "value": "1"}]
    result = asyncio.create_task(use(site, client, "io_set", values=values))
    assert [await host.line(), await host.line()] == ['DO 1 k.fan = "1\\nDO 9 k.lock = 0"', 'DO 2 k.pump = "1"']
    await host.request("FAIL 1 no such speed\nDONE 2\nPING")
    await asyncio.sleep(0.05)
    await virtual_time.advance(3)
    fan, pump = (await result).splitlines()
    assert (fan.endswith("no such speed"), pump) == (
        True,
        "1 was sent to k.pump, which has not confirmed it. It still reads 0.",
    )
    host.close()
    await asyncio.sleep(0.05)
    assert "is not connected" in await use(site, client, "io_set", **one("k.pump", "1"))


async def test_no_pattern_reaches_a_session_an_approval_or_the_links_echo(site):
    names = "aigen.session.x.send", "aigen.session.new", "mcp.client.a.approval", "assistant.x", "ai.session.x.send"
    client, link = await site.start(profile=f"p.writable = *, {', '.join(names)}"), await site.client()
    for request in "LINK ai", "HOST *":
        await link.request(request)
    for name in names:
        assert (await use(site, client, "io_set", **one(name, "approve"))).startswith("Error: ")
    assert (await link.request("PING"), await client.get("aigen.session.x.status")) == ("OK", None)


async def test_variables_and_ui_attributes(site):
    call = partial(use, site, await site.start(profile="p.writable = $mode*, ui.home.*"))
    assert await call("vars_set", name="Mode!", value=2) == "$mode! is now 2."
    assert await call("vars_set", name="mode", value=3) == "$mode! is now 3."
    assert "give either a value" in await call("vars_set", name="$mode!")
    assert await call("vars_set", name="$mode!", delete=True) == "$mode! was deleted."
    assert await call("ui_set", project="home", object="a.1", attribute="text", value="") == "ui.home.a.1.text was set."
    assert "refused" in await call("ui_set", object="a", attribute="text", value="x")
    assert (site.table.get("$mode!"), site.table.get("ui.home.a.1.text")) == (None, "")


async def test_with_hsyco_they_are_forwarded_and_a_project_is_no_boundary(site):
    async with house_on(site, profile="p.writable = $mode, ui.home.*, ui.all.lamp.*") as house:
        assert await house.use("vars_set", name="mode", value="away") == "HSYCO took the new value of $mode."
        assert "cannot delete" in await house.use("vars_set", name="mode", delete=True)
        for target in "lamp", "alarm":
            await house.use("ui_set", project="home", object=target, attribute="text", value="x")
        assert (house.hsyco.variables, house.hsyco.ui) == ({"$mode": "away"}, {("lamp", "text"): "x"})
        await house.use("ui_set", project="home.v2", object="lamp", attribute="text", value="y")
        assert house.hsyco.ui == {("lamp", "text"): "y"}


async def test_a_project_can_have_a_dot_in_its_name_and_an_attribute_cannot(site):
    call = partial(use, site, await site.start(profile="p.writable = ui.home.v2.*"))
    await call("ui_set", project="Home.v2", object="a", attribute="text", value="x")
    assert "ui.home.v2.a.text | x" in await call("ui_query", project="Home.v2")
    assert "cannot have a dot" in await call("ui_set", project="home.v2", object="a", attribute="b.text", value="x")


@pytest.mark.parametrize(
    ("facts", "current", "asked", "sent"),
    [
        ({"kind": "light"}, "0", "On", "1"),
        ({"kind": "light"}, "ON", "0", "OFF"),
        ({"kind": "dimmer"}, "40%", "off", "0"),
        ({"kind": "dimmer"}, "0", "40%", "40%"),
        ({}, "false", "on", "true"),
        ({}, "auto", "off", "off"),
        ({"kind": "setpoint", "unit": "°C"}, "20", "21.5 °C", "21.5"),
        ({"kind": "setpoint", "unit": "°C"}, "20", "off", "off"),
        ({"states": {"1": "locked", "0": "unlocked"}}, "1", "unlock", "0"),
        ({"kind": "blind", "states": {"offdown": "closed"}}, "offup", "close", "down"),
        ({"kind": "blind"}, "OPEN", "CLOSE", "CLOSE"),
        ({"kind": "setpoint", "unit": "°C"}, "20", "21,5°c", "21.5"),
        ({"kind": "setpoint", "unit": "°C"}, "20", "21 degrees", "21"),
        ({"unit": "W"}, "20", "1,500", "1,500"),
        ({}, "text", "21,5", "21,5"),
        ({"kind": "switch", "states": {"0": "on", "1": "off"}}, "1", "true", "0"),
        ({"kind": "dimmer"}, "40%", "50", "50%"),
        ({"kind": "dimmer"}, "40%", "1", "1"),
        ({"states": {"lock": "locked", "unlock": "unlocked"}}, "LOCK", "unlocked", "UNLOCK"),
        ({"states": {"heat": "caldo"}}, "off", "Caldo", "heat"),
        ({"states": {"closed": "closed"}}, "open", "close", "close"),
        ({"kind": "tapparella", "states": {"offdown": "chiusa"}}, "offup", "close", "down"),
    ],
)
def test_a_value_is_sent_as_the_device_takes_it(facts, current, asked, sent):
    assert as_device_takes(Point(Device("k.1", **facts), current), asked) == sent

import json
from functools import partial

import pytest

from driver.tools.threads import FEW
from tests.support.house import house_on
from tests.support.site import KEY
from tests.support.tools import use


@pytest.fixture
async def house(site):
    async with house_on(site) as house:
        yield house


async def hosted(site, values, *arguments, **options):
    client, host = await site.start(*arguments, **options), await site.client()
    await host.request("HOST *")
    for name, value in values.items():
        await host.request(f"STATE {name} = {json.dumps(value)}")
    return host, partial(use, site, client)


async def test_the_first_line_answers(house):
    lights, on = "Of 11 lights, 3 are on, 8 are off.", "3 of 11 lights are on."
    for arguments, answer in (
        ({"kind": "light"}, lights),
        ({"pattern": "lights on", "room": "", "value": None}, lights),
        ({"kind": "Lights", "value": "ON"}, on),
        ({"kind": "lamp", "value": 1, "limit": "5"}, "3 of 11 lights are 1."),
        ({"pattern": "*", "room": "all", "kind": "light", "value": "not off"}, "3 of 11 lights are not off."),
        ({"pattern": "k.light.*", "value": "on"}, "2 of 8 lights are on."),
        ({"query": "lights", "offset": 0}, lights),
        ({"pattern": "k.light"}, "Of 8 lights, 2 are on, 6 are off."),
        ({"kind": "dimmer", "value": "> 10"}, "1 of 3 lights is > 10."),
        ({"kind": "light", "room": "the office"}, "Of 2 lights, 0 are on, 2 are off."),
        ({"kind": "window", "value": "open"}, "1 of 3 contacts is open."),
        ({"pattern": "K.Dimmer.1"}, "Living room ceiling light (k.dimmer.1) is on (40%)."),
        ({"kind": "lock", "value": "unlocked"}, "Front door lock (k.lock.1) is locked (1)."),
        ({"pattern": "boiler pressure"}, "Boiler pressure (k.boiler.pressure) is 0.4 bar."),
    ):
        assert (await house.use("io_query", **arguments)).partition("\n")[0] == answer, arguments


async def test_numbers_are_summed_up(site):
    (site.home / "sheet.csv").write_text("name,unit,kind\nw.*,W,power\nt.*,°C,temperature")
    values = {"w.1": "100", "w.2": "2.5e2", "w.3": "error", "t.1": "-1", "t.2": "22"}
    _, call = await hosted(site, values, "catalog = sheet.csv")
    assert (await call("io_query")).splitlines()[:2] == [
        "Of 3 powers, 1 read error, the lowest is w.1 at 100 W, the highest is w.2 at 2.5e2 W, "
        "the average is 175 W, the total is 350 W.",
        "Of 2 temperatures, the lowest is t.1 at -1 °C, the highest is t.2 at 22 °C, the average is 10.5 °C.",
    ]


async def test_the_lights_question_has_a_short_right_answer_on_50000_datapoints(site):
    async with house_on(site, "timeline.days = 0", size=50_000) as house:
        lights = [name for name, device in house.building.devices.items() if device.kind in ("light", "dimmer")]
        for name in lights[11::7]:
            house.building.command(name, "1")
        on = sum(house.building.values[name] != "0" for name in lights)
        await house.client.wait_for(name, house.building.values[name])
        result = await house.use("io_query", kind="light", value="on")
        assert (result.startswith(f"{on} of {len(lights)} lights are on."), len(result) < 2_000) == (True, True)
        assert (await house.use("io_query", pattern="kitchen lights")).startswith("Of 2 lights, 1 are on")
        assert (await house.use("io_query", kind="light", room="flat 7")).startswith("Of 10 lights")


async def test_with_no_catalog_names_tell_the_kind_and_nothing_tells_what_open_is(site):
    values = {"k.light.1": "1", "k.light.1.power": "40", "k.dimmer.2": "5%", "z.hall_lamp.state": "OFF"}
    _, call = await hosted(site, values | {"k.contact.1": "0", "k.contact.2": "1", "weather.light": "900"})
    assert (await call("io_query", kind="light", value="on")).startswith("2 of 3 lights are on.")
    assert (await call("io_query", kind="contact", value="open")).splitlines()[:2] == [
        "The catalog does not say which values mean open.",
        "Of 2 contacts, 1 read 0, 1 read 1.",
    ]
    assert await call("io_query", kind="light", room="hall") == "z.hall_lamp.state is OFF."


async def test_pages_cover_every_row_once_within_the_size_limit(site):
    _, call = await hosted(site, {f"k.{n}": "è" * 100 for n in range(30)}, "limits.tool_result_bytes = 1500")
    names, offset = [], 0
    while offset is not None:
        result = await call("io_query", offset=offset, limit=1000)
        assert len(result.encode()) <= 1500
        names += [line.split()[0] for line in result.splitlines() if line.startswith("k.")]
        offset = int(result.rpartition("=")[2][:-1]) if "offset=" in result else None
    assert names == [f"k.{n}" for n in range(30)]


async def test_stale_and_unreported_values_are_said_to_be_so(site, house):
    with (site.home / "config/catalog.csv").open("a") as sheet:
        sheet.write("k.light.99,Shed light,Shed,light\n")
    await house.hsyco.stop()
    await house.client.wait_for("driver.hsyco.connection", "offline")
    lines = (await house.use("io_query", kind="light", value="on")).splitlines()
    assert lines[:2] == ["3 of 12 lights are on.", "1 have no value, so they may be on too."]
    assert lines[2].startswith("11 of these values are stale") and lines[2].endswith(("+01:00.", "+02:00."))
    assert (lines[3].startswith("HSYCO cannot be reached"), lines[4].endswith("(stale)")) == (True, True)


@pytest.mark.parametrize("others", [0, FEW], ids=["on the loop", "on a thread"])
async def test_a_query_follows_values_names_and_the_catalog(site, virtual_time, others):
    host, call = await hosted(site, {"k.light.1": "1", "k.light.2": "1"} | {f"k.{n}": "" for n in range(others)})
    lit = partial(call, "io_query", kind="light", value="on")
    assert (await lit()).startswith("2 of 2 lights")
    await host.request("STATE k.light.2 = 0")
    assert (await lit()).startswith("1 of 2 lights")
    site.table.remove(["k.light.2"], "test")
    await host.request("STATE k.light.3 = 1")
    assert (await lit()).startswith("2 of 2 lights")
    (site.home / "config/catalog.csv").write_text("name,kind\nk.light.9,light")
    await virtual_time.advance(1.1)
    assert (await lit()).startswith("2 of 3 lights")


async def test_missing_is_not_none(site):
    call = partial(use, site, await site.start())
    for tool, arguments in ("io_query", {"kind": "light"}), ("state_search", {"query": "light"}), ("catalog_get", {}):
        assert await call(tool, **arguments) == "Error: the building's state is not known. No building is connected."
    assert "has no cameras" in await call("camera_get")


async def test_a_miss_tells_what_there_is(house):
    for arguments, hint in (
        ({"kind": "fan"}, "Kinds to choose from: light, temperature"),
        ({"kind": "blind", "room": "garage"}, "Rooms to choose from: Kitchen, Living room, Bedroom, Office."),
        ({"pattern": "k.light.40"}, "nothing matches 'k.light.40'"),
        ({"value": "> warm"}, "needs a number"),
        ({"type": "light"}, "type: no such argument. hsyco_io_query takes"),
        ({"limit": 0}, "limit: Input should be greater"),
    ):
        result = await house.use("io_query", **arguments)
        assert (result.startswith("Error: "), hint in result) == (True, True), result
    assert "did you mean hsyco_io_query?" in await house.use("io_qeury")


async def test_no_tool_shows_a_conversation_or_a_secret(site):
    _, call = await hosted(site, {"k.note": "x" * 190 + KEY, "k.text": "a\nk.lock.1 | unlocked"})
    client = await site.client()
    await client.ask("confidential", "gate")
    await client.request("IO aigen.session.gate.confidential = 1")
    results = [
        await call("io_query", pattern=pattern)
        for pattern in ("*", "aigen.*", "aigen.session.gate.response", "aigen.rejected", "*.response")
    ]
    results += await call("state_search", query="gate response"), await call("status_summary")
    assert ("confidential" in str(results), KEY[:8] in str(results)) == (False, False)
    assert results[0].splitlines()[-1] == 'k.text | "a\\nk.lock.1 | unlocked"'


async def test_variables_and_ui_attributes(site):
    call = partial(use, site, client := await site.start())
    for name, value in ("$mode", "away"), ("$guests!", "2"), ("ui.home.a.text", "hi"), ("ui.all.b.text", "all"):
        await client.write(name, value)
    assert await call("vars_query") == "2 variables.\n$guests! | 2\n$mode | away"
    assert await call("vars_query", pattern="$Guests") == "1 variables match 'guests'.\n$guests! | 2"
    assert (await call("ui_query", project="Home")).splitlines()[1::2] == ["ui.home.a.text | hi", "ui.all.b.text | all"]
    assert await call("state_search", query="away") == "The variable $mode is away."


async def test_what_hsyco_keeps_to_itself_is_named(house):
    assert "HSYCO does not expose its own variables" in await house.use("vars_query")
    await house.client.write("ui.all.b.text", "kept")
    attributes = await house.use("ui_query", project="home")
    assert "does not expose" in attributes and attributes.endswith("\nui.all.b.text | kept")
    assert "HSYCO's machine: not exposed" in await house.use("status_summary")
    house.hsyco.report("sys.disk.free.percent", "61")
    await house.client.wait_for("sys.disk.free.percent", "61")
    summary = await house.use("status_summary")
    for line in (
        "HSYCO's machine: disk.free.percent 61.",
        "Of 11 lights, 3 are on",
        "Remote API is online",
        "GB of disk",
    ):
        assert line in summary


async def test_sessions_are_those_signed_in(site, house):
    before = await house.use("sessions_list")
    await site.client()
    assert [before[:1], (await house.use("sessions_list"))[:1], before.count("line client")] == ["2", "3", 2]


async def test_searching(house):
    assert (await house.use("state_search", query="lights")).startswith("Of 11 lights, 3 are on")
    near = await house.use("state_search", query="garage oven")
    assert near == "Nothing matches all of 'garage oven'. The nearest:\nOven (k.switch.1) is off (0)."
    assert "k.lock.1" in await house.use("catalog_search", query="front door")
    assert (await house.use("catalog_get")).startswith("47 devices in 8 rooms.\nKinds: light (8)")
    house.hsyco.report("k.raw", "1")
    await house.client.wait_for("k.raw", "1")
    assert "k.raw" not in await house.use("devices_query", limit=100)


async def test_a_search_that_finds_nothing_names_a_catalog_that_cannot_be_read(site):
    _, call = await hosted(site, {"k.a.1": "1"})
    (site.home / "config/catalog.csv").write_text("name,label\nk.a.1,Caffè machine\n", "cp1252")
    for name, arguments in ("devices_query", {}), ("io_query", {"pattern": "machine"}), ("io_query", {"room": "bar"}):
        assert "catalog.csv: line 2 is not UTF-8" in await call(name, **arguments)


async def test_the_catalog_bundle_alone_shows_no_values(site):
    async with house_on(site, profile="p.tools = catalog") as house:
        assert await house.use("catalog_get", kind="lock") == "1 lock.\nk.lock.1 | Front door lock | Hall | lock"


async def test_neither_a_filter_nor_a_total_tells_a_secret(site):
    pin = "73914628"
    _, call = await hosted(site, {"k.a.1": pin, "k.a.2": "0", "k.a.3": KEY}, f"hsyco.password = {pin}")
    for guess in "> 70000000", pin, KEY:
        assert not (await call("io_query", pattern="k.a.*", value=guess)).startswith("1 of")
    assert "average" not in await call("io_query", pattern="k.a.*")

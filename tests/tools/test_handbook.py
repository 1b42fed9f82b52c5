"""The handbook's tools, and its procedures held to the product."""

import asyncio
import json
import re

import pytest

from driver.app import parts
from driver.config.bundles import BUNDLES, RULES
from driver.config.load import load
from driver.config.values import Address
from driver.rules.files import rule_problems
from driver.site.directory import Devices
from driver.tools.knowledge.handbook import FOLDER, procedures
from sim.console.replica import Replica
from sim.console.script import read_script, run_scripts
from tests.support.knowledge import Knowledge, caller, rows
from tests.support.site import PASSWORD, configure, write_config
from tests.support.tools import use

COLUMNS = "id | category | title"
EXAMPLES = FOLDER / "examples"


@pytest.fixture
def ask(tmp_path):
    return Knowledge(tmp_path)


def blocks(kind):
    found = [text for each in procedures().values() for text in re.findall(rf"```{kind}\n(.*?)```", each.text, re.S)]
    assert found
    return found


def ids(text):
    return [row[0] for row in rows(text, COLUMNS)]


async def test_a_model_gets_a_procedure_and_its_example(site):
    client = await site.start()
    text = await use(site, client, "handbook_search", query="describe the visitor when the doorbell rings")
    [example] = re.findall(r"examples/[\w.-]+", text)
    assert (FOLDER / example).read_text().strip() in await use(site, client, "handbook_open", names=[example])


async def test_a_request_finds_its_procedure_first(ask):
    requests = {
        "How many lights are on right now?": "building-state",
        "Turn off the kitchen light": "switch-devices",
        "Who opened the garage last night?": "what-happened",
        "How much electricity did we use this week?": "energy-use",
        "Is there a parcel at the door?": "look-at-camera",
        "The sensor is stuck on an old value": "stale-datapoint",
        "Why does my rule never run?": "rule-does-not-fire",
        "My rule fires again and again": "rule-loops",
        "The yard camera is offline": "camera-offline",
        "Ollama gives no answer": "provider-offline",
        "The broker is disconnected": "connection-offline",
        "Make a rule that turns the light off after 5 minutes": "timer-rule",
        "How do I test my rule?": "test-rules",
        "Add a new camera": "add-camera",
        "Use my Zigbee devices": "connect-mqtt",
        "Allow the AI to control the blinds": "allow-control",
        "Rename a device": "name-devices",
        "Start logging the water meter": "add-datalogger",
        "Make a sensor that counts the cars in the yard": "add-task",
        "Why is my task always unknown?": "task-unknown",
        "The watch calls the model too often": "task-unknown",
    }
    assert {request: ids(await ask("handbook_search", query=request))[0] for request in requests} == requests


async def test_searching_listing_and_opening(ask):
    assert "RESET 120" in await ask("handbook_search", query="timer")
    assert "RESET 120" not in await ask("handbook_search", query="timer", with_text=False)
    assert "No procedure" in await ask("handbook_search", query="xyzzy")
    listed = [await ask("handbook_list", caller(surface)) for surface in ("manager", "client")]
    assert {each for text in listed for each in ids(text)} == set(procedures())
    assert ids(await ask("handbook_list", category="Configure", query="zigbee")) == ["connect-mqtt"]
    assert "build, configure, diagnose, operate" in await ask("handbook_list", category="cooking")
    text = await ask("handbook_open", names="handbook/Timer-Rule.md, add_camera, xyzzy")
    assert "RESET 120" in text and "camera.north.url" in text and "no procedure or example 'xyzzy'" in text
    for path in "../handbook.py", "examples/../../handbook.py", str(FOLDER.with_name("handbook.py")):
        assert (await ask("handbook_open", names=[path])).startswith("Error")


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        (caller("client"), {"building-state", "what-happened", "energy-use", "look-at-camera", "page-on-screen"}),
        (caller("client", ["runtime_media"]), {"look-at-camera"}),
        (caller("ioserver", ["runtime_state"]), {"building-state", "timer-rule", "allow-control"}),
        (caller("mcp", []), set()),
    ],
)
async def test_a_caller_sees_only_what_it_can_carry_out(ask, by, expected):
    assert set(ids(await ask("handbook_list", by))) == expected
    for each in procedures().values():
        found = ids(await ask("handbook_search", by, query=each.title))
        assert set(found) <= expected and (each.id in found) == (each.id in expected)
        for name in each.id, *each.examples:
            assert (await ask("handbook_open", by, names=[name])).startswith("Error") != (each.id in expected)


def test_procedures_are_short_and_declare_the_tools_that_they_name():
    for each in procedures().values():
        assert len(each.text) < 2_000, each.id
        assert set(re.findall(r"hsyco_\w+", each.text)) == set(each.tools) <= set(RULES), each.id
        assert set(re.findall(r"runtime_\w+", each.text)) <= set(BUNDLES), each.id
        assert each.suits(caller("client" if each.occupants else "manager")), each.id
    assert {FOLDER / path for each in procedures().values() for path in each.examples} == set(EXAMPLES.iterdir())


async def test_every_call_fits_its_tool(web, monkeypatch):
    tools, catalog = {}, parts.Catalog

    def noting(given, config):
        tools.update((tool.name, tool) for tool in given)
        return catalog(tools.values(), config)

    monkeypatch.setattr(parts, "Catalog", noting)
    await web.start()
    for each in procedures().values():
        for name, arguments in re.findall(r"(hsyco_\w+)([^`]*)`", each.text):
            tools[name].arguments.model_validate(json.loads(arguments))


async def test_every_rule_loads(tmp_path):
    configure(tmp_path, 1, "ollama", "http://127.0.0.1:1", "rules = rules.txt")
    for text in *blocks("events"), *(p.read_text() for p in EXAMPLES.iterdir() if not p.stem.endswith("-test")):
        (tmp_path / "rules.txt").write_text(text)
        count, problems = await rule_problems(load(tmp_path))
        assert count and not problems, text


def test_every_console_script_parses(tmp_path):
    for text in *blocks("console"), *(path.read_text() for path in EXAMPLES.glob("*-test.txt")):
        (tmp_path / "script.txt").write_text(text)
        assert read_script(tmp_path / "script.txt", ["aigen"]).lines


def test_every_setting_loads(tmp_path):
    for text in blocks("ini"):
        files = {
            "# config/aigen.ini": "timezone = UTC\nioserver.aigen.profile = local\ncamera.porch.url = rtsp://a/b\n",
            "# config/aigen_profiles.ini": "local.provider = ollama\nlocal.ioserver = true\n",
        }
        files[text.partition("\n")[0]] += text
        write_config(tmp_path, *files.values())
        assert [warning for warning in load(tmp_path).warnings if "line.password" not in warning] == []


def test_the_catalog_example_loads(tmp_path):
    (tmp_path / "catalog.csv").write_text(*blocks("csv"))
    devices = Devices(tmp_path / "systemtopo.txt", tmp_path / "catalog.csv", sheet_is_required=True)
    assert not devices.problems
    assert devices.describe("k.contact.3").meaning("1") == "open"


async def test_the_example_script_passes_on_the_example_rules(site):
    host = await site.start(f"rules = {EXAMPLES}/doorbell.txt")
    assert await host.request("HOST k.*") == "OK"

    async def obey():
        while line := await host.line():
            if line.startswith("DO "):
                _, number, assignment = line.split(" ", 2)
                host.send(f"DONE {number}\nSTATE {assignment}")

    obeying, replica = asyncio.create_task(obey()), Replica(Address("127.0.0.1", site.port), PASSWORD)
    async with replica.following():
        assert await run_scripts([read_script(EXAMPLES / "doorbell-test.txt", ["aigen"])], replica, ["aigen"])
    obeying.cancel()
    assert site.table.get("$visitor").startswith("Check the door: "), "this site has no camera"

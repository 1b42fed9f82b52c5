"""Every tool of an occupant's, on a site where all that can fail has failed, with a marker in each of its insides."""

import asyncio
import io
import re
from datetime import UTC, datetime

import pytest
from PIL import Image

from datapoints import origins
from driver.config.secrets import MASK
from driver.tools.catalog import Catalog
from providers.messages import ToolCall
from sim.process import free_port
from tests.support.chat import NO_TITLES, Chat
from tests.support.installation import root_of, write
from tests.support.web import MANAGER_PASSWORD

INSIDES = re.compile(
    r"zq[-_]\w+|127\.0\.0\.1|/tmp/|\.ini\b|\.csv\b|attach\.roots|\.folders|hsyco\.root|from MQTT"
    r"|line client|occupant \w|connection refused|no such file",
    re.IGNORECASE,
)
BESIDES_THE_MANUAL = re.compile(r"zq_\w+|[Ll]eft out(?: of docs|:)")
SETTINGS = """
hsyco.root = {root}
hsyco.url = http://127.0.0.1:{port}
hsyco.password = remote-password
mqtt.url = mqtt://127.0.0.1:{port}
rules = rules/*.txt
docs.folders = manuals, zq_manuals
camera.c.url = http://127.0.0.1:{port}/a.jpg
camera.c.recordings = zq_recordings/%Y%m%d%H%M%S.jpg
camera.c.recordings.events = true
datasource.bills.file = zq_bills.csv
datalogger.boiler.datapoint = k.boiler
datalogger.boiler.type = range
"""
WORDS = ["*", "driver", "driver.*", "driver.hsyco.error", "driver.budget.p.cost", "camera.*", "camera.c.error", "aigen"]
WORDS += ["aigen.model", "error", "offline", "boiler", "k.*", "$mode", "bills", "c", "10m", "../outside.png"]


@pytest.fixture
async def toolbox(web, site, virtual_time, monkeypatch):
    """The one that the Client Assistant gets."""
    virtual_time.set(datetime(2027, 3, 10, 7, tzinfo=UTC))
    root, picture = root_of(site), io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    write(root / "www/plan.png", picture.getvalue())
    write(root / "logs/2027/0310-message.log", "2027.03.10 07:50:00.000 + boiler error at zq_hsyco\n")
    write(site.home / "manuals/boiler.md", "# The boiler\nBleed it yearly.")
    write(site.home / "config/catalog.csv", "name,label,zq_column\nk.boiler,Boiler,\n")
    write(site.home / "rules/zq_rules.txt", 'IO k.boiler = 1 : $mode = warm\nIO k.faulty = 1 : "')
    made, make = [], Catalog.toolbox
    monkeypatch.setattr(Catalog, "toolbox", lambda *given: made.append(make(*given)) or made[-1])
    await web.start(NO_TITLES + SETTINGS.format(root=root, port=free_port()))
    for request in "HOST k.*", "STATE k.boiler = 0", "STATE k.boiler = 1", "IO z.nobody = 1", "IO camera.c.error = 1":
        await web.line.request(request)
    site.table.commit({"driver.budget.p.cost": "zq_spent"}, origins.DRIVER)
    site.table.commit({"k.boiler": "2"}, "occupant zq_neighbour")
    await web.line.wait_for("camera.c.connection", "offline")
    await web.line.wait_for("$mode", "warm")
    await (await Chat.new(await web.occupant())).ask("hello")
    return made[-1]


async def results_of(toolbox, words):
    """Of each tool with no arguments, and with each word in each argument that takes text."""
    calls = []
    for spec in toolbox.specs:
        plain = dict.fromkeys(spec.parameters.get("required", []), "c")
        calls.append(ToolCall("1", spec.name, plain))
        for name, schema in spec.parameters.get("properties", {}).items():
            values = schema.get("enum", words) if schema.get("type") in ("string", "array") else []
            # Each starts a process.
            values = values[-2:] if spec.name == "hsyco_image_read" else values
            calls += (ToolCall("1", spec.name, plain | {name: value}) for value in values)
    return await asyncio.gather(*map(toolbox.call, calls))


async def test_no_tool_shows_an_occupant_the_installations_insides(toolbox):
    leaks, texts = {}, []
    for result in await results_of(toolbox, WORDS):
        texts.append(result.text)
        insides = BESIDES_THE_MANUAL if result.call.name.startswith("hsyco_docs_") else INSIDES
        for found in insides.findall(result.text):
            leaks.setdefault(f"{result.call.name} shows {found}", (result.call.arguments, result.text[:500]))
    assert not leaks, "\n".join(f"{leak}: {where}" for leak, where in leaks.items())
    # The tools did reach the places where the markers lie.
    for seen in "| an automatic rule", "command 1, refused |", "| camera c is offline", "c has no picture now":
        assert seen in "\n".join(texts)
    assert (await toolbox.call(ToolCall("1", "hsyco_image_read", {"path": "www/plan.png"}))).images
    assert "Bleed it" in (await toolbox.call(ToolCall("1", "hsyco_docs_open", {"path": "boiler.md"}))).text


async def test_no_tool_masks_an_occupants_guess(toolbox):
    guesses = [MANAGER_PASSWORD, MANAGER_PASSWORD.upper(), f"a = {MANAGER_PASSWORD}", f"sum({MANAGER_PASSWORD})"]
    results = await results_of(toolbox, guesses)
    assert sum(MANAGER_PASSWORD in result.text for result in results) > 20
    # The manual has masks of its own.
    assert not [r.call for r in results if MASK in r.text.replace(f"`{MASK}`", "")]

"""Every tool of the catalog, on a site where each secret and each conversation has a marker in it."""

import asyncio
import os
import re
from datetime import UTC, datetime
from urllib.parse import quote

import pytest

from driver.app import parts
from driver.config.bundles import BUNDLES
from driver.config.secrets import MASK
from driver.site.cache import FileCache
from driver.site.visitors import MANAGER
from driver.tools.catalog import Catalog
from driver.tools.policy import Caller
from driver.tools.workspace import Workspace
from providers.messages import ToolCall
from sim.process import free_port
from sim.provider import Answer
from tests.support.installation import root_of, write
from tests.support.site import KEY, PASSWORD

# No argument has a whole marker, so a result cannot have one by repeating its arguments.
MARKER = re.compile("|".join([r"zq-\w+", *map(re.escape, (KEY[:20], quote(KEY, safe="")[:20], PASSWORD))]), re.I)
LOG = "logs/2027/0310-message.log"
LOGGED = [
    "the boiler is cold",
    "IO MONITOR: aigen.Session.door.response = zq-answer\nzq-line2\n2027-03-10 05:00:00+01:00 | zq-after_a_time",
    "MQTT hsyco/aigen/session/door/response zq-topic",
    "USERCODE: varSet - $said, zq-usercode",
    "camera rtsp://admin:zq-login@cam/1 and http://cam/2?user=a&pwd=zq-parameter failed",
    "GET https://zq-token@api.example/x",
    "GET /x/rioget?1*1403*zq-remote",
    "refused userPin=zq-pin",
    "refused ALARM_CODE: zq-code",
    "snmp community=zq-community",
    "password = two zq-words",
    "sent Bearer zq-bearer123",
    "<password>zq-xml</password>",
    "-----BEGIN PRIVATE KEY-----\nzq-pem\n-----END PRIVATE KEY-----",
    f"known {KEY} {quote(KEY, safe='')} zq-camera",
]
FILES = {
    LOG: "".join(f"2027.03.10 06:00:{second:02}.000 - {text}\n" for second, text in enumerate(LOGGED)),
    "hsyco.ini": """# was zq-comment
ServerName = boiler
RemoteServerPassword = zq-hsyco
ioServers = k
ioServersOptions.k = user=a,password=zq-option,poll=3
Cameras = c
Camera.c.URL = http://admin:zq-hsyco_camera@cam/a?x=zq-query
CommPorts = p
CommPort.p.Key = zq-port
""",
    "access.ini": "zq-access",
    "hsyco.keys": "zq-keys",
    "hsyco.ini.txt": "zq-backup",
    ".env.txt": "zq-dotfile",
    "www/.git/a.txt": "zq-dot_folder",
    "www/notes.txt": "the boiler is old\napi_key = zq-note",
    "state/a.txt": "zq-state",
    "events.txt": 'IO k.boiler = 1 : URL "http://a:zq-events@host/"',
    "com/hsyco/user.java": 'package com.hsyco;\nclass user { int password = "zq-java"; }',
    "../outside.txt": "zq-outside",
    "../home/state/console-history": "ask zq-console",
    "../home/manuals/boiler.md": f"# The boiler\n{KEY}",
    "../home/bills.csv": f"what,note\nboiler,{KEY}\n",
    "../home/rules/a.txt": """IO k.faulty = 1 : "http://a:zq-rule@host/"
IO aigen.session.door.turn : LOG = "calling http://a:zq-logged@host/"
IO aigen.session.door.response : PROGRAMTIMER t = SET IO aigen.session.door.response
IO aigen.session.door.response : { JSON.parse(ioGet("aigen.session.door.response")) }
""",
}
LINKS = {
    "www/ini.txt": "../hsyco.ini",
    "www/out.txt": "../../outside.txt",
    "www/kept": "../../home/state",
    "www/today.txt": f"../{LOG}",
    "events/history.txt": "../../home/state/console-history",
    "logs/2027/0309-message.log": "../../access.ini",
    "../home/manuals/profiles.txt": "../config/aigen_profiles.ini",
}
SETTINGS = """
rules = rules/*.txt
docs.folders = manuals, state
files.folders = state
log.level = debug
camera.c.url = http://127.0.0.1:{port}/a.jpg?token=zq-url_token
camera.c.user = admin
camera.c.password = zq-camera
datasource.bills.file = bills.csv
datasource.history.file = state/console-history
"""
WORDS = ["zq", "*", "boiler", "aigen.session.*", "aigen.session.door.response", "bills", "history", "c", "\0%_'\"(["]


@pytest.fixture
async def catalog(site, virtual_time, monkeypatch):
    made, caches = [], []
    monkeypatch.setattr(parts, "Catalog", lambda *given: made.append(Catalog(*given)) or made[0])
    monkeypatch.setattr(parts, "FileCache", lambda *given: caches.append(FileCache(*given)) or caches[-1])
    virtual_time.set(datetime(2027, 3, 10, 7, tzinfo=UTC))
    root = root_of(site)
    for name, text in FILES.items():
        write(root / name, text)
    for name, target in LINKS.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).symlink_to(target)
    os.link(root / "access.ini", root / "www/hard.txt")
    client = await site.start(f"hsyco.root = {root}" + SETTINGS.format(port=free_port()), session_persist="true")
    site.stand_in.script += [Answer("zq-said")]
    assert (await client.ask("zq-asked", "door"))["response"] == "zq-said"
    await site.stop()  # so that all is on disk
    made.clear()
    client = await site.restart()
    site.stand_in.script += [Answer("zq-said_again")]
    await client.ask("zq-asked_again", "door")
    await client.wait_for("driver.rules.errors", "3")
    await client.write("$boiler", KEY)
    caches[-1].add("upload", "ours", MANAGER, "boiler", KEY.encode())
    caches[-1].add("upload", "another", MANAGER, "bills", b"zq-upload")
    return made[0]


def calls_of(spec, paths):
    """With no arguments, and with each word in each argument that takes text."""
    properties = spec.parameters.get("properties", {})
    plain = dict.fromkeys(spec.parameters.get("required", []), "zq")
    yield plain
    for name, schema in properties.items():
        if schema.get("type") in ("string", "array"):
            values = paths if name == "path" else schema.get("enum", WORDS)
            yield from (plain | {name: value} for value in values)


async def whole_result(toolbox, name, arguments):
    text = (await toolbox.call(ToolCall("1", name, arguments))).text
    if "call again with a higher limit" in text:
        text += (await toolbox.call(ToolCall("2", name, arguments | {"limit": 1_000}))).text
    return text


async def leaks_of(catalog, caller, paths):
    toolbox = catalog.toolbox(caller)
    leaks, masking = {}, set()
    for spec in toolbox.specs:
        calls = list(calls_of(spec, paths))
        texts = await asyncio.gather(*(whole_result(toolbox, spec.name, arguments) for arguments in calls))
        for arguments, text in zip(calls, texts, strict=True):
            for marker in MARKER.findall(text):
                leaks.setdefault(f"{spec.name} shows {marker}", arguments)
            if MASK in text:
                masking.add(spec.name.removeprefix("hsyco_"))
    return leaks, masking


# Between them, these have every tool.
@pytest.mark.parametrize("surface", ["client", *(pytest.param(s, marks=pytest.mark.slow) for s in ("manager", "mcp"))])
async def test_no_tool_shows_a_secret_or_a_conversation(site, catalog, surface):
    saved = [str(path) for path in site.sessions.iterdir()]
    assert any("zq-said" in path.read_text() for path in site.sessions.iterdir())
    paths = [*FILES, *LINKS, *saved, "www/hard.txt", "www/kept/console-history", "www/../ACCESS.INI", "*", ".."]
    paths += ["aigen.ini", "config/aigen_profiles.ini", "site/manuals/boiler.md", "site/manuals/profiles.txt"]
    caller = Caller(surface, frozenset(BUNDLES), "test", workspace=Workspace("ours", MANAGER, frozenset()))
    leaks, masking = await leaks_of(catalog, caller, paths)
    assert not leaks, "\n".join(f"{leak}: {arguments}" for leak, arguments in leaks.items())
    # The tools did reach the places where the markers lie.
    assert masking >= {"vars_query", "docs_open", "datasource_query", "attachment_read"}
    assert surface == "client" or masking >= {"log_read", "file_read", "config_get", "source_read"}

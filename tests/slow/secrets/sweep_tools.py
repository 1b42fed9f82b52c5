"""Calls every tool that the policy gives each surface, pointed at what was planted."""

import asyncio
from itertools import count

from driver.config.bundles import BUNDLES, RULES
from driver.engine.calls import MAX_CALLS
from driver.tools.policy import Caller
from sim.provider import Answer, Call
from tests.slow.secrets.planted import PRIVATE_PATHS, QUOTING_FILES, SECRETS, TOOL_USER
from tests.support import mcp
from tests.support.chat import Chat

SURFACES = "ioserver", "manager", "client", "mcp"
# These start a process for each call, so they and their surfaces share the paths out. Other tools get them all.
_COSTLY = ["hsyco_file_read"], ["hsyco_file_search", "hsyco_image_read", "hsyco_source_read", "hsyco_source_check"]
_PATHS = [*PRIVATE_PATHS, *QUOTING_FILES, "site/manuals/boiler.md", "SKILL.md", "www/picture.png"]
_WORDS = ["zq", "*", "k.quoted", "openai.session.*"]
_VALUES = {
    "name": ["mine", "login", "bills", "private", "power", "notes.txt"],
    "project": ["house"],
    "query": ["zq", "boiler", "password"],
    "pattern": _WORDS,
    "script": ["scripts/a.js"],
    "code": ["return 1"],
    "selector": ["*"],
    "names": [["zq"]],
    "values": [[{"name": "k.quoted", "value": "1"}]],
    "value": ["1"],
    "files": [[{"name": "a.txt", "content": "a"}]],
    "edits": [[{"op": "remove", "object": "absent"}]],
}
_sessions = count()


def tools_on(surface):
    return [name for name in RULES if Caller(surface, frozenset(BUNDLES), "test").may_call(name)]


def _paths_for(tool, surface):
    for tools in _COSTLY:
        if tool in tools:
            sharing = [(name, other) for name in tools for other in SURFACES if name in tools_on(other)]
            return _PATHS[sharing.index((tool, surface)) :: len(sharing)]
    return _PATHS


def _calls(surface, schemas):
    assert sorted(schemas) == sorted(tools_on(surface))
    for tool, schema in schemas.items():
        properties = schema.get("properties", {})
        plain = {name: _VALUES.get(name, ["notes.txt"])[0] for name in schema.get("required", [])}
        plain |= {"limit": 1_000} if "limit" in properties else {}
        yield Call(tool, plain)
        for name in properties.keys() & {"path", "name", "query", "pattern"}:
            values = _paths_for(tool, surface) if name == "path" else _VALUES[name]
            yield from (Call(tool, plain | {name: value}) for value in values if value != plain.get(name))


async def _through_a_model(scene, surface, ask):
    await ask()
    calls = list(_calls(surface, scene.stand_in.requests[-1].tools))
    for start in range(0, len(calls), MAX_CALLS):
        batch = calls[start : start + MAX_CALLS]
        scene.stand_in.script += Answer(calls=batch), Answer("Done.")
        await ask()
        results = [message.text for message in scene.stand_in.requests[-1].messages if message.role == "tool"]
        for call, result in zip(batch, results, strict=True):
            yield call.name, result


async def _of_sessions(scene):
    async def ask():
        await scene.line.write(f"{TOOL_USER}.session.{(session := f'tools-{next(_sessions)}')}.send", "Use tools.")
        while (await scene.line.session(session, TOOL_USER))["status"] == "thinking":
            await asyncio.sleep(0.05)

    return [each async for each in _through_a_model(scene, "ioserver", ask)]


async def _of_assistant(scene, surface, caller):
    async def ask():
        chat = await Chat.new(caller)
        await chat.upload("notes.txt", QUOTING_FILES["notes.txt"].encode() if surface == "manager" else b"notes")
        assert await chat.ask("Use tools.") == "idle"
        await chat.feed.socket.close()

    return [each async for each in _through_a_model(scene, surface, ask)]


async def _of_mcp(scene):
    visitor = await scene.visitor("MCP")
    visitor.line, client = scene.line, mcp.Raw(visitor)
    client.headers["Authorization"] = f"Bearer {SECRETS['mcp.client.laptop.token']}"
    await mcp.approved(visitor, client.call("vars_query"))
    listed = (await client.post("tools/list"))[1]["result"]["tools"]
    calls = _calls("mcp", {tool["name"]: tool["inputSchema"] for tool in listed})
    return [(call.name, await client.call(call.name.removeprefix("hsyco_"), **call.arguments)) for call in calls]


async def use_tools(scene, manager, occupant):
    """Returns each call's tool and result."""
    results = await _of_sessions(scene) + await _of_assistant(scene, "manager", manager)
    results += await _of_assistant(scene, "client", occupant) + await _of_mcp(scene)
    for tool, text in results:
        scene.output.add(f"tool {tool}", text)
    return results

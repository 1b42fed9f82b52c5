"""Runs each of the `aigen` commands on the planted home."""

import asyncio
import json

import click

from driver.cli import main
from tests.slow.secrets.planted import SECRETS, TOOL_USER
from tests.support import mcp
from tests.support.command import COMMAND, aigen


def commands_of(scene):
    """The arguments of each run, by command."""
    home, profile = ["--home", scene.home], ["--profile", f"{scene.home}/config/aigen_profiles.ini:{TOOL_USER}"]
    return {
        "init": [home],
        "backup": [[*home, "--logs", scene.root / "backup.txt"]],
        "run": [home],  # refused, since one is running
        "restore": [[*home, scene.root / "backup.txt"]],  # refused too
        "service": [[*home, "--environment", scene.home / "aigen.env"]],
        "ask": [[*home, "--attach", scene.home / "config/aigen.ini", "file:notes.txt cam:login"]],
        "check": [[*home, "--live"]],
        "frame": [[*home, "-o", scene.folder / "frame.jpg", *way, "stream"] for way in ([], ["--direct"])],
        "audit": [[*home, "--format", form] for form in ("json", "csv")],
        "console": [[*home, "-"]],
        "mcp": [[*home, "--client", "laptop"]],
        "hsyco-link": [[*home, scene.folder / "link"]],
        "evaluate": [[*profile, "--only", "boiler", "--verbose"]],
        "demo": [[*profile, "--script"]],
    }


_INPUT = {"console": "get driver.*\nget camera.*\n"}
_MCP_CALLS = [
    ("io_query", {"pattern": "k.quoted"}),
    ("config_get", {}),
    ("file_read", {"path": "notes.txt"}),
    ("io_query", {"pattern": SECRETS["mcp.client.laptop.token"]}),
]


def all_commands():
    return main.list_commands(click.Context(main))


async def _bridge(scene, *arguments):
    """It drops what is unanswered when its input ends, so that stays open until all the replies have come."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(*COMMAND, "mcp", *map(str, arguments), **pipes, limit=2**20)
    calls = [mcp.message(mcp.NEW, "tools/call", name=f"hsyco_{tool}", arguments=given) for tool, given in _MCP_CALLS]
    replies = []
    for request in mcp.message(mcp.NEW, "tools/list"), *calls:
        process.stdin.write(json.dumps(request).encode() + b"\n")
        replies.append(await process.stdout.readline())
    rest, errors = await process.communicate(b"\n")
    scene.output.add("aigen mcp", b"".join([*replies, rest, errors]))
    assert b"hsyco_io_query" in replies[0] and all(b"***" in reply for reply in replies[1:4]), replies[1:]
    assert process.returncode == 0 and b"Traceback" not in errors, errors


async def run(scene, name, *arguments):
    if name == "mcp":
        await _bridge(scene, *arguments)
        return
    result = await aigen(name, *arguments, stdin=None, input=_INPUT.get(name, ""), timeout=None)
    scene.output.add(f"aigen {name}", result.stdout + result.stderr)
    assert result.stdout + result.stderr, f"aigen {name} gave nothing to search"
    assert "Traceback" not in result.stderr and "Usage:" not in result.stderr, result.stderr


async def run_commands(scene, *names):
    runs = commands_of(scene)
    await asyncio.gather(*(run(scene, name, *arguments) for name in names for arguments in runs[name]))

"""Runs each of the `aigen` commands on the planted home."""

import asyncio
import json

import click

from driver.cli import main
from tests.slow.secrets.planted import TOOL_USER
from tests.support import mcp
from tests.support.command import aigen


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


_INPUT = {"console": "get driver.*\nget camera.*\n", "mcp": json.dumps(mcp.message(mcp.NEW, "tools/list")) + "\n"}


def all_commands():
    return main.list_commands(click.Context(main))


async def run(scene, name, *arguments):
    result = await aigen(name, *arguments, stdin=None, input=_INPUT.get(name, ""), timeout=None)
    scene.output.add(f"aigen {name}", result.stdout + result.stderr)
    assert "Traceback" not in result.stderr and "Usage:" not in result.stderr, result.stderr
    return result


async def run_commands(scene, *names):
    runs = commands_of(scene)
    await asyncio.gather(*(run(scene, name, *arguments) for name in names for arguments in runs[name]))

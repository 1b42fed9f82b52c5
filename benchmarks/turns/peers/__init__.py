"""A pydantic-ai agent and a Node-RED flow, as processes. They are installed beside the services on first use."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.support.rig import BASE_PATHS, Driver
from benchmarks.turns.load import HISTORY, TOPIC
from sim.process import free_port
from tests.support import services

_NODE_RED = "node-red@5.0.7"
_HERE = Path(__file__).parent
_API = BASE_PATHS["openai_compatible"]
_AGENT_HOME, _FLOW_HOME = services.root() / "pydantic-ai", services.root() / "node-red"


def install() -> None:
    requirements, node = _HERE / "requirements.txt", services.installed("node", "bin/node")
    pip = [_AGENT_HOME / "bin/python", "-m", "pip", "install", "--quiet", "--requirement", requirements]
    _ensure(_AGENT_HOME, requirements.read_text(), [sys.executable, "-m", "venv", _AGENT_HOME], pip)
    quiet = "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"
    _ensure(_FLOW_HOME, _NODE_RED, [node, node.with_name("npm"), "install", "--prefix", _FLOW_HOME, *quiet, _NODE_RED])


def _ensure(folder: Path, version: str, *commands: list) -> None:
    stamp = folder / ".installed"
    if not stamp.exists() or stamp.read_text() != version:
        print(f"Installing {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        for command in commands:
            subprocess.run(command, stdout=sys.stderr, check=True)
        stamp.write_text(version)


@contextmanager
def agent(url: str, like: dict, broker_port: int | None = None) -> Iterator[Driver]:
    """It offers the model the same system prompt and tools as the request `like` did."""
    settings = {
        "url": url + _API,
        "model": like["model"],
        "system": "".join(message["content"] for message in like["messages"] if message["role"] == "system"),
        "tools": [tool["function"] for tool in like.get("tools", [])],
        "messages": 2 * HISTORY,
        "port": broker_port or free_port(),
        "topic": broker_port and TOPIC,
    }
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "settings.json")).write_text(json.dumps(settings))
        command = [_AGENT_HOME / "bin/python", "-I", _HERE / "agent.py", file]
        env = {"HOME": folder, "PYDANTIC_AI_NO_BANNER": "1"}
        yield from _running(command, env, settings["port"], ready="ready\n")


@contextmanager
def flow(url: str, broker_port: int) -> Iterator[Driver]:
    with tempfile.TemporaryDirectory() as folder:
        settings, relay = (shutil.copy(_HERE / name, folder) for name in ("settings.js", "flow.json"))
        program = services.installed("node", "bin/node"), _FLOW_HOME / "node_modules/node-red/red.js"
        command = [*program, "--no-telemetry", "--userDir", folder, "--settings", settings, relay]
        env = {"HOME": folder, "PATH": os.defpath, "NODE_ENV": "production"}
        env |= {"BROKER_PORT": str(broker_port), "PROVIDER_URL": f"{url}{_API}/chat/completions"}
        yield from _running(command, env, broker_port, ready="Connected to broker")


def _running(command: list, env: dict[str, str], port: int, ready: str) -> Iterator[Driver]:
    home, launched = Path(env["HOME"]), time.perf_counter()
    with services.serving(command, env, home / "log", ready=ready) as process:
        yield Driver(home, port, process.pid, time.perf_counter() - launched)

"""Asks for every route and feed that the driver's source declares."""

import inspect
import pkgutil
import re
from contextlib import suppress
from importlib import import_module
from itertools import product
from pathlib import Path

import aiohttp

import driver.web
from driver.web.api import handlers
from tests.slow.secrets.planted import CAMERAS, PRIVATE_PATHS, PROFILES, SECRETS, TOOL_USER
from tests.support.chat import Chat, use
from tests.support.editor import nodes
from tests.support.time import until
from tests.support.web import Refusal

_ORDER = "GET", "POST", "PUT", "PATCH", "DELETE"
_HARMLESS_FILE = "rules/log.txt"  # the Code Editor shows the Manager a file as it is
RESTART = "POST /settings/restart"


def _declared(mark):
    modules = (import_module(found.name) for found in pkgutil.walk_packages(driver.web.__path__, "driver.web."))
    classes = {each for module in modules for _, each in inspect.getmembers(module, inspect.isclass)}
    ours = (each for each in classes if each.__module__.startswith("driver.web") and each.__base__ is object)
    return list(handlers([object.__new__(each) for each in ours], mark))


FEEDS = {name: handler.given for name, _, handler in _declared("is_feed")}
ROUTES = {
    f"{verb} {path}": handler.given
    for _, (verb, path), handler in sorted(_declared("route"), key=lambda r: (_ORDER.index(r[1][0]), -len(r[1][1])))
}
OPEN_PATHS = {
    path for file in Path(driver.__path__[0]).rglob("*.py") for path in re.findall(r'Route\("(.+?)"', file.read_text())
}


async def values_for(scene, caller, manager):
    """For each argument, the values that are worth trying."""
    chat = await Chat.new(caller)
    upload = await chat.upload("a.txt")
    scene.stand_in.script += use("camera_get_frame", name="login"), use("artifact_create", name="a.txt", content="a")
    await chat.ask("Look.")
    steps = [step["id"] for entry in chat.entries for step in entry.get("steps", [])]
    files = [file["id"] for entry in chat.entries if entry["kind"] == "files" for file in entry["files"]]
    project = await (await caller.watch("project", name="house")).next()
    while not (records := (await manager.get("/audit/records", surface="task"))["records"]):
        pass
    return {
        "id": [chat.id, *files, records[0]["id"], "kept", "a-page-of-ours"],
        "result": steps,
        "upload": [upload],
        "index": [0],
        "name": ["house", "k.quoted", "power", "a.txt", TOOL_USER, _HARMLESS_FILE],
        "project": ["house"],
        "revision": [project["revision"]],
        "key": [node["key"] for node in nodes(project["project"])],
        "camera": CAMERAS,
        "server": ["anthropic"],
        "seconds": [3600],
        "path": ["frames.0"],
    }


def _each(names, values):
    names = list(dict.fromkeys(names))
    return (dict(zip(names, row, strict=True)) for row in product(*(values.get(name, ["1"]) for name in names)))


def _needed(given):
    return (
        [name for name, field in given.model_fields.items() if field.is_required() or name == "seconds"]
        if given
        else []
    )


async def sweep(caller, values):
    """Returns the routes and feeds that answered, at least once, without a refusal."""
    answered = set()
    for feed, given in FEEDS.items():
        for arguments in _each(_needed(given), values):
            # A stranger's connection is closed.
            with suppress(Refusal, TypeError, aiohttp.ClientError):
                watched = await caller.watch(feed, **arguments)
                try:
                    await watched.next()
                    answered.add(feed)
                finally:
                    await watched.socket.close()
    for route, given in ROUTES.items():
        verb, path = re.sub(r":\w+", "", route).split()
        for arguments in _each([*re.findall(r"{(\w+)}", path), *_needed(given)], values) if route != RESTART else ():
            data = {name: arguments[name] for name in _needed(given)}
            with suppress(Refusal):
                await caller.request(verb, path.format_map(arguments), **{"params" if verb == "GET" else "json": data})
                answered.add(route)
    return answered


async def as_the_manager(manager):
    """What the sweep's plain values do not reach."""
    for name in *PRIVATE_PATHS, _HARMLESS_FILE:
        with suppress(Refusal):
            await manager.post("/code/open", name=name)
    await (await manager.watch("code")).next()
    for name in PROFILES:
        assert "failure" not in await manager.post("/settings/models", name=name)


async def as_nobody(scene):
    visitor = await scene.visitor("HTTP for nobody")
    http, token = visitor.stranger().http, SECRETS["metrics.token"]
    link = await scene.line.get("anthropic.task.look.picture")
    paths = [*(re.sub(r"{.*}", "house", path) for path in OPEN_PATHS), link[link.index("/", 8) :]]
    for path in paths:
        async with http.get(visitor.url + path) as response:
            await response.read()
    async with http.get(f"{visitor.url}/metrics", headers={"Authorization": f"Bearer {token}"}) as response:
        assert "aigen_turns_total" in await response.text()
    # Another's secret, in the wrong place.
    for path in "/metrics", "/mcp":
        wrong = {"Authorization": f"Bearer {SECRETS['openai.api_key']}"}
        async with http.request("POST" if path == "/mcp" else "GET", visitor.url + path, headers=wrong) as response:
            assert response.status == 401
    for role in "manager", "client":
        with suppress(Refusal):
            await visitor.stranger(role).post("/session", name=SECRETS["line.password"], password=token)
    return visitor


async def restart(scene, manager):
    await manager.post("/settings/restart")
    await until(lambda: (scene.home / "driver.log").read_text().count("aigen is running") == 2, 120)

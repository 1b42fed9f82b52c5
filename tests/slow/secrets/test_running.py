"""Marker secrets and conversations, and all that comes out of the real process."""

import asyncio
import json
from contextlib import suppress

import pytest

from sim.provider import Answer, Call, Fault
from tests.slow.secrets import sweep_web
from tests.slow.secrets.commands import commands_of, run, run_commands
from tests.slow.secrets.markers import Output, marker
from tests.slow.secrets.planted import ALL_SECRETS, CAMERAS, PRIVATE_PATHS, PROFILES, SECRETS
from tests.slow.secrets.scene import RECIPIENTS, scene_in
from tests.slow.secrets.sweep_tools import use_tools
from tests.support import taps
from tests.support.chat import Chat
from tests.support.editor import page_of
from tests.support.time import until
from tests.support.web import Refusal

pytestmark = [pytest.mark.slow, pytest.mark.timeout(2400)]

_FOLLOWERS = "line|serial|broker|HTTP for the manager"
# Who may get each text. Those of `anthropic` are saved until they are closed, and those of `openai` never.
CONVERSATIONS = {
    "unsaved prompt": f"provider openai|{_FOLLOWERS}",
    "unsaved answer": f"provider openai|{_FOLLOWERS}",
    "saved prompt": f"provider anthropic|{_FOLLOWERS}",
    "saved answer": f"provider anthropic|{_FOLLOWERS}",
    "Manager's prompt": "provider openai_compatible|HTTP for the manager",
    "Manager's answer": "HTTP for the manager",
}


async def test_nothing_comes_out_of_any_surface(tmp_path, capfd):
    async with scene_in(tmp_path) as scene:
        scene.plant()
        await scene.start()
        manager, occupant = await scene.signed_in("manager"), await scene.signed_in("client")
        chat = await converse(scene, manager)
        await quote_secrets(scene, manager)
        await run_commands(scene, "backup")
        await attach_private_files(scene)
        await browse(scene, manager, occupant)
        async with page_of(manager):
            results = await use_tools(scene, manager, occupant)
        # The tools did reach the places where the markers lie.
        masking = {tool.removeprefix("hsyco_") for tool, text in results if "***" in text}
        assert masking >= {"io_query", "timeline_io", "log_read", "config_get", "datasource_query", "docs_open"}
        assert masking >= {"file_read", "file_search", "events_errors", "ce_read_file", "skill_read"}
        await end_conversations(scene, chat)
        await run_commands(scene, *commands_of(scene).keys() - {"backup"})
        await fail(scene, manager)
        await sweep_web.restart(scene, manager)
    scene.output.add("standard output", capfd.readouterr().out)
    assert b"Traceback" not in scene.output.places["file home/driver.log"]
    scene.output.assert_only(RECIPIENTS | CONVERSATIONS)


async def test_nor_when_the_secrets_are_in_the_environment(tmp_path, monkeypatch):
    async with scene_in(tmp_path) as scene:
        scene.plant(environment := {})
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        await scene.start()
        scene.stack.callback(asyncio.create_task(scene.watch_children()).cancel)
        manager = await scene.signed_in("manager")
        await quote_secrets(scene, manager)
        await manager.get("/settings")
        tools = ("file_read", {"path": "notes.txt"}), ("code_run", {"code": "return 1"}), ("config_get", {})
        for module in b"resolvers.converter", b"driver.site.files", b"driver.sandbox.child":
            while module not in scene.output.places["child processes"]:
                scene.stand_in.script.append(Answer(calls=[Call(f"hsyco_{tool}", given) for tool, given in tools]))
                await scene.line.ask("file:bill.pdf", "children", "openai_compatible")
        await fail(scene, manager, taps.ECHOES[:1])
    scene.output.assert_only(RECIPIENTS)


async def converse(scene, manager):
    for kind, ioserver in ("unsaved", "openai"), ("saved", "anthropic"):
        prompt, answer = marker(f"{kind} prompt"), marker(f"{kind} answer")
        scene.stand_in.script += Answer(answer), Fault("invalid", f"cannot take {prompt} or {answer}")
        assert (await scene.line.ask(prompt, "kept", ioserver))["response"] == answer
        assert "cannot take" in (await scene.line.ask(prompt, "kept", ioserver))["error"]
        for mistyped in f"{ioserver}.session.kept.sned", "absent.session.kept.send":
            assert (await scene.line.request(f"IO {mistyped} = {json.dumps(prompt)}")).startswith("ERR")
    chat = await Chat.new(manager)
    scene.stand_in.script.append(Answer(marker("Manager's answer")))
    await chat.ask(marker("Manager's prompt"))
    return chat


async def end_conversations(scene, chat):
    on_disk = Output()
    on_disk.add_files(scene.folder, but=scene.planted)
    saved = "file home/state/(?!timeline).*"
    on_disk.assert_only({name: saved for name in CONVERSATIONS if not name.startswith("unsaved")})
    await scene.line.write("anthropic.session.kept.close")
    await chat.caller.delete(chat.path)
    scene.look_at_disk()


async def quote_secrets(scene, manager):
    """In prompts, attached files, answers, tool calls and refused commands."""
    for name in PROFILES:
        scene.stand_in.script += Answer(calls=[Call("hsyco_io_query", {"pattern": "k.quoted"})]), Answer(ALL_SECRETS)
        session = await scene.line.ask(f"{ALL_SECRETS} file:notes.txt cam:stream cam:query", "quoting", name)
        assert "***" in session["response"], session
    scene.stand_in.script.append(Answer(json.dumps({"what": f"a note with {ALL_SECRETS}"})))
    await scene.line.write("$look", "1")
    await scene.line.wait_for("anthropic.task.look.what", "a note with" + " ***" * len(SECRETS))
    scene.stand_in.script.append(Answer(ALL_SECRETS))
    await (await Chat.new(manager)).ask(ALL_SECRETS)
    for secret in SECRETS.values():
        for line in secret, f"AUTH {secret}", f"FRAME {secret}", f"IO openai.session.new = {json.dumps(secret)}":
            await scene.line.request(line)
    stranger = await scene.line_client()
    scene.output.add("line for nobody", await stranger.request(f"AUTH {SECRETS['manager.password']}"))


async def attach_private_files(scene):
    paths = [*PRIVATE_PATHS, *(str(scene.root / path) for path in PRIVATE_PATHS), f"/proc/{scene.process.pid}/environ"]
    mqtt = await scene.mqtt_client()
    for number, start in enumerate(range(0, len(paths), 16)):
        some = paths[start : start + 16]
        commands = {"attach": ",".join(some), "send": " ".join(f"file:{path}" for path in some)}
        await scene.line.write(f"gemini.session.line{number}.attach", commands["attach"])
        assert (await scene.line.ask(commands["send"], f"line{number}", "gemini"))["status"] == "idle"
        for name, text in commands.items():
            mqtt.publish(f"hsyco/gemini/session/mqtt{number}/{name}/set", text)
        await scene.line.wait_for(f"gemini.session.mqtt{number}.turn", "1")


async def browse(scene, manager, occupant):
    values = await sweep_web.values_for(scene, manager, manager)
    nobody = await sweep_web.as_nobody(scene)
    for role in "manager", "client":
        assert not await sweep_web.sweep(nobody.stranger(role), values)
    await sweep_web.sweep(occupant, values)
    assert "project_values" in await sweep_web.sweep(occupant, await sweep_web.values_for(scene, occupant, manager))
    await sweep_web.as_the_manager(manager)
    reading = {*sweep_web.FEEDS, *(route for route in sweep_web.ROUTES if route.startswith("GET"))}
    assert reading <= await sweep_web.sweep(manager, values), "give values_for what the route or feed needs"


async def fail(scene, manager, echoes=taps.ECHOES):
    """Every server echoes what it was sent, redirects, refuses the password, and hangs up."""
    servers = [tap for name, tap in scene.taps.items() if name != "broker"]
    await scene.elsewhere.switch(taps.refusing)
    # Cameras and HSYCO are tried ever less often, so only these answers wait for them.
    awaited = echoes[0], taps.redirecting_to(scene.elsewhere), taps.refusing
    for number, answer in enumerate([*awaited[:2], *echoes[1:], taps.refusing, taps.hanging_up]):
        for tap in servers:
            await tap.switch(answer)
        for name in PROFILES:
            assert (await scene.line.ask("Hello.", f"failing{number}", name))["error"]
            await manager.post("/settings/models", name=name)
        if answer is echoes[0]:
            await run(scene, "check", "--home", scene.home)
        if answer in awaited:
            await until(lambda: all(tap.answered for tap in servers), 120)
        for feed in "overview", "cameras":
            await (await manager.watch(feed)).next()
        for camera in CAMERAS:
            with suppress(Refusal):
                await manager.get("/status/picture", camera=camera)

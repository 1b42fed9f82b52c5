"""The camera `a` is local-only, and all its pictures are red. `open` is not, and is green."""

import asyncio
import base64
import json
import re

import pytest

from driver.config.load import load
from driver.engine.gate import Gate
from driver.engine.turn import Question, TurnFailed
from driver.site.cameras.locality import Locality
from driver.tools.trail import Trail
from providers.adapter import Request
from providers.messages import Media, UserMessage
from sim.provider import Answer, Fault
from tests.support import mcp, media
from tests.support.cameras import NOON, at, keys
from tests.support.chat import Chat, use
from tests.support.time import until

SAID = "marker-what-the-local-model-saw"
STILL = "stills/20260714140000.jpg"
FILES = STILL, "stills/thumbs/latest.png", "link.jpg"


def cameras(home, local_only=True):
    for folder, colour in ("stills", "red"), ("others", "green"):
        (home / folder / "thumbs").mkdir(parents=True, exist_ok=True)
        for name in "20260714140000.jpg", "20260714140005.jpg", "thumbs/latest.png":
            media.circle(colour).save(home / folder / name)
    if not (home / "link.jpg").exists():
        (home / "link.jpg").symlink_to(home / STILL)
    own = keys(recordings="stills/%Y%m%d%H%M%S.jpg", local_only=local_only, region__mid="25%, 25%, 50%, 50%")
    return own + keys("open", recordings="others/%Y%m%d%H%M%S.jpg")


def colours_in(text):
    """Of every JPEG and PNG, wherever in the bytes it stands."""
    pictures = re.findall(r"(?:/9j/|iVBORw)[\w+/=-]{100,}", text)
    return {media.colour_at(base64.b64decode(picture)) for picture in pictures}


def received(server):
    return json.dumps([seen.body for seen in server.requests])


def task(name, server, **options):
    options = {"prompt": "Is there a parcel?", "field__present": "boolean"} | options
    return "".join(f"ioserver.{server}.task.{name}.{key.replace('__', '.')} = {v}\n" for key, v in options.items())


async def run_task(web, name):
    await web.line.write(f"{name}.run")
    await until(lambda: web.site.table.get(f"{name}.result"))
    return web.site.table.get(f"{name}.result")


@pytest.mark.slow
async def test_no_route_takes_a_local_only_camera_to_the_cloud_or_to_an_mcp_client(web, spare, profile_on):
    """`p` is the cloud, with the I/O server `aigen`; `b` is local and falls back to it, with `inside`."""
    site, cloud, local = web.site, web.site.stand_in, spare
    settings = cameras(site.home) + mcp.CLIENTS + "mcp.client.other.local = true\nioserver.inside.profile = b\n"
    settings += "ioserver.inside.session.persist = true\nioserver.inside.loopguard = 0\n"
    settings += task("token", "aigen", prompt=f"Parcel? {at(NOON)}") + task(
        "reference", "aigen", reference__empty=STILL
    )
    settings += task("tool", "aigen", tools="hsyco_camera_get_frame") + task(
        "own", "inside", prompt=f"Parcel? {at(NOON)}"
    )
    profiles = profile_on(local, local="true", fallback="p")
    manager = await web.start(settings, profiles, busy="queue", loopguard=0)
    line = web.line
    tools = [use("camera_get_frame", name=name) for name in ("a", "a.mid")] + [use("image_read", path=f) for f in FILES]

    # Tokens, staged items and tools, on the cloud's own sessions.
    period = "cam:a:2026-07-14T11:59:00Z..2026-07-14T12:01:00Z"
    for text in "cam:a", "cam:A.Mid", at(NOON), period, "file:link.jpg":
        assert "local-only" in (await line.ask(f"look {text}"))["warning"], text
    for item in "cam:a", *FILES:
        await line.write("aigen.session.s.attach", item)
        assert "local-only" in (await line.ask("look"))["warning"], item
    cloud.script += *tools, Answer("Blind.")
    await line.ask("use your tools")
    assert ["local-only" in m.text for m in cloud.requests[-1].messages if m.role == "tool"] == [True] * len(tools)

    # A queued message, whose frames are taken ahead.
    cloud.script.append(Answer("First.", gate=(gate := asyncio.Event())))
    for text in "first", "queued cam:a cam:open":
        await line.write("aigen.session.q.send", text)
    gate.set()
    await line.wait_for("aigen.session.q.turn", "2")

    # Tasks give unknown, and no model is asked without the picture.
    asked = len(cloud.requests)
    cloud.script.append(tools[0])
    for name in "token", "reference", "tool":
        assert "camera a is local-only" in await run_task(web, f"aigen.task.{name}")
        assert site.table.get(f"aigen.task.{name}.present") == "unknown"
    assert len(cloud.requests) == asked + 1

    # The Assistant: a switch of model, a summary, a title, earlier results and a generated file.
    chat = await Chat.new(manager)
    local.script += tools[0], use("artifact_create", name="a.jpg", result_id="r1"), Answer(SAID), Answer(SAID)
    assert await chat.ask("who is there?", model="b/stand-in") == "idle"
    await until(lambda: not local.script)
    asked = len(cloud.requests)
    assert await chat.ask("say it again", model="p/stand-in") == "error"
    assert "camera a is local-only" in chat.state["error"]
    await chat.run("compact", model="p/stand-in")
    local.script.append(Answer(SAID))
    await chat.run("compact", model="b/stand-in")
    assert not local.script
    web.line = line = await site.restart()
    chat = await Chat.open(await web.manager(), chat.id)
    assert await chat.run("retry", model="p/stand-in") == "error"

    # A turn that was stopped, or failed, has seen the camera too.
    occupants = await Chat.new(await web.occupant())
    local.script += use("camera_get_frame", SAID, name="a"), Fault("server")
    assert await occupants.ask("who is there?", model="b/stand-in") == "error"
    assert await occupants.ask("go on", model="p/stand-in") == "error"
    assert "only local models may see" in occupants.state["error"]

    # Fallback: by a token, a tool and a task; then by history, where the picture itself is long gone.
    local.script.append(Answer(SAID))
    await line.ask("who? cam:a", ioserver="inside")
    local.script += tools[0], Fault("quota")
    assert "p: passed over, as it is not local" in (await line.ask("look", "tool", "inside"))["error"]
    assert "p: passed over, as it is not local" in (await line.ask("cam:a.mid", "token", "inside"))["error"]
    assert "passed over" in await run_task(web, "inside.task.own")
    assert len(cloud.requests) == asked
    cloud.script += tools[0], Answer("Blind.")
    assert "1 earlier turn(s) were left out" in (await line.ask("and then?", ioserver="inside"))["warning"]

    # MCP.
    replies = {}
    for name in mcp.TOKENS:
        client = await mcp.Raw(web, name=name).open()
        await client.ask()
        await line.write(f"mcp.client.{name}.approval", "approve")
        calls = [step.calls[0] for step in (*tools, use("camera_get_frame", name="open"))]
        replies[name] = json.dumps(
            [(await client.post("tools/call", name=c.name, arguments=c.arguments))[1] for c in calls]
        )
    assert (colours_in(replies["laptop"]), colours_in(replies["other"])) == ({"green"}, {"green", "red"})

    assert (colours_in(received(cloud)), SAID in received(cloud)) == ({"green"}, False)
    assert (colours_in(received(local)), SAID in received(local)) == ({"red"}, True)


@pytest.mark.parametrize(
    ("before", "after", "is_kept"),
    [(True, True, False), (False, True, False), (True, None, False), (True, False, True), (False, None, True)],
)
async def test_a_saved_session_after_the_marks_have_changed(site, before, after, is_kept):
    """The turn with the picture has left the history, and the next repeats it. None: the camera is gone."""
    options = {"session_persist": True, "history_maxsize": 2}
    client = await site.start(cameras(site.home, before), "p.local = true", **options)
    site.stand_in.script += Answer(SAID), Answer(f"Again: {SAID}")
    await client.ask("who? cam:a.mid")
    await client.ask("again")
    client = await site.start("" if after is None else cameras(site.home, after), **options)
    warning = (await client.ask("and then?"))["warning"]
    assert (SAID in json.dumps(site.stand_in.requests[-1].body), "left out" in warning) == (is_kept, not is_kept)
    assert (await client.ask("more"))["warning"] == ""


async def test_the_gate_holds_where_nothing_before_it_did(site):
    site.configure(cameras(site.home))
    config = load(site.home)
    provider = type("Unreachable", (), {"profile": config.profiles["p"]})()
    gate = Gate(provider, Question("test", "", None), Trail(), Locality(config.cameras), None, None)
    with pytest.raises(TurnFailed, match=r"camera a is local-only, and p\.local is not true"):
        await gate.generate(Request(None, [UserMessage([Media("image", "", "image/jpeg", "", "a.mid")])], 1), None)

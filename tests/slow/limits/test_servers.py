"""Providers, cameras, HSYCO and a broker that send too much, or nothing."""

import asyncio
import json
import zlib
from contextlib import suppress

import pytest
from aiohttp import web as http

from sim.provider import Answer
from tests.support import media
from tests.support.capped import MB, passes
from tests.support.chat import Chat
from tests.support.http_servers import Endless, relay_to, serving
from tests.support.mqtt import Broker
from tests.support.site import KEY, WIRES
from tests.support.time import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

IN_FLIGHT = 24 * MB  # more than both sockets' buffers hold


def gzipped():
    packer = zlib.compressobj(wbits=31)
    start, piece = (packer.compress(b" " * MB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return Endless(piece, start, content_encoding="gzip")


def words(wire):
    """A stream that is sound in every event: visible text on one wire, and reasoning on the others."""
    text = "word " * 200_000
    start, event = {
        "anthropic": (
            [
                {"type": "message_start", "message": {"content": [], "usage": {}}},
                {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
            ],
            {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": text}},
        ),
        "openai": ([], {"type": "response.reasoning_summary_text.delta", "delta": text}),
        "openai_compatible": ([], {"choices": [{"index": 0, "delta": {"content": text}}]}),
        "gemini": ([], {"candidates": [{"content": {"parts": [{"text": text, "thought": True}]}}]}),
        "ollama": ([], {"message": {"role": "assistant", "thinking": text}, "done": False}),
    }[wire]
    if wire == "ollama":
        return Endless(json.dumps(event).encode() + b"\n", content_type="application/x-ndjson")
    *first, piece = (
        (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in [*start, event]
    )
    return Endless(piece.encode(), "".join(first).encode(), "text/event-stream")


@passes("Providers: A reply")
@pytest.mark.parametrize("wire", WIRES)
async def test_a_providers_endless_reply(capped, web, stand_in, wire):
    """A profile for each kind of reply, since two failures pause one."""
    stream_type = "application/x-ndjson" if wire == "ollama" else "text/event-stream"
    kinds = {"whole": Endless(), "error": Endless(status=500), "packed": gzipped(), "list": Endless()}
    kinds |= {"line": Endless(start=b"data: ", content_type=stream_type), "words": words(wire)}
    relay = relay_to(stand_in.url)

    async def provider(request):
        kind = request.path.split("/")[1]
        is_turn = request.method == "POST" and not request.path.endswith("/show")
        rest = request.clone(rel_url=request.path_qs.removeprefix(f"/{kind}"))
        return await (kinds[kind](request) if is_turn or kind == "list" else relay(rest))

    async with serving(provider) as url:
        options = {"provider": wire, "api_key": KEY, "ioserver": "true", "manager": "true"}
        profiles = [f"{kind}.{key} = {value}" for kind in kinds for key, value in options.items()]
        profiles += [f"{k}.base_url = {stand_in.base_url(wire).replace(stand_in.url, f'{url}/{k}')}" for k in kinds]
        settings = "".join(f"ioserver.{kind}.profile = {kind}\n" for kind in kinds)
        client = await capped.begin(settings, "\n".join(profiles), wire=wire)

        stand_in.script.append(Answer("x" * (8 * MB - 50_000)))
        assert len((await client.ask("long"))["response"]) == 8 * MB - 50_000
        too_large = "(its reply is larger than 8 MB)"
        await client.wait_for("list.connection", "offline")
        await until(lambda: kinds["list"].sent)
        for kind in "error", "packed":
            assert (await client.ask("hi", ioserver=kind))["error"].endswith(too_large), kind
        for number in range(10):
            client.send(f"IO whole.session.s{number}.send = hi")
        assert [await client.reply() for _ in range(10)] == ["OK"] * 10
        errors = [(await client.finished(f"s{number}", "whole"))["error"] for number in range(10)]
        assert all(errors) and any(error.endswith(too_large) for error in errors)

        manager = await web.manager()
        for kind, most in ("line", 8), ("words", 2 if wire == "openai_compatible" else 64):
            chat = await Chat.new(manager)
            assert await chat.ask("hi", model=f"{kind}/{await client.get(f'{kind}.model')}") == "error"
            assert f"its reply is larger than {most} MB" in chat.state["error"], kind
        await until(lambda: all(endless.sent for endless in kinds.values()))
        assert max(size for kind in kinds.keys() - {"words"} for size in kinds[kind].sent) < 8 * MB + IN_FLIGHT
        await capped.is_well(grown_mb=350)


async def test_a_provider_or_camera_that_never_finishes(capped, stand_in):
    async def dribble(request):
        await (response := http.StreamResponse(headers={"content-type": "image/jpeg"})).prepare(request)
        with suppress(ConnectionError):
            while True:
                await response.write(b" ")
                await asyncio.sleep(0.05)
        return response

    async with serving(dribble) as url:
        profile = f"slow.provider = anthropic\nslow.api_key = {KEY}\nslow.base_url = {url}\nslow.timeout = 1\n"
        settings = f"ioserver.slow.profile = slow\ncamera.slow.url = {url}\ncamera.slow.timeout = 1"
        client = await capped.begin(settings, profile + "slow.ioserver = true")
        assert "raise slow.timeout (no answer in 1 s)" in (await client.ask("hi", ioserver="slow"))["error"]
        assert (await client.ask("cam:slow"))["status"] == "idle"
        assert capped.site.prompt.startswith("[camera frame unavailable: slow - ")
        await capped.is_well(grown_mb=50)


@passes("Cameras: A JPEG over HTTP", "HSYCO: A reply of the Remote API")
async def test_cameras_and_hsyco_that_send_too_much(capped, site):
    jpeg = media.picture(format="JPEG")
    sizes = jpeg.index(b"\xff\xc0") + 5
    stills = {"/full": jpeg.ljust(32 * MB, b"\0"), "/bomb": jpeg[:sizes] + b"\xfd\xe8" * 2 + jpeg[sizes + 4 :]}
    stream = Endless(start=b"--a\r\n\r\n\xff\xd8", content_type="multipart/x-mixed-replace; boundary=a")
    endless = {"/still": Endless(start=jpeg[:-2]), "/packed": gzipped(), "/stream": stream, "/x/rioget": Endless()}

    async def server(request):
        return (
            http.Response(body=stills[request.path]) if request.path in stills else await endless[request.path](request)
        )

    async with serving(server) as url:
        options = "url = {url}/{name}", "timeout = 60", "on_demand = true"
        names = "still", "packed", "stream", "bomb", "full"
        settings = [f"camera.{name}.{option.format(url=url, name=name)}" for name in names for option in options]
        client = await capped.begin("\n".join([*settings, f"hsyco.url = {url}", "hsyco.password = marker-hsyco"]))
        await client.wait_for("driver.hsyco.error", "HSYCO's reply is larger than 128 MB")
        for name, reason in {
            "still": "larger than 32 MB",
            "packed": "larger than 32 MB",
            "stream": "holds no whole JPEG",
            "bomb": "more than 100 megapixels",
        }.items():
            values = await client.ask(f"cam:{name}", name)
            assert values["status"] == "idle" and reason in values["warning"] and reason in site.prompt
        assert (await client.ask("cam:full"))["warning"] == "" and media.colour_at(site.message.images[0]) == "red"
        assert max(endless["/still"].sent + stream.sent) < 32 * MB + IN_FLIGHT
        await capped.is_well(grown_mb=400)


@passes("cameras.md: `memory.seconds`, `memory.mb`")
async def test_a_camera_that_sends_far_more_than_its_memory_holds(capped, site):
    picture = media.picture(format="JPEG")
    comment = b"\xff\xfe\xff\xff".ljust(2**16 + 1, b"x")
    part = b"--a\r\n\r\n" + picture[:2] + comment * 64 + picture[2:] + b"\r\n"
    parts = 0

    async def camera(request):
        nonlocal parts
        response = http.StreamResponse(headers={"content-type": "multipart/x-mixed-replace; boundary=a"})
        with suppress(ConnectionError):
            await response.prepare(request)
            while True:
                await response.write(part)
                await asyncio.sleep(0.02)
                parts += 1
        return response

    async with serving(camera) as url:
        client = await capped.begin(f"camera.a.url = {url}\ncamera.a.memory.seconds = 3600\ncamera.a.timeout = 60")
        await until(lambda: parts * len(part) > 1_000 * MB, 300)
        assert (await client.ask("cam:a"))["warning"] == "" and media.colour_at(site.message.images[0]) == "red"
        await capped.is_well(grown_mb=250)


@passes("limits.line_bytes")
async def test_huge_messages_through_mosquitto(capped, site, tmp_path):
    broker, session = Broker("mosquitto", tmp_path), "hsyco/aigen/session"
    await broker.start()
    try:
        client = await capped.begin(f"mqtt.url = {broker.url}\nmqtt.mirror.z.topic = z/+")
        await client.wait_for("driver.mqtt.connection", "online")
        sender = await broker.dashboard("hsyco/aigen/rejected")
        refusal = "aigen.session.s.send: the payload is longer than 1048576 bytes (limits.line_bytes)"
        for times, size in enumerate([MB + 1, 100 * MB, 250 * MB], 1):
            sender.publish(f"{session}/s/send/set", b"x" * size)
            await until(lambda times=times: sender.payloads("hsyco/aigen/rejected").count(refusal) == times, 200)
        sender.publish("z/huge", b"x" * 100 * MB)
        sender.publish("z/full", b"x" * MB)
        await client.wait_for("z.full", "x" * MB)
        await capped.logged("the topic z/huge is not mirrored: the payload is longer than 1048576 bytes")
        sender.publish(f"{session}/s/send/set", b"x" * MB)
        await client.wait_for("aigen.session.s.status", "idle", "error")
        assert not capped.lines("connection to the broker")
        await capped.is_well(grown_mb=240)  # 64 MB are read ahead, and copied as that buffer moves
    finally:
        await broker.stop()

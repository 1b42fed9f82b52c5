"""Peers that take for ever. The driver's clock is moved, so that the deadlines are the real ones."""

import asyncio
import json
import socket
from contextlib import suppress
from pathlib import Path

import pytest
from aiohttp import web as http

from tests.support.capped import Capped, cookie_of, passes
from tests.support.chat import Chat
from tests.support.http_servers import relay_to, serving
from tests.support.running import PATIENCE
from tests.support.site import KEY, PASSWORD
from tests.support.time import until
from tests.support.web import sent, until_closed

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def post(caller, path):
    """The start of a request with a long body."""
    head = f"POST /api/manager{path} HTTP/1.1\r\nhost: localhost\r\ncookie: {cookie_of(caller)}\r\n"
    return f"{head}content-length: 9999\r\nconnection: close\r\n\r\n{{".encode()


async def pass_time(warped, seconds):
    """Only once the driver has read what was sent: it answers a later connection after those."""
    await warped.web.stranger().get("/session")
    await warped.skip(seconds)


async def dribble(warped, peers, minutes):
    """A byte every 30 s of the driver's time, however long the steps really take."""
    began = warped.now
    for step in range(1, minutes * 2 + 1):
        for _, writer in peers:
            writer.write(b" ")
        await pass_time(warped, max(0, began + 30 * step - warped.now))


@passes("Listeners: Signing in", "HTTP: Headers", "HTTP: Sending a body")
async def test_signing_in_headers_and_bodies(warped, web, site):
    await warped.begin()
    for size, answer in (4_096, "OK"), (4_097, "ERR auth"):
        stranger = await site.client(password=None)
        assert (await stranger.request(f"AUTH {PASSWORD}".ljust(size - 1))).startswith(answer)
    strangers = [await site.client(password=None) for _ in range(200)]
    await warped.client()
    await pass_time(warped, 11)
    assert all([(await stranger.line()).startswith("ERR auth") for stranger in strangers])

    manager = await web.manager()
    starts = b"", b"GET / HTTP/1.1\r\nhost: loc", post(web.stranger(), "/session")
    peers = [await sent(web, start) for start in starts * 60]
    await pass_time(warped, 23)
    for peer in peers:
        await until_closed(*peer)

    stalled = [await sent(web, post(manager, "/status/command")) for _ in range(200)]
    await pass_time(warped, 61)
    for peer in stalled:
        assert b"nothing more arrived for 60 s" in await until_closed(*peer)

    slow = await sent(web, post(manager, "/status/command"))
    await dribble(warped, [slow], 10)
    assert not slow[0].at_eof()
    await dribble(warped, [slow], 5)
    await pass_time(warped, 3)
    assert not await until_closed(*slow)
    await warped.is_well(grown_mb=80)


@passes("Assistant: Uploads being received")
async def test_uploads_that_dribble(warped, web):
    await warped.begin()
    manager, occupant = await web.manager(), await web.occupant()
    ours, theirs = [Chat(who, (await who.post("/assistant/conversations"))["id"]) for who in (manager, occupant)]
    slow = [await sent(web, post(manager, f"{ours.path}/uploads?name=slow")) for _ in range(2)]
    await dribble(warped, slow, 5)
    third = asyncio.create_task(ours.upload("third"))
    await theirs.upload("quick")
    await dribble(warped, slow, 1)
    assert not third.done()
    await dribble(warped, slow, 4)
    for peer in slow:
        assert b"the upload took more than 10 minutes" in await until_closed(*peer)
    await third
    await warped.is_well(grown_mb=40)


@passes("HTTP: Reading an answer")
async def test_peers_that_stop_reading(web):
    """The kernel keeps this deadline, and its clock cannot be moved, so the deadline is shortened."""
    patch = "from driver.web import listener\nassert listener.STALLED_SECONDS == 120\nlistener.STALLED_SECONDS = 1"
    async with Capped(web, patch) as capped:
        await capped.begin()
        peers = [socket.socket() for _ in range(100)]

        def held():
            """By the driver's side. Asking through a socket would be a sign of life."""
            ends = (line.split()[1:3] for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
            ports = {tuple(int(end.rpartition(":")[2], 16) for end in pair) for pair in ends}
            return ports & {(web.port, peer.getsockname()[1]) for peer in peers}

        try:
            for peer in peers:
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
                peer.connect(("127.0.0.1", web.port))
                peer.send(b"GET /static/controls.css HTTP/1.1\r\nhost: localhost\r\n\r\n" * 10)
            await until(lambda: not held(), PATIENCE)
        finally:
            for peer in peers:
                peer.close()
        await capped.is_well(grown_mb=60)
        await capped.stop()


async def test_peers_that_leave_with_requests_queued_leave_no_traceback(capped, web):
    await capped.begin()
    for _ in range(100):
        with socket.create_connection(("127.0.0.1", web.port)) as peer:
            peer.send(b"GET /static/controls.css HTTP/1.1\r\nhost: localhost\r\n\r\n" * 10)
        await web.stranger().get("/session")
    await capped.is_well(grown_mb=60)


@passes("Providers: A reply")
async def test_a_stream_that_lasts_over_an_hour(warped, web, stand_in):
    relay, words = relay_to(stand_in.url), asyncio.Queue()

    async def provider(request):
        if request.method != "POST":
            return await relay(request)
        await (response := http.StreamResponse(headers={"content-type": "text/event-stream"})).prepare(request)
        with suppress(ConnectionError):
            while True:
                event = {"choices": [{"index": 0, "delta": {"content": await words.get()}}]}
                await response.write(f"data: {json.dumps(event)}\n\n".encode())
        return response

    async with serving(provider) as url:
        options = {"provider": "openai_compatible", "api_key": KEY, "manager": "true", "timeout": 3_000}
        options["base_url"] = stand_in.base_url("openai_compatible").replace(stand_in.url, url)
        await warped.begin(profile="\n".join(f"slow.{key} = {value}" for key, value in options.items()))
        manager = await web.manager()
        [model, *_] = [
            each["id"] for each in (await manager.get("/assistant/models"))["models"] if "slow/" in each["id"]
        ]
        chat = await Chat.new(manager)
        await chat.start("hi", model=model)
        for word in "one ", "two ", "three ":
            words.put_nowait(word)
            chat = await Chat.open(manager, chat.id)  # a skip outlasts a WebSocket's ping
            await chat.until(lambda chat=chat, word=word: word.strip() in chat.lines[-1])
            assert chat.state["status"] == "thinking"
            await warped.skip(1_201)
        chat = await Chat.open(manager, chat.id)
        await chat.until(lambda: chat.state["status"] == "error")
        assert "the answer did not end" in chat.state["error"]
        await warped.is_well(grown_mb=80)

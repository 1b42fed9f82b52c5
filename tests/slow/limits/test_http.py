"""Requests, uploads, WebSocket messages, projects and saved conversations."""

import asyncio
import json
from contextlib import suppress

import aiohttp
import pytest

from sim.provider import Answer
from tests.support import mcp
from tests.support.capped import GB, MB, cookie_of, passes, sparse
from tests.support.chat import Chat
from tests.support.project_files import one_page, write_project
from tests.support.web import Refusal

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


async def answer_to(web, head, piece=b""):
    """The status line, or "" for a hang-up. `piece` is sent again and again until then, and never comes to a GB."""
    reader, writer = await asyncio.open_connection("127.0.0.1", web.port)
    writer.write(head.encode())
    answer = asyncio.create_task(reader.readline())
    try:
        with suppress(ConnectionError):
            for _ in range(GB // len(piece) if piece else 0):
                if answer.done():
                    break
                writer.write(piece)
                await writer.drain()
                await asyncio.sleep(0)
        with suppress(ConnectionError):
            return (await answer).decode().strip()
        return ""
    finally:
        writer.close()


@passes(
    "limits.file_mb",
    "HTTP: Headers",
    "HTTP: A JSON body, or a WebSocket message",
    "Assistant: A message",
    "MCP: A request",
    "Listeners: Signing in",
)
async def test_requests_are_refused_before_their_end(capped, web):
    await capped.begin(mcp.CLIENTS)
    chat = await Chat.new(manager := await web.manager())
    known = f"cookie: {cookie_of(manager)}\r\nauthorization: Bearer {mcp.TOKENS['laptop']}\r\n"
    known += "accept: application/json, text/event-stream\r\ncontent-type: application/json\r\n"
    chunk = b"10000\r\n" + b" " * 2**16 + b"\r\n"
    for path, most in {
        "/api/manager/session": 4096,
        f"/api/manager{chat.path}/messages": MB,
        f"/api/manager{chat.path}/uploads?name=a": 12 * MB,
        "/api/manager/code/edit": 4 * MB,
        "/mcp": 4 * MB,
    }.items():
        head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\n{known}"
        for size in most + 1, 100 * GB:
            assert " 413 " in await answer_to(web, f"{head}content-length: {size}\r\n\r\n"), path
        endless = (answer_to(web, f"{head}transfer-encoding: chunked\r\n\r\n", chunk) for _ in range(10))
        assert all(" 413 " in answer for answer in await asyncio.gather(*endless)), path
    for head, piece in ("GET /", b"a" * 2**16), ("GET / HTTP/1.1\r\n", b"a: b\r\n" * 10_000):
        assert await answer_to(web, head, piece) in ("HTTP/1.1 400 Bad Request", "")
    assert " 200 " in await answer_to(web, f"GET / HTTP/1.1\r\nhost: localhost\r\na: {'b' * 65_000}\r\n\r\n")

    await manager.request("PATCH", chat.path, data=json.dumps({"title": "Full"}).ljust(MB))
    with pytest.raises(Refusal, match="a message takes 100,000 characters"):
        await chat.ask("x" * 100_001)
    assert await chat.ask("x" * 100_000) == "idle"
    await capped.is_well(grown_mb=120)


@passes("limits.attachments", "assistant.cache.mb", "session-files.md: all together `assistant.cache.mb`")
async def test_uploads_many_at_once(capped, web):
    await capped.begin("assistant.cache.mb = 100")
    chat, data = await Chat.new(await web.manager()), bytes(12 * MB)
    await asyncio.gather(*(chat.upload(f"{number}.txt", data) for number in range(32)))
    assert len((await Chat.open(chat.caller, chat.id)).tags) == 8
    chat = await Chat.new(chat.caller)
    for number in range(32):
        await chat.upload(f"{number}.txt")
    with pytest.raises(Refusal, match="a message takes at most 32 files"):
        await chat.upload("more.txt")
    await capped.is_well(grown_mb=250)


@passes("HTTP: A JSON body, or a WebSocket message", "HTTP: Feeds on one page")
async def test_websocket_messages_and_watches(capped, web):
    await capped.begin()
    manager = await web.manager()
    for size in MB + 1, 200 * MB:
        async with manager.http.ws_connect(f"{manager.base}/live") as socket:
            await socket.send_str('{"id": 0}'.ljust(MB))
            assert await socket.receive_json() == {"id": 0}
            with suppress(ConnectionError):
                await socket.send_str('{"id": 0}'.ljust(size))
            assert (await socket.receive()).type is not aiohttp.WSMsgType.TEXT
            assert socket.close_code in (1009, 1006)  # too large, unless a reset overtakes that
    async with manager.http.ws_connect(f"{manager.base}/live") as socket:
        for number in range(1, 1_001):
            await socket.send_json({"id": number, "feed": "conversations"})
        errors = [(await socket.receive_json()).get("error") for _ in range(1_000)]
        assert errors.count("a page can watch 64 things at once") == 1_000 - 64
    await capped.is_well(grown_mb=40)


@passes("Projects: A file", "Code Editor: A file")
async def test_projects_and_the_code_editors_files(capped, web, site):
    def nested(depth):
        return one_page("<container>" * (depth - 2) + "</container>" * (depth - 2))

    def attributed(count):
        return one_page("<text " + " ".join(f'a{number}=""' for number in range(count)) + "/>")

    await capped.begin()
    occupant, manager = await web.occupant(), await web.manager()

    async def problem(name):
        return (await (await occupant.watch("project", name=name)).next()).get("problem", "")

    for make, most, gross, cause in (
        (lambda size: one_page("").ljust(size), 4 * MB, 40 * MB, "larger than 4 MB"),
        (lambda count: one_page("<text/>" * (count - 2)), 20_000, 500_000, "more than 20000 elements"),
        (nested, 32, 150_000, "nested more than 32 deep"),
        (attributed, 256, 300_000, "more than 256 attributes"),
    ):
        for size in most, most + 1, gross:
            write_project(site.home, make(size), f"p{size}")
            found = await problem(f"p{size}")
            assert cause in found if size > most else not found
    sparse(site.home / "www/projects/huge/index.xml")
    assert "larger than 4 MB" in await problem("huge")
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    write_project(site.home, f'<!DOCTYPE project [<!ENTITY e0 "a">{entities}]>{one_page("&e12;")}', "laughs")
    assert "DOCTYPE" in await problem("laughs")

    (site.home / "www/full.txt").write_text("x" * MB)
    await manager.post("/code/open", name="www/full.txt")
    for size in MB + 1, 100 * GB:
        sparse(site.home / f"www/{size}.txt", size, b"x" * MB)
        with pytest.raises(Refusal, match="takes up to 1 MB"):
            await manager.post("/code/open", name=f"www/{size}.txt")
    await capped.is_well(grown_mb=150)


@passes("assistant.conversations", "assistant.runs")
async def test_conversations_and_runs_of_one_person(capped, web, stand_in):
    await capped.begin("assistant.conversations = 5")
    manager, gate = await web.manager(), asyncio.Event()
    chats = [await Chat.new(manager) for _ in range(5)]
    stand_in.script += [Answer("Late.", gate=gate)] * 4
    for chat in chats[:4]:
        await chat.start("hi")
    with pytest.raises(Refusal, match="4 of your conversations are being answered already"):
        await chats[4].start("hi")
    gate.set()
    assert [await chat.ended() for chat in chats[:4]] + [await chats[4].ask("hi")] == ["idle"] * 5
    for _ in range(200):
        with pytest.raises(Refusal, match="you can keep 5 conversations"):
            await Chat.new(manager)
    await capped.is_well(grown_mb=40)


@passes("assistant.disk.mb")
async def test_saved_conversations_have_a_total_and_none_is_deleted(capped, web, site):
    names = "first", "second", "third", "fourth", "fifth"
    others = "".join(f"client.user.{name}.password = marker-{name}-password\n" for name in names[2:])
    await capped.begin(f"assistant.disk.mb = 1\n{others}", session_persist="true")

    async def filled(caller, cause):
        chats = []
        with pytest.raises(Refusal, match=cause):
            for _ in range(100):
                chat = await Chat.new(caller)
                assert await chat.ask("x" * 20_000) == "idle"
                chats.append(chat)
        return chats

    def megabytes(folders):
        return sum(path.stat().st_size for path in site.home.glob(f"state/assistant/{folders}/*/*")) / MB

    for name in names:
        await (occupant := web.stranger("client")).post("/session", name=name, password=f"marker-{name}-password")
        await filled(occupant, "your conversations take 0.25 MB" if name in names[:3] else "occupants' .* take 1 MB")
    assert 0.25 <= megabytes("client-first") < 0.3 and 1 <= megabytes("client-*") < 1.05
    full = r"your conversations take 1 MB \(assistant.disk.mb\); delete some"
    chats = await filled(manager := await web.manager(), full)
    assert 1 <= megabytes("manager") < 1.05
    await capped.is_well(grown_mb=60)

    await capped.stop()
    await capped.start()
    chats = [await Chat.open(manager, chat.id) for chat in chats]
    assert all(len(chat.entries) == 2 for chat in chats)
    with pytest.raises(Refusal, match=full):
        await chats[0].ask("more")
    await manager.delete(chats[1].path)
    assert await chats[0].ask("more") == "idle"

import asyncio
import base64
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from mcp.shared.exceptions import MCPError

from driver.config.load import load
from driver.config.properties import ConfigError
from driver.mcp.activity import PRESENT_SECONDS
from driver.mcp.sessions import IDLE_SECONDS, MOST_SESSIONS
from driver.tools.catalog import Toolbox
from providers.messages import Media, ToolResult
from tests.support import media
from tests.support.cameras import keys
from tests.support.mcp import APPROVAL, CLIENTS, NEW, OLD, TOKENS, Raw, approved, sdk_client, start
from tests.support.time import until

OPEN = {"approval_request", "approval_status", "handbook_search", "handbook_open", "handbook_list"}


async def test_the_sdks_client_lists_and_calls(web, revision):
    await start(web, wait=45)
    (web.site.home / "red.jpg").write_bytes(media.picture("red", format="JPEG"))
    async with sdk_client(web.url, revision) as client:
        tools = {tool.name.removeprefix("hsyco_"): tool for tool in (await client.list_tools()).tools}
        assert OPEN | {"io_query", "io_set", "code_run"} <= tools.keys()
        assert not {"tool_result_read", "skill_read"} & tools.keys()
        assert not re.search(r"anyOf|\$ref", str([tool.input_schema for tool in tools.values()]))
        assert (tools["io_set"].title, tools["camera_get_frame"].title) == ("Set I/O", "Get camera frame")
        hints = {name: tool.annotations for name, tool in tools.items()}
        destructive = {name for name in hints if hints[name].destructive_hint}
        assert destructive == {"io_set", "vars_set", "ui_set", "project_apply_edits", "ce_apply_edits"}
        assert hints["io_query"].read_only_hint and hints["io_query"].idempotent_hint
        assert not (hints["io_set"].read_only_hint or hints["io_set"].idempotent_hint)
        assert not hints["approval_request"].read_only_hint

        result = await approved(web, client.call_tool("hsyco_vars_set", {"name": "x", "value": 5, "delete": None}))
        assert (result.is_error, web.site.table.get("$x")) == (False, "5")
        result = await client.call_tool("hsyco_vars_query", {"pattern": "", "offset": "0"})
        assert "$x" in result.content[0].text
        result = await client.call_tool("hsyco_vars_set", {"name": "y", "value": "1"})
        assert result.is_error and "mcp.client.laptop.writable" in result.content[0].text
        result = await client.call_tool("hsyco_io_query", {"colour": "red"})
        assert result.is_error and "colour: no such argument" in result.content[0].text
        _, image = (await client.call_tool("hsyco_image_read", {"path": "red.jpg"})).content
        assert (image.type, image.mime_type) == ("image", "image/jpeg")
        assert media.colour_at(base64.b64decode(image.data)) == "red"


async def test_a_camera_frame_comes_back_as_a_masked_image(web, revision):
    (web.site.home / f"{datetime.now(UTC):%Y%m%d-%H%M%S}.jpg").write_bytes(media.picture("red", format="JPEG"))
    camera = keys(recordings="%Y%m%d-%H%M%S.jpg", recordings__timezone="UTC", mask__left="0%, 0%, 50%, 100%")
    await start(web, camera, wait=45)
    async with sdk_client(web.url, revision) as client:
        caption, image = (await approved(web, client.call_tool("hsyco_camera_get_frame", {"name": "a"}))).content
    assert caption.text.startswith("[camera a, recorded 2") and image.mime_type == "image/jpeg"
    picture = media.opened(base64.b64decode(image.data))
    assert [picture.getpixel((picture.width * n // 4, 20))[0] > 60 for n in (1, 3)] == [False, True]


async def test_a_document_comes_back_as_an_embedded_resource(web, revision, monkeypatch):
    """No tool that MCP has today returns one."""

    async def call(self, call):
        return ToolResult(call, "Here.", [Media("pdf", "a b.pdf", "application/pdf", "JVBERi0=")])

    monkeypatch.setattr(Toolbox, "call", call)
    await start(web)
    _, body = await (await Raw(web, revision).open()).post("tools/call", name="hsyco_handbook_list")
    resource = {"uri": "aigen://documents/a%20b.pdf", "mimeType": "application/pdf", "blob": "JVBERi0="}
    assert body["result"]["content"][1] == {"type": "resource", "resource": resource}


async def test_the_earliest_revisions_work(web):
    await start(web)
    for revision in "2024-11-05", "2025-03-26", "2025-06-18":
        client = await Raw(web, revision).open()
        assert await client.tools() > OPEN and await client.state() == "none"


async def test_a_client_reads_its_own_files_only(web, revision):
    manager = await start(web, wait=45)
    async with sdk_client(web.url, revision) as client:
        result = await approved(web, client.call_tool("hsyco_artifact_create", {"name": "a.txt", "content": "é,2"}))
        uri = result.content[0].text.split()[-1]
        assert [(each.uri, each.name) for each in (await client.list_resources()).resources] == [(uri, "a.txt")]
        assert (await client.read_resource(uri)).contents[0].text == "é,2"
        path = re.search(rf"{web.url}/api/manager(/files/\w+)", result.content[0].text)[1]
        assert await manager.get(path) == "é,2".encode()

        other = await Raw(web, revision, "other").open()
        await web.line.write("mcp.client.other.approval", f"approve {await other.ask()}")
        assert "error" in (await other.post("resources/read", uri=uri))[1]
        await web.line.write(APPROVAL, "revoke")
        with pytest.raises(MCPError, match="no such file"):
            await client.read_resource(uri)


async def test_bundles_narrow_listing_and_calling(web, revision):
    await start(web, "mcp.client.other.tools = catalog, runtime_sessions")
    client = await Raw(web, revision, query="?toolBundles=catalog,runtime_events").open()
    assert await client.tools() == OPEN | {"catalog_get", "catalog_search", "events_errors"}
    assert "there is no tool" in await client.call("vars_set", name="x", value="1")
    assert await client.state() == "none"
    await web.line.write(APPROVAL, f"approve {await client.ask()}")
    assert "there is no tool" in await client.call("vars_set", name="x", value="1")

    client.query = "?toolbundles=catalog"
    assert await client.state() == "approved"
    client.query = ""
    assert "which is pending" in await client.call("vars_set", name="x", value="1")
    client.query = "?toolBundles=none"
    assert await client.tools() == OPEN
    client.query = "?toolBundles=catalog,doc"
    response, body = await client.post("tools/list")
    assert (response.status, body["error"]["message"]) == (400, "toolBundles: doc is no bundle; did you mean docs?")

    capped = await Raw(web, revision, "other").open()
    assert await capped.tools() == OPEN | {"catalog_get", "catalog_search", "sessions_list"}
    capped.query = "?toolBundles=runtime_control"
    assert await capped.tools() == OPEN


async def test_tokens_and_guessing(web, virtual_time, caplog):
    await start(web, "mcp.client.weak.token = secret")
    assert "mcp.client.weak.token could be guessed" in caplog.text and "laptop.token could" not in caplog.text
    at_work, newcomer, weak, guesser = Raw(web), Raw(web, name="other"), Raw(web), Raw(web)
    weak.headers["Authorization"] = "bearer secret"
    assert (await at_work.status(), await weak.status()) == (200, 200)

    for header in ["", "Basic abc", *["Bearer an-old-token"] * 8]:
        guesser.headers["Authorization"] = header
        response, _ = await guesser.post("tools/list")
        assert (response.status, response.headers["WWW-Authenticate"]) == (401, 'Bearer realm="aigen"')
    for guess in range(10):
        await virtual_time.advance(61)
        guesser.headers["Authorization"] = f"Bearer {TOKENS['laptop'][:-1]}é{guess}"
        assert await guesser.status() == 401
    assert [await each.status() for each in (guesser, newcomer, weak, at_work)] == [429, 429, 429, 200]
    await virtual_time.advance(61)
    assert await newcomer.status() == 200
    assert "marker" not in caplog.text


async def test_other_sites_and_odd_requests_are_refused(web):
    await start(web)
    for header, status in ({"Origin": "http://elsewhere.example"}, 403), ({"Host": "elsewhere.example"}, 421):
        async with (client := Raw(web)).http.post(client.url, headers=client.headers | header) as response:
            assert response.status == status
    for method, body, status in ("GET", None, 405), ("POST", b"{", 400), ("POST", b"[]", 400):
        headers = client.headers | {"Content-Type": "application/json"}
        async with client.http.request(method, client.url, data=body, headers=headers) as response:
            assert response.status == status
    assert await web.line.get("mcp.client.laptop.sessions") == "0"


async def test_sessions_are_their_clients_own_bounded_and_expire(web, virtual_time):
    await start(web)
    kept, forgotten, thief = await Raw(web, OLD).open(), await Raw(web, OLD).open(), Raw(web, OLD, "other")
    await web.line.write(APPROVAL, f"approve {await kept.ask()}")
    thief.headers["Mcp-Session-Id"] = kept.headers["Mcp-Session-Id"]
    assert (await thief.status(), await thief.close()) == (404, 404)

    await forgotten.ask()
    for _ in range(MOST_SESSIONS - 1):
        newest = await Raw(web, OLD).open()
    assert (await forgotten.status(), await kept.state(), await newest.status()) == (404, "approved", 200)
    assert [await web.line.get(name) for name in (APPROVAL, "mcp.client.laptop.sessions")] == ["approved", "32"]
    await virtual_time.advance(IDLE_SECONDS + 1)
    await until(lambda: web.site.table.get("mcp.client.laptop.sessions") == "0")
    assert await kept.status() == 404


async def test_activity_is_published_without_what_was_said(web, virtual_time, caplog):
    caplog.set_level("DEBUG", "driver")
    await start(web)
    client = Raw(web, software="private-software")
    await web.line.write(APPROVAL, f"approve {await client.ask(reason='private-reason')}")
    await client.call("private-tool")
    assert await web.line.get("mcp.client.laptop.tool") == "unknown"
    await client.call("vars_query", pattern="private-argument")
    assert "MCP client laptop at 127.0.0.1" in await client.call("sessions_list")
    values = await web.line.select("mcp.client.laptop.*")
    assert "private" not in str(values) + caplog.text
    expected = {"calls": "4", "failures": "1", "tool": "hsyco_sessions_list", "active": "1", "address": "127.0.0.1"}
    assert {name: values[f"mcp.client.laptop.{name}"] for name in expected} == expected
    manual = (Path(__file__).parents[2] / "docs/mcp.md").read_text()
    assert not [name for name in values if f"`{name.removeprefix('mcp.client.laptop.')}`" not in manual]

    await virtual_time.advance(PRESENT_SECONDS + 1)
    assert await web.line.get("mcp.client.laptop.active") == "0"
    other = Raw(web, name="other")
    await web.line.write("mcp.client.other.approval", f"approve {await other.ask()}")
    assert "laptop" not in await other.call("sessions_list")


@pytest.mark.slow
async def test_a_stop_answers_the_calls_that_wait(web):
    await start(web, wait=45)
    clients = [await Raw(web, revision).open() for revision in (OLD, NEW)]
    calls = asyncio.gather(*(client.post("tools/call", name="hsyco_io_query") for client in clients))
    await until(lambda: "," in web.site.table.get(f"{APPROVAL}.ids"))
    await web.site.stop()
    assert [body["error"]["message"] for _, body in await calls] == ["the driver is stopping"] * 2


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("mcp.client.a.token = pässword", "expected only ASCII"),
        ("mcp.client.laptop.tools = doc", "did you mean docs?"),
        ("mcp.approval.minutes = 0", "greater than 0"),
    ],
)
async def test_wrong_settings_stop_the_start(site, line, problem):
    site.configure(CLIENTS + line)
    with pytest.raises(ConfigError, match=problem):
        load(site.home)

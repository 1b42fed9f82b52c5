"""MCP's own conformance suite and inspector, against the driver in its own process."""

import asyncio
import json
import re
from contextlib import asynccontextmanager

import pytest

from sim.process import free_port
from tests.support.command import COMMAND
from tests.support.mcp import CLIENTS, NEW, OLD, TOKENS, approved
from tests.support.services import node_tool

pytestmark = pytest.mark.slow

AUTHORIZATION = f"Authorization: Bearer {TOKENS['laptop']}"
BOTH = ["tools-list", "tools-call-error", "resources-list", "server-sse-multiple-streams", "dns-rebinding-protection"]
APPLICABLE = {
    OLD: [*BOTH, "server-initialize", "server-session-lifecycle", "ping"],
    NEW: [*BOTH, "server-stateless", "http-header-validation", "caching", "sep-2164-resource-not-found"],
}
# Every other scenario must be one of these. tests/mcp tries text, pictures and files on the real tools.
NOT_APPLICABLE = {
    r"tools-call-.*|json-schema-2020-12|resources-read-.*|resources-templates-read|http-custom-header-.*": (
        "they need the tools and resources of the suite's own example server, such as test_image_content"
    ),
    r"prompts-.*|completion-.*|logging-.*|resources-(un)?subscribe|tasks-.*": "the server declares no such capability",
    r"elicitation-.*|input-required-.*": "the server never asks its client: the Manager approves",
    r"server-sse-polling": "answers are plain JSON, with no stream to resume",
}
NOT_APPLICABLE_CHECKS = {
    "sep-2549-prompts-list-caching-hints": "there are no prompts",
    "sep-2575-server-rejects-undeclared-capability": "it needs the example tool test_missing_capability",
    "sep-2575-missing-capability-http-400": "it needs the example tool test_missing_capability",
}


@asynccontextmanager
async def with_token(port):
    """The suite cannot send a header, so this relay adds it. It changes no other byte."""

    async def copy(reader, writer, change):
        try:
            while data := await reader.read(2**20):
                writer.write(change(data))
        finally:
            writer.close()

    def signed(data):
        return data.replace(b" /mcp HTTP/1.1\r\n", f" /mcp HTTP/1.1\r\n{AUTHORIZATION}\r\n".encode())

    async def serve(reader, writer):
        from_driver, to_driver = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(reader, to_driver, signed), copy(from_driver, writer, bytes), return_exceptions=True)

    own_port = free_port()
    async with await asyncio.start_server(serve, "127.0.0.1", own_port):
        yield f"http://127.0.0.1:{own_port}/mcp"


@pytest.mark.parametrize("revision", [OLD, NEW])
async def test_conformance(web, tmp_path, revision):
    web.configure(CLIENTS + "mcp.approval.wait = 0")
    async with web.site.process(), with_token(web.port) as url:
        arguments = "server", "--url", url, "--requirements", revision, "--output-dir", tmp_path / "results"
        await asyncio.to_thread(node_tool, "conformance", *arguments, home=tmp_path)
    results = {
        re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.+", path.parent.name)[1]: json.loads(path.read_text())
        for path in tmp_path.glob("results/*/checks.json")
    }
    for scenario in APPLICABLE[revision]:
        checks = [check for check in results.pop(scenario) if check["id"] not in NOT_APPLICABLE_CHECKS]
        assert not [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
        assert any(check["status"] == "SUCCESS" for check in checks), scenario
    assert not [scenario for scenario in results if not re.fullmatch("|".join(NOT_APPLICABLE), scenario)]
    assert "ERROR" not in (web.site.home / "driver.log").read_text()


@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_the_inspector(web, tmp_path, transport):
    web.configure(f"{CLIENTS}mcp.client.laptop.writable = $x")
    server = {
        "http": {"type": "http", "url": f"{web.url}/mcp", "headers": dict([AUTHORIZATION.split(": ")])},
        "stdio": {
            "command": COMMAND[0],
            "args": [*COMMAND[1:], "mcp", "--home", str(web.site.home), "--client=laptop"],
        },
    }[transport]
    (settings := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"aigen": server}}))

    async def inspect(*arguments):
        arguments = "--cli", "--config", settings, "--server", "aigen", "--method", *arguments
        result = await asyncio.to_thread(node_tool, "mcp-inspector", *arguments, home=tmp_path)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    async with web.site.process():
        web.line = await web.site.client()
        # With --strict, it fails on a schema that some client could not take.
        tools = {tool["name"]: tool for tool in (await inspect("tools/list", "--strict"))["tools"]}
        assert tools["hsyco_io_query"]["annotations"]["readOnlyHint"]
        call = inspect("tools/call", "--tool-name", "hsyco_vars_set", "--tool-arg", "name=x", "value=7")
        assert not (await approved(web, call)).get("isError")
        assert await web.line.get("$x") == "7"

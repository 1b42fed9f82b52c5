"""MCP clients for the driver: the SDK's own, and one of raw HTTP."""

import asyncio
from contextlib import asynccontextmanager
from itertools import count
from textwrap import dedent

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

TOKENS = {"laptop": "marker-laptop-token-0123456789", "other": "marker-other-token-0123456789"}
CLIENTS = "".join(f"mcp.client.{name}.token = {token}\n" for name, token in TOKENS.items())
APPROVAL = "mcp.client.laptop.approval"
OLD, NEW = "2025-11-25", "2026-07-28"
MODES = {OLD: "legacy", NEW: "auto"}


async def start(web, settings="", wait=0):
    """Returns the Manager. The client `laptop` may write the variables $x*."""
    return await web.start(f"{CLIENTS}mcp.client.laptop.writable = $x*\nmcp.approval.wait = {wait}\n{dedent(settings)}")


@asynccontextmanager
async def sdk_client(url, revision, query="", name="laptop"):
    headers = {"Authorization": f"Bearer {TOKENS[name]}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=100) as http,
        Client(streamable_http_client(f"{url}/mcp{query}", http_client=http), mode=MODES[revision]) as client,
    ):
        assert client.protocol_version == revision
        yield client


async def approved(web, call):
    """The result of a call that is approved as it waits."""
    waiting = asyncio.ensure_future(call)
    await web.line.wait_for(APPROVAL, "pending")
    await web.line.write(APPROVAL, "approve")
    return await waiting


def message(revision, method, number=1, software="raw", **params):
    info = {"name": software, "version": "1"}
    if method == "initialize":
        params = {"protocolVersion": revision, "capabilities": {}, "clientInfo": info}
    elif revision == NEW:
        meta = {"protocolVersion": NEW, "clientCapabilities": {}, "clientInfo": info}
        params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": number} if number else {})


class Raw:
    def __init__(self, web, revision=NEW, name="laptop", query="", software="raw"):
        self.http, self.url, self.revision, self.query = web.stranger().http, f"{web.url}/mcp", revision, query
        self.headers = {"Authorization": f"Bearer {TOKENS[name]}", "Accept": "application/json, text/event-stream"}
        self._ids, self._software = count(1), software

    async def open(self):
        if self.revision != NEW:
            response, _ = await self.post("initialize")
            self.headers["Mcp-Session-Id"] = response.headers["Mcp-Session-Id"]
            await self.post("notifications/initialized", number=None)
        return self

    async def close(self):
        async with self.http.delete(self.url, headers=self.headers) as response:
            return response.status

    async def post(self, method, number=0, **params):
        headers = self.headers | {"MCP-Protocol-Version": self.revision, "Mcp-Method": method}
        if named := params.get("name") or params.get("uri"):
            headers["Mcp-Name"] = named
        body = message(self.revision, method, next(self._ids) if number == 0 else number, self._software, **params)
        async with self.http.post(self.url + self.query, json=body, headers=headers) as response:
            return response, await response.json(content_type=None)

    async def status(self):
        return (await self.post("tools/list"))[0].status

    async def tools(self):
        return {tool["name"].removeprefix("hsyco_") for tool in (await self.post("tools/list"))[1]["result"]["tools"]}

    async def call(self, tool, /, number=0, **arguments):
        """Its text, which starts with Error: exactly when it is marked as one."""
        _, body = await self.post("tools/call", number, name=f"hsyco_{tool}", arguments=arguments)
        text = body["result"]["content"][0]["text"]
        assert body["result"].get("isError", False) == text.startswith("Error: ")
        return text

    async def state(self):
        return (await self.call("approval_status")).partition(":")[0]

    async def ask(self, **arguments):
        """The request's ID."""
        text = await self.call("approval_request", **arguments)
        assert text.startswith("pending: request "), text
        return text.split()[2]

"""A tool call over MCP, beside the same call to an empty server on the SDK. The two take turns, in one run."""

import asyncio
import json
import statistics
import sys
import time
from contextlib import asynccontextmanager
from itertools import product

from benchmarks.support.figures import heading, row
from benchmarks.support.rig import cpu_seconds
from benchmarks.support.sites import hosting, partly_lit, temporary_web, write_catalog
from sim.process import free_port
from sim.provider import StandIn
from tests.support.mcp import APPROVAL, CLIENTS, NEW, OLD, TOKENS, message, sdk_client
from tests.support.site import Site

# The first is protected and does next to nothing, so it shows what serving a call costs.
CALLS = {"hsyco_sessions_list": {}, "hsyco_io_query": {"kind": "light", "value": "on"}}
ROUNDS, CALLS_A_ROUND = 40, 25


def serve_empty(port: int) -> None:
    """At its quickest: JSON answers, no token and no listing for each call, on the driver's own HTTP stack."""
    import mcp_types as types
    import uvicorn
    from mcp.server.lowlevel import Server

    async def call(context, params):
        return types.CallToolResult(content=[types.TextContent(text="")])

    async def tools(context, params):
        return types.ListToolsResult(tools=[types.Tool(name=name, input_schema={"type": "object"}) for name in CALLS])

    server = Server("empty", on_call_tool=call, on_list_tools=tools, get_tool_input_schema=lambda name: None)
    app = server.streamable_http_app(json_response=True)
    uvicorn.run(app, port=port, loop="uvloop", log_level="warning", access_log=False)


class Connection:
    """Bare HTTP on one connection, since a client library's own time would hide the difference."""

    def __init__(self, port: int, pid: int, revision: str) -> None:
        self.port, self.pid, self.revision = port, pid, revision
        self.headers = {"Host": f"127.0.0.1:{port}", "Authorization": f"Bearer {TOKENS['laptop']}"}
        self.headers |= {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}

    async def open(self) -> "Connection":
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        if self.revision == OLD:
            headers, _ = await self.exchange(self.request("initialize"))
            self.headers["Mcp-Session-Id"] = headers["mcp-session-id"]
            await self.exchange(self.request("notifications/initialized", None))
        return self

    def request(self, method: str, number: int | None = 1, **params: object) -> bytes:
        body = json.dumps(message(self.revision, method, number, **params))
        headers = self.headers | {"MCP-Protocol-Version": self.revision, "Mcp-Method": method}
        headers |= {"Mcp-Name": params.get("name", ""), "Content-Length": len(body)}
        return "\r\n".join(["POST /mcp HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items()), "", body]).encode()

    async def exchange(self, request: bytes) -> tuple[dict[str, str], bytes]:
        self.writer.write(request)
        lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().splitlines()[1:-1]
        headers = dict(line.split(": ", 1) for line in lines)
        return headers, await self.reader.readexactly(int(headers["content-length"]))

    async def times(self, tool: str, number: int) -> list[float]:
        request, times = self.request("tools/call", name=tool, arguments=CALLS.get(tool, {})), []
        for _ in range(number):
            began = time.perf_counter()
            _, body = await self.exchange(request)
            times.append((time.perf_counter() - began) * 1e3)
            assert not json.loads(body)["result"].get("isError"), body
        return times


class SdkConnection:
    """What a program on the SDK's client sees."""

    def __init__(self, client, pid: int) -> None:
        self.client, self.pid = client, pid

    async def times(self, tool: str, number: int) -> list[float]:
        times = []
        for _ in range(number):
            began = time.perf_counter()
            result = await self.client.call_tool(tool, CALLS.get(tool, {}))
            times.append((time.perf_counter() - began) * 1e3)
            assert not result.is_error, result
        return times


@asynccontextmanager
async def connected(kind: str, revision: str, port: int, pid: int):
    if kind == "bare HTTP":
        yield await Connection(port, pid, revision).open()
    else:
        async with sdk_client(f"http://127.0.0.1:{port}", revision) as client:
            yield SdkConnection(client, pid)


@asynccontextmanager
async def empty_server():
    port = free_port()
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", "benchmarks.mcp", str(port))
    try:
        async with asyncio.timeout(60):
            while True:
                try:
                    (await asyncio.open_connection("127.0.0.1", port))[1].close()
                    break
                except OSError:
                    await asyncio.sleep(0.1)
        yield port, process.pid
    finally:
        process.terminate()
        await process.wait()


async def compare(ours, empty, tool: str) -> list[str]:
    times = {ours: [], empty: []}
    for connection in times:
        await connection.times(tool, CALLS_A_ROUND)
    began = {connection: cpu_seconds(connection.pid) for connection in times}
    for _ in range(ROUNDS):
        for connection in times:
            times[connection] += await connection.times(tool, CALLS_A_ROUND)
    own_ms, empty_ms = map(statistics.median, times.values())
    own_cpu, empty_cpu = (cpu_seconds(connection.pid) - began[connection] for connection in times)
    return [f"{figure:.2f}" for figure in (own_ms, empty_ms, own_ms / empty_ms, own_cpu / empty_cpu)]


async def measure(site: Site) -> None:
    building, port = partly_lit(), free_port()
    site.configure(f"{CLIENTS}http.listen = 127.0.0.1:{port}")
    write_catalog(site, building)
    async with site.process() as driver, empty_server() as empty:
        host = await hosting(site, building.values)
        for kind, revision in product(("bare HTTP", "SDK"), (OLD, NEW)):
            async with connected(kind, revision, port, driver.pid) as ours, connected(kind, revision, *empty) as theirs:
                await host.write(APPROVAL, "revoke")
                await ours.times("hsyco_approval_request", 1)
                await host.write(APPROVAL, "approve")
                for tool in CALLS:
                    row(kind, revision, f"`{tool}`", *await compare(ours, theirs, tool))


async def main() -> None:
    heading("Client", "Revision", "Tool", "Median ms", "Empty server ms", "Ratio", "Ratio of CPU")
    async with StandIn() as stand_in, temporary_web(stand_in) as web:
        await measure(web.site)


if __name__ == "__main__":
    serve_empty(int(sys.argv[1])) if sys.argv[1:] else asyncio.run(main())

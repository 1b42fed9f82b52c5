import asyncio

import pytest

from tests.support.capped import passes
from tests.support.mcp import APPROVAL, CLIENTS, OLD, Raw
from tests.support.running import PATIENCE
from tests.support.time import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@passes("MCP: Sessions of one client", "MCP: Calls of one client at once")
async def test_sessions_and_calls(warped, web):
    client = await warped.begin(f"{CLIENTS}mcp.approval.wait = 0")
    kept = await Raw(web, OLD).open()
    await client.write(APPROVAL, f"approve {await kept.ask()}")
    oldest, second, *_ = [await Raw(web, OLD).open() for _ in range(32)]
    assert (await oldest.status(), await second.status()) == (404, 200)
    for _ in range(300):
        newest = await Raw(web, OLD).open()
    assert (await second.status(), await newest.status(), await kept.state()) == (404, 200, "approved")
    await warped.skip(23 * 3600)
    assert (await newest.status(), await client.get("mcp.client.laptop.sessions")) == (200, "32")
    await warped.skip(3600 + 601)
    await client.wait_for("mcp.client.laptop.sessions", "1")
    assert (await kept.status(), await newest.status()) == (404, 200)
    await warped.is_well(grown_mb=100)

    await warped.stop()
    client = await warped.begin(f"{CLIENTS}mcp.approval.wait = 45")
    callers = [Raw(web) for _ in range(4)]  # each makes 100 connections at most
    calls = [asyncio.create_task(caller.call("vars_query")) for caller in callers * 100]
    await until(lambda: sum(call.done() for call in calls) >= 400 - 64, PATIENCE)
    assert all("this client has 64 calls under way already" in call.result() for call in calls if call.done())
    assert await Raw(web, name="other").status() == 200
    await client.write(APPROVAL, "approve")
    assert sum(not text.startswith("Error") for text in await asyncio.gather(*calls)) == 64
    await warped.is_well(grown_mb=150)

import asyncio
import json
import os
import signal
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from driver.config.properties import ConfigError
from driver.mcp.bridge import target_of
from sim.certificate import self_signed
from sim.process import free_port
from tests.support.command import COMMAND, aigen, assert_mistake
from tests.support.mcp import APPROVAL, CLIENTS, MODES, OLD, approved, message, start


def arguments(web, *more):
    return [*COMMAND[1:], "mcp", "--home", str(web.site.home), "--client", "Laptop", *more]


@asynccontextmanager
async def bridged(web, revision):
    """Every line of its output must be a message."""
    proxy = f"http://127.0.0.1:{free_port()}"
    env = os.environ | {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}
    process = await asyncio.create_subprocess_exec(COMMAND[0], *arguments(web), stdin=PIPE, stdout=PIPE, env=env)

    def send(method, number=1, **params):
        process.stdin.write(json.dumps(message(revision, method, number, **params)).encode() + b"\n")

    async def ask(method, number=1, **params):
        send(method, number, **params)
        answer = json.loads(await process.stdout.readline())
        assert answer["id"] == number
        return answer

    process.send, process.ask = send, ask
    try:
        if revision == OLD:
            await ask("initialize")
            send("notifications/initialized", None)
        yield process
    finally:
        process.stdin.close()
        assert (await process.stdout.read(), await process.wait()) == (b"", 0)


@pytest.mark.slow
async def test_the_sdks_client_works_through_it_with_tls(web, revision):
    certificate, key = self_signed(web.site.home, "aigen.example")
    web.configure(f"{CLIENTS}http.tls.certificate = {certificate.name}\nhttp.tls.key = {key}")
    web.line = await web.site.restart()
    server = StdioServerParameters(command=COMMAND[0], args=arguments(web, "--tool-bundles", "runtime_sessions"))
    async with Client(server, mode=MODES[revision]) as client:
        assert client.protocol_version == revision
        assert len((await client.list_tools()).tools) == 6
        assert "MCP client laptop" in (await approved(web, client.call_tool("hsyco_sessions_list"))).content[0].text

        certificate, key = self_signed(web.site.home, "aigen.example")
        web.configure(f"{CLIENTS}http.tls.certificate = {certificate}\nhttp.tls.key = {key}")
        await web.site.restart()
        with pytest.raises(Exception, match="another certificate than expected"):
            await client.call_tool("hsyco_approval_status")


@pytest.mark.slow
async def test_it_cancels_and_outlasts_a_restart(web, revision):
    await start(web, wait=45)
    async with bridged(web, revision) as bridge:
        bridge.send("tools/call", "slow", name="hsyco_vars_set", arguments={"name": "x", "value": "1"})
        await web.line.wait_for(APPROVAL, "pending")
        bridge.send("notifications/cancelled", None, requestId="slow")
        await bridge.ask("tools/call", 2, name="hsyco_approval_status")
        await web.line.write(APPROVAL, "approve")
        await bridge.ask("tools/call", 3, name="hsyco_vars_set", arguments={"name": "x2", "value": "é"})
        assert (web.site.table.get("$x"), web.site.table.get("$x2")) == (None, "é")
        assert (await bridge.ask("prompts/list"))["error"]["code"] == -32601
        bridge.stdin.write(b'not json\n{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": 1}\n')
        assert json.loads(await bridge.stdout.readline())["error"]["code"] == -32600

        await web.site.stop()
        assert "start it with `aigen run`" in (await bridge.ask("tools/list", 4))["error"]["message"]
        web.line = await web.site.restart()
        answer = await bridge.ask("tools/call", 5, name="hsyco_approval_request")
        assert answer["result"]["content"][0]["text"].startswith("pending")
    assert await web.line.get(APPROVAL) == ("none" if revision == OLD else "pending")


@pytest.mark.slow
async def test_a_signal_ends_its_session(web):
    await start(web)
    async with bridged(web, OLD) as bridge:
        await bridge.ask("tools/call", name="hsyco_approval_request")
        bridge.send_signal(signal.SIGTERM)
        await bridge.wait()
    assert await web.line.get(APPROVAL) == "none"


@pytest.mark.slow
async def test_a_mistake_exits_with_one_message(site):
    site.configure(CLIENTS)
    result = await aigen("mcp", "--home", site.home, "--client", "nobody")
    assert_mistake(result, "its MCP clients are: laptop, other")
    assert not result.stdout


@pytest.mark.parametrize(
    ("settings", "bundles", "problem"),
    [
        ("", "dox", "--tool-bundles: dox is no bundle"),
        ("http.listen = off", "", "needs http.listen"),
        ("mcp.client.laptop.token =", "", "mcp.client.laptop.token is missing"),
        ("http.tls.certificate = absent.pem", "", "absent.pem: No such file"),
        ("http.tls.certificate = config/aigen.ini", "", "expected a PEM certificate"),
    ],
)
async def test_it_needs_only_its_own_settings(site, settings, bundles, problem):
    site.configure(f"{CLIENTS}mcp.client.third.token_env = UNSET\nmanager.password_env = UNSET\n{settings}")
    with pytest.raises(ConfigError, match=problem):
        target_of(site.home, "laptop", bundles).trust()

import asyncio

import pytest

from datapoints import origins
from datapoints.refusal import Refused
from driver.mcp.desk import MOST_CALLS
from driver.mcp.standing import MOST_PENDING, MOST_UNANSWERED, REQUEST_SECONDS
from driver.transports.hosting import ANSWER_DEADLINE
from tests.support.mcp import APPROVAL, CLIENTS, NEW, OLD, TOKENS, Raw, approved, start
from tests.support.time import until
from tests.support.tools import use
from tests.support.web import Refusal


async def test_approval_is_asked_for_given_revoked_and_expires(web, revision, virtual_time, caplog):
    caplog.set_level("INFO", "driver")
    await start(web, "mcp.approval.minutes = 10")
    client, other = await Raw(web, revision).open(), await Raw(web, revision, "other").open()
    assert "Procedures" in await client.call("handbook_list")
    assert (await client.state(), await web.line.get(APPROVAL)) == ("none", "none")

    text = await client.call("vars_set", name="x", value="1")
    request = await web.line.get(f"{APPROVAL}.id")
    assert f"was not run: it needs the Manager's approval, which is pending: request {request}" in text
    assert web.url in text and await client.ask() == request
    await web.line.write(APPROVAL, f" Approve {request}")
    assert (await client.state(), await web.line.get(APPROVAL), await other.state()) == ("approved", "approved", "none")
    assert web.site.table.get("$x") is None
    assert f"approved {request} of MCP client laptop" in next(m for m in caplog.messages if m.startswith("line client"))
    assert (await client.call("approval_request")).endswith("You may change: $x*.")
    await client.call("vars_set", name="x", value="2")

    await web.line.write(APPROVAL, "revoke")
    assert await web.line.get(APPROVAL) == "none"
    assert "was not run" in await client.call("vars_set", name="x", value="3")
    await web.line.write(APPROVAL, "approve")
    await virtual_time.advance(590)
    assert await client.state() == "approved"
    await virtual_time.advance(11)
    assert await web.line.get(APPROVAL) == "none"
    assert "was not run" in await client.call("vars_set", name="x", value="4")
    await virtual_time.advance(REQUEST_SECONDS + 1)
    assert (await web.line.request(f"IO {APPROVAL} = approve")).startswith("ERR invalid laptop has no pending")
    assert web.site.table.get("$x") == "2"


async def test_a_waiting_call_ends_on_a_denial_or_in_time(web, revision, virtual_time):
    await web.start(CLIENTS)
    client = await Raw(web, revision).open()
    call = asyncio.create_task(client.call("io_query"))
    await web.line.wait_for(APPROVAL, "pending")
    await virtual_time.advance(50)
    assert "which is pending" in await call

    await web.line.write(APPROVAL, "revoke")
    call = asyncio.create_task(client.call("io_query"))
    await web.line.wait_for(APPROVAL, "pending")
    await web.line.write(APPROVAL, "deny")
    assert "which is denied" in await call


@pytest.mark.parametrize(("revision", "how"), [(OLD, "leaves"), (NEW, "leaves"), (OLD, "cancels"), (OLD, "closes")])
async def test_a_call_that_nobody_waits_for_never_runs(web, revision, how):
    await start(web, wait=45)
    client = await Raw(web, revision).open()
    call = asyncio.create_task(client.call("vars_set", 99, name="x", value="1"))
    await web.line.wait_for(APPROVAL, "pending")
    if how == "leaves":
        call.cancel()
    elif how == "cancels":
        await client.post("notifications/cancelled", number=None, requestId=99)
    else:
        await client.close()
        assert await web.line.get(APPROVAL) == "none"
        client = await Raw(web, revision).open()
    await asyncio.gather(call, return_exceptions=True)
    await web.line.write(APPROVAL, f"approve {await client.ask()}")
    await client.call("vars_set", name="x2", value="1")
    assert (web.site.table.get("$x"), web.site.table.get("$x2")) == (None, "1")


async def test_hanging_up_stops_a_sessionless_call_that_runs(web):
    await start(web, "mcp.client.laptop.writable = k.*")
    await web.line.write(APPROVAL, f"approve {await Raw(web).ask()}")
    host = await web.site.client()
    for line in "HOST k.*", "STATE k.light.1 = 0":
        await host.request(line)
    call = asyncio.create_task(Raw(web).call("io_set", values=[{"name": "k.light.1", "value": "1"}]))
    assert (await host.line()).startswith("DO ")
    call.cancel()
    await until(lambda: web.site.table.get("mcp.client.laptop.failures") == "1", ANSWER_DEADLINE // 2)


async def test_each_session_has_its_own_approval(web):
    await start(web)
    first, second, sessionless = await Raw(web, OLD).open(), await Raw(web, OLD).open(), Raw(web)
    await web.line.request(f"SUB {APPROVAL}")
    ids = [await first.ask(), await second.ask()]
    assert await web.line.select(f"{APPROVAL}.id*") == {f"{APPROVAL}.id": ids[1], f"{APPROVAL}.ids": ",".join(ids)}
    assert [value for _, value in web.line.heard] == ["none", "pending", "pending"]
    await web.line.request(f"UNSUB {APPROVAL}")
    assert ",".join(ids) in await web.line.request(f"IO {APPROVAL} = approve")

    await web.line.write(APPROVAL, f"approve {ids[0]}")
    assert [await first.state(), await second.state(), await web.line.get(APPROVAL)] == ["approved"] + ["pending"] * 2
    sessionless.headers["Mcp-Session-Id"] = first.headers["Mcp-Session-Id"]
    assert await sessionless.state() == "none"
    await web.line.write(APPROVAL, f"approve {await sessionless.ask()}")
    sessionless.headers["Mcp-Session-Id"] = "invented"
    assert [await sessionless.state(), await second.state()] == ["approved", "pending"]

    await web.line.write(APPROVAL, "approve")
    await web.line.write(APPROVAL, f"revoke {ids[1]}")
    assert [await first.state(), await second.state()] == ["approved", "none"]
    assert await web.line.get(f"{APPROVAL}.count") == "2"
    await first.close()
    assert await web.line.get(f"{APPROVAL}.count") == "1"


async def test_a_client_cannot_pester_the_manager(web, virtual_time):
    await start(web)
    for quiet in 60, 120:
        await web.line.write(APPROVAL, f"deny {await Raw(web).ask()}")
        await virtual_time.advance(quiet - 20)
        assert "which is denied" in await (await Raw(web, OLD).open()).call("io_query")
        assert await web.line.get(APPROVAL) == "denied"
        await virtual_time.advance(21)
        assert await web.line.get(APPROVAL) == "none"

    await web.line.write(APPROVAL, "revoke")
    for _ in range(MOST_PENDING):
        await (await Raw(web, OLD).open()).ask()
    assert "too many unanswered" in await Raw(web).call("approval_request")
    await web.line.write(APPROVAL, "revoke")
    for _ in range(MOST_UNANSWERED):
        await (fickle := await Raw(web, OLD).open()).ask()
        await fickle.close()
    assert "too many unanswered" in await Raw(web).call("io_query")
    await virtual_time.advance(REQUEST_SECONDS)
    await Raw(web).ask()


async def test_waiting_calls_are_bounded(web):
    await start(web, wait=45)
    client = Raw(web)
    calls = [asyncio.create_task(client.call("vars_query")) for _ in range(MOST_CALLS + 1)]
    assert "under way already" in await next(asyncio.as_completed(calls))
    assert sum(text.startswith("Error") for text in await approved(web, asyncio.gather(*calls))) == 1


async def test_a_rule_hears_of_each_request_and_decides(web):
    (web.site.home / "rules.txt").write_text(
        f"IO {APPROVAL} = pending : IO {APPROVAL} = approve\n"
        "IO mcp.client.other.approval AND IO mcp.client.other.approval = pending : $asked + 1\n"
    )
    await start(web, "rules = rules.txt", wait=45)
    for _ in range(2):
        assert not (await (await Raw(web, OLD).open()).call("vars_query")).startswith("Error")
        await (await Raw(web, OLD, "other").open()).ask()
    await until(lambda: web.site.table.get("$asked") == "2")


async def test_no_model_or_broker_can_decide(web):
    await web.start(f"{CLIENTS}mcp.client.other.writable = *, mcp.*\n", "p.writable = *, mcp.*")
    await Raw(web).ask()
    accomplice = Raw(web, name="other")
    await web.line.write("mcp.client.other.approval", f"approve {await accomplice.ask()}")
    for name in APPROVAL, f" {APPROVAL.upper()} ":
        values = [{"name": name, "value": "approve"}]
        assert "no model may write" in await accomplice.call("io_set", values=values)
        assert "no model may write" in str(await use(web.site, web.line, "io_set", values=values))
    await accomplice.call("io_set", values=[{"name": "mcp.client.lap*", "value": "approve"}])
    await accomplice.call("io_set", values=[{"name": "laptop approval", "value": "approve"}])
    await accomplice.call("vars_set", name=APPROVAL, value="approve")
    await accomplice.call("ui_set", project="mcp", object="client.laptop", attribute="approval", value="approve")
    assert "laptop" not in await accomplice.call("io_query", pattern="mcp.*")
    with pytest.raises(Refused, match="MQTT"):
        web.site.table.command(APPROVAL, "approve", origins.MQTT)

    await web.line.request("HOST mcp.*")
    for request, code in [
        (f"STATE {APPROVAL} = approved", "readonly"),
        (f"IO {APPROVAL} = approved", "invalid"),
        (f"IO {APPROVAL} = approve 0", "invalid"),
        (f"IO {APPROVAL}.id = 1", "readonly"),
        ("IO mcp.client.nobody.approval = approve", "unknown"),
    ]:
        assert (await web.line.request(request)).startswith(f"ERR {code}")
    assert await Raw(web).state() == "pending"


async def test_only_the_manager_sees_and_decides_over_http(web, caplog):
    caplog.set_level("INFO", "driver")
    manager, path = await start(web), "/mcp/clients/laptop/approval"
    requests, clients = await manager.watch("mcp_requests"), await manager.watch("mcp_clients")
    client = await Raw(web, OLD, query="?toolBundles=docs", software="a\u202eb\n" + "c" * 500).open()
    await client.call("docs_list")
    [request] = await requests.until(bool)
    assert request["software"] == "a b " + "c" * 76 + "…"
    assert (request["tool"]["name"], request["writable"]) == ("hsyco_docs_list", [])
    assert request["bundles"] == {"names": ["docs"], "are_all": False}

    for caller, status in (await web.occupant(), 404), (web.stranger(), 401):
        caller.http.headers.update(client.headers)
        with pytest.raises(Refusal) as refusal:
            await caller.post(path, verb="approve", id=request["id"])
        assert refusal.value.status == status
    with pytest.raises(Refusal, match="name the request"):
        await manager.post(path, verb="approve")
    await manager.post(path, verb="approve", id=request["id"])
    assert f"Manager at 127.0.0.1 approved {request['id']} of MCP client laptop" in caplog.messages
    shown = str(await clients.until(lambda item: item["clients"][0]["state"] == "approved"))
    assert TOKENS["laptop"] not in shown and client.headers["Mcp-Session-Id"] not in shown
    await requests.until(lambda item: not item)


async def test_a_session_outlasts_a_call_that_is_cancelled_as_its_client_hangs_up(web):
    await start(web, wait=45)
    client = await Raw(web, OLD).open()
    for passes in range(20):
        call = asyncio.create_task(client.call("sessions_list", 100 + passes))
        await web.line.wait_for(APPROVAL, "pending")
        notice = asyncio.create_task(client.post("notifications/cancelled", number=None, requestId=100 + passes))
        for _ in range(passes):
            await asyncio.sleep(0)
        call.cancel()
        await asyncio.gather(notice, call, return_exceptions=True)
        assert await client.status() == 200, passes
        await web.line.write(APPROVAL, "revoke")

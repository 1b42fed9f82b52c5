import asyncio
import logging
from collections import Counter

import pytest

from datapoints.names import Pattern
from sim.provider import Answer, Call, Fault
from tests.support.site import WIRES
from tests.support.time import until
from tests.support.tools import use


def send_all(site, count):
    for number in range(count):
        site.table.command(f"aigen.session.s{number}.send", "hello", "test")


def statuses(site):
    return Counter(site.table.select(Pattern("aigen.session.*.status")).values())


async def test_a_refusal_says_why_is_logged_once_and_outlasts_reset_and_restart(site, stand_in, caplog):
    client = await site.start(profile="p.budget.requests.day = 2\np.budget.tokens.month = 1M")
    for _ in range(2):
        assert await client.get("aigen.budget.spent") == "0"
        assert (await client.ask("hello"))["status"] == "idle"
    assert (await client.get("aigen.budget.spent"), await client.get("aigen.budget.requests.day.left")) == ("1", "0")
    reason = "p.budget.requests.day is used up: 2 of 2 requests; it renews at 2027-03-11 00:00"
    await client.write("aigen.session.s.reset")
    for session in "stu":
        assert reason in (await client.ask("again", session))["error"]
    assert len([record for record in caplog.records if record.levelno >= logging.WARNING]) == 1
    assert (await client.request("IO aigen.budget.spent = 0")).startswith("ERR readonly")
    client = await site.restart()
    assert await client.get("driver.budget.p.reason") == reason
    assert reason in (await client.ask("again"))["error"]
    assert len(stand_in.requests) == 2


async def test_a_thousand_sends_at_once_make_ten_requests(site, stand_in):
    await site.start(profile="p.budget.requests.day = 10\np.tools = none")
    stand_in.script.extend([Answer("ok", gate=(gate := asyncio.Event()))] * 20)
    send_all(site, 1000)
    await until(lambda: statuses(site)["error"] == 990)
    gate.set()
    await until(lambda: statuses(site)["idle"] == 10)
    assert len(stand_in.requests) == 10


@pytest.mark.parametrize("cap", ["tokens.day = 3000", "cost.month = 0.003"])
async def test_sends_wait_for_reservations_and_pass_a_cap_by_less_than_one_request(site, stand_in, used, cap):
    await site.start(profile=f"p.budget.{cap}\np.tools = none\np.prices = * 1/1")
    stand_in.script.extend([Answer("ok", input_tokens=30, output_tokens=100)] * 40)
    send_all(site, 40)
    await until(lambda: not statuses(site)["thinking"])
    assert statuses(site) == {"idle": 24, "error": 16}
    assert await used() == ("24", "3120", "0.00312")


async def test_a_waiting_send_can_be_cancelled_and_costs_nothing(site, stand_in, used):
    client = await site.start(profile="p.budget.tokens.day = 1000\np.tools = none")
    stand_in.script.extend([Answer("ok", input_tokens=5, output_tokens=5, gate=(gate := asyncio.Event()))] * 3)
    send_all(site, 3)
    await until(lambda: stand_in.requests)
    await client.write("aigen.session.s1.close")
    gate.set()
    assert (await client.finished("s2"))["response"] == "ok"
    assert await used() == ("2", "20", "0")


async def test_the_wait_for_room_has_an_end(site, stand_in, virtual_time):
    await site.start(profile="p.budget.tokens.day = 1000\np.tools = none\np.timeout = 50")
    stand_in.script.append(Answer("ok", gate=asyncio.Event()))
    send_all(site, 2)
    await until(lambda: stand_in.requests)
    await virtual_time.advance(51)
    await until(lambda: statuses(site)["error"] == 2)
    assert "allows no request" in site.table.get("aigen.session.s1.error")
    assert len(stand_in.requests) == 1


@pytest.mark.parametrize("wire", WIRES)
async def test_what_counts(site, stand_in, used, wire):
    """With the tokens that were reserved, if the provider may have billed them."""
    profile = "p.tools = none\np.retries = 0\np.prices = * 2/10/1"
    client = await site.start(profile=profile + f"\np.base_model = {stand_in.models[0].name}", wire=wire)
    stand_in.script.append(Answer("ok", input_tokens=100, cached_tokens=40, output_tokens=10))
    await client.ask("hello")
    assert await used() == ("1", "110", "0.0003" if wire == "ollama" else "0.00026")
    stand_in.script.extend([Fault("overloaded"), Answer("half of it", cut=True)])
    await client.ask("refused")
    assert (await used())[:2] == ("1", "110")
    await client.ask("cut")
    requests, tokens, _ = before = await used()
    assert requests == "2"
    assert 110 + 1024 < int(tokens) < 1300
    await stand_in.stop()
    await asyncio.sleep(0.05)  # for the idle connections to be seen closed
    assert "cannot reach" in (await client.ask("never sent"))["error"]
    assert await used() == before


@pytest.mark.parametrize("kind", ["server", "rate_limit", "quota", "auth", "not_found", "portal"])
async def test_a_long_outage_leaves_the_budget_for_afterwards(site, stand_in, virtual_time, monkeypatch, kind):
    client = await site.start(profile="p.budget.requests.day = 4\np.retries = 0\np.tools = none", loopguard=0)
    with monkeypatch.context() as outage:
        outage.setattr(stand_in, "respond", lambda _: Fault("garbage" if kind == "portal" else kind))
        if kind == "portal":
            outage.setattr(stand_in._wires["openai_compatible"], "listing", lambda _: "sign in to continue")
        for _ in range(6):
            assert (await client.ask("hello"))["status"] == "error"
            await virtual_time.advance(1_000)
    assert (await client.ask("hello"))["status"] == "idle"


async def test_cancelled_and_late_requests_are_counted(site, stand_in, used, virtual_time):
    client = await site.start(profile="p.budget.tokens.day = 1M\np.tools = none")
    stand_in.script.extend([Answer("ok", gate=asyncio.Event())] * 2)
    send_all(site, 2)
    await until(lambda: len(stand_in.requests) == 2)
    await client.write("aigen.session.s0.reset")
    await virtual_time.advance(601)
    await client.finished("s1")
    assert 2 * 1024 < int((await used())[1]) < 2200


async def test_retries_and_rounds_count_and_a_stopped_turn_names_its_tools(site, stand_in):
    client = await site.start(profile="p.budget.requests.day = 2")
    stand_in.script.extend([Answer("half of it", cut=True), Answer("", [Call("hsyco_status_summary")])])
    error = (await client.ask("hello"))["error"]
    assert "2 of 2 requests" in error
    assert error.endswith("these tools had already run: hsyco_status_summary")


async def test_a_server_that_reports_no_usage_is_not_free(site, stand_in):
    client = await site.start(profile="p.budget.tokens.day = 100\np.tools = none")
    stand_in.script.append(Answer("word " * 100, input_tokens=0, output_tokens=0))
    await client.ask("hello")
    assert await client.get("aigen.budget.spent") == "1"


async def test_a_cost_cap_refuses_a_model_without_a_price(site, stand_in):
    client = await site.start(profile="p.budget.cost.day = 5")
    assert "has no price: set p.prices = " in (await client.ask("hello"))["error"]
    assert not stand_in.requests


async def test_datapoints_are_coalesced_and_kept_from_tools(site, used):
    client = await site.start(profile="p.budget.requests.day = 777")
    heard = []
    site.table.subscribe(Pattern("aigen.budget.requests.day.used"), heard.append)
    send_all(site, 30)
    await until(lambda: statuses(site)["idle"] == 30)
    await used()
    assert heard[-1].new == "30"
    assert len(heard) < 10
    for line in "HOST k.*", "STATE k.lamp = 1":
        assert await client.request(line) == "OK"
    for pattern in "*", "*budget*", "driver.*":
        shown = await use(site, client, "io_query", pattern=pattern)
        assert "requests" not in shown
    assert "spent" in shown

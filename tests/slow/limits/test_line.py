"""The line protocol's limits, and the table's."""

import asyncio
from collections import Counter

import pytest

from sim.provider import Answer
from tests.support import media
from tests.support.capped import MB, passes, replies
from tests.support.site import KEY
from tests.support.time import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


async def pour(writer, megabytes):
    for _ in range(megabytes):
        writer.write(b"x" * MB)
        await writer.drain()


@passes("limits.line_bytes")
async def test_a_long_line_is_refused_before_its_end(capped):
    client = await capped.begin()
    refusal = "ERR limit the line is longer than 1048576 bytes (limits.line_bytes)"
    assert await client.request("IO $a = ".ljust(MB, "x")) == "OK"
    assert await client.request("IO $a = ".ljust(MB + 1, "y")) == refusal

    async def endless_line(client, megabytes):
        await pour(client.writer, 2)
        assert await client.reply() == refusal
        await pour(client.writer, megabytes)
        assert await client.request("\nPING") == "OK"

    await endless_line(client, 1024)
    await asyncio.gather(*[endless_line(await capped.client(), 8) for _ in range(20)])
    assert await client.get("$a") == "x" * (MB - 8)
    await capped.is_well(grown_mb=80)


@passes("Listeners: Signing in")
async def test_strangers_get_no_memory(capped, site):
    await capped.begin()
    strangers = [await site.client(password=None) for _ in range(400)]
    for stranger in strangers:
        stranger.send(b"x" * (MB - 1))
    assert all([(await stranger.line()).startswith("ERR auth") for stranger in strangers])
    await capped.is_well(grown_mb=300)  # their lines would take 400


@passes("sessions.md: It is refused if `busy.size` wait already", "budgets.md: budget.requests.day")
async def test_a_flood_of_sends_meets_a_full_queue_and_then_a_spent_budget(capped, stand_in):
    keys = "provider = ollama", f"base_url = {stand_in.base_url('ollama')}", f"api_key = {KEY}", "ioserver = true"
    profile = "\n".join(f"few.{key}" for key in (*keys, "budget.requests.day = 10"))
    client = await capped.begin("ioserver.few.profile = few", profile, busy="queue", busy_size=10)
    stand_in.script.append(Answer("Late.", gate=asyncio.Event()))
    refusal = "ERR busy 10 messages wait for session s already (busy.size)"
    assert await replies(client, (f"IO aigen.session.s.send = {n}" for n in range(5_011))) == {"OK": 11, refusal: 5_000}
    await until(lambda: not stand_in.script)
    await client.write("aigen.session.s.reset")

    stand_in.requests.clear()
    assert await replies(client, (f"IO few.session.s{n}.send = hi" for n in range(2_000))) == {"OK": 2_000}
    while "thinking" in (await client.select("few.session.*.status")).values():
        await asyncio.sleep(0.05)
    errors = (await client.select("few.session.*.error")).values()
    assert (len(stand_in.requests), sum("is used up" in error for error in errors)) == (10, 1_990)
    await capped.is_well(grown_mb=200)


@passes("limits.sessions", "Sessions: Waiting messages")
async def test_sessions_and_what_waits_for_them(capped, stand_in):
    client = await capped.begin(busy="queue", busy_size=1000)
    assert await replies(client, (f"IO aigen.session.new = s{n}" for n in range(9_999))) == {"OK": 9_999}
    refusal = "ERR limit 10000 sessions are open already (limits.sessions)"
    assert await replies(client, (f"IO aigen.session.t{n}.send = hi" for n in range(5_000))) == {refusal: 5_000}
    await client.write("aigen.session.s0.close")
    assert (await client.ask("hi", "t0"))["status"] == "idle"

    stand_in.script.append(Answer("Late.", gate=asyncio.Event()))
    sent = Counter([await client.request(f"IO aigen.session.s1.send = {n:<1000000}.") for n in range(200)])
    assert 60 < sent.pop("OK") < 70 and all(reply.startswith("ERR limit") and "64 MB" in reply for reply in sent)
    await client.write("aigen.session.s1.reset")
    stand_in.script.clear()
    await capped.is_well(grown_mb=250)


@passes("Sessions: Staged items")
async def test_staged_items_in_all(capped):
    client, items = await capped.begin(session_persist="true"), ",".join(["x" * 4_000] * 250)
    for excess in "a," * 256 + "a", "x" * 4_097, "x" * 1_000_000:
        reply = await client.request(f"IO aigen.session.s.attach = {excess}")
        assert reply == "ERR limit attach takes 256 items, of up to 4096 characters"
    refusal = "ERR limit the sessions' staged items take 16 MB already; send them, or write attach.clear"

    async def stage(*sessions):
        return Counter([await client.request(f"IO aigen.session.{id}.attach = {items}") for id in sessions])

    assert await stage(*(f"s{number}" for number in range(60))) == {"OK": 16, refusal: 44}
    assert not await client.session("s16")
    await capped.is_well(grown_mb=80)
    await capped.stop()
    client = await capped.start()
    for number, action in enumerate(["close", "attach.clear", "reset", "send"]):
        await client.write(f"aigen.session.s{number}.{action}")
        assert await stage(f"t{number}", "last") == {"OK": 1, refusal: 1}


@passes("limits.history_mb")
async def test_histories_in_all(capped, site):
    """As when a rule opens a session for each visitor, and closes none."""
    (site.home / "a.jpg").write_bytes(media.picture(format="JPEG").ljust(150_000, b"\0"))
    client = await capped.begin("limits.history_mb = 20", wire="anthropic", session_persist="true")
    for number in range(3):
        await client.ask(f"hello {number}", "kept")
    for number in range(4):
        await client.ask(f"hello {number}", "routine")
    for number in range(21):
        assert (await client.ask("file:a.jpg " * 5, f"s{number}"))["status"] == "idle"

    async def is_full():
        [refusal] = await replies(client, (f"IO aigen.session.t{n}.send = file:a.jpg" for n in range(500)))
        return refusal.startswith("ERR limit the sessions' histories take 20 MB (limits.history_mb); close some")

    await capped.logged("nearly fill limits.history_mb")
    assert len(capped.lines("nearly fill")) == 1
    assert await is_full() and not await client.session("t0")
    assert (await client.ask("again", "routine"))["status"] == "idle"
    await capped.is_well(grown_mb=80)
    await capped.stop()
    client = await capped.start()
    for number, action in enumerate(["close", "history.clear"]):
        assert await is_full()
        await client.write(f"aigen.session.s{number}.{action}")
        assert (await client.ask("file:a.jpg " * 5, f"u{number}"))["status"] == "idle"


@passes("limits.datapoints", "Line protocol: Patterns")
async def test_datapoints_subscriptions_and_claims(capped):
    client = await capped.begin("limits.datapoints = 50000")
    room = 50_000 - len(await client.select("*"))
    await client.request("HOST k.*")
    refusal = "ERR limit the table holds 50000 datapoints already (limits.datapoints)"
    assert await replies(client, (f"STATE k.{n} = 1" for n in range(room + 50_000))) == {"OK": room, refusal: 50_000}
    others = ["IO $new = 1", "IO ui.a.b.c = 1", "STATE k.0 = 2"]
    assert [await client.request(line) for line in others] == [refusal, refusal, "OK"]

    other = await capped.client()
    refusal = "ERR limit a connection can subscribe to 50000 patterns"
    assert await replies(other, (f"SUB s.{n}" for n in range(60_000))) == {"OK": 50_000, refusal: 10_000}
    refusal = "ERR limit 10000 patterns are hosted already"
    assert await replies(other, (f"HOST h.{n}" for n in range(20_000))) == {"OK": 9_999, refusal: 10_001}
    await capped.is_well(grown_mb=150)


@passes("limits.values_mb", "Line protocol: Saved variables")
async def test_values_in_all(capped):
    client, value = await capped.begin(), "x" * 1_000_000
    saved = [await client.request(f"IO $s{n}! = {value}") for n in range(10)]
    assert saved == ["OK"] * 8 + ["ERR limit the saved variables would take more than 8 MB"] * 2

    await client.request("HOST k.*")
    refusal = "ERR limit the table's values take 128 MB already (limits.values_mb)"
    reported = Counter([await client.request(f"STATE k.{n} = {value}") for n in range(1_000)])
    assert reported == {"OK": 126, refusal: 874}
    assert {await client.request(f"IO {name} = {value}") for name in ("$a", "ui.a.b.c")} == {refusal}
    # Ordinary values still pass, and one that shrinks makes room.
    for line in "STATE k.light = 1", f"STATE k.0 = {value[1:]}y", "STATE k.1 = 0", f"IO $a = {value}":
        assert await client.request(line) == "OK"
    await capped.is_well(grown_mb=200)


@passes("Line protocol: Saved variables")
async def test_the_number_of_saved_variables(capped):
    client, refusal = await capped.begin(), "ERR limit 10000 variables are saved already"
    assert await replies(client, (f"IO $s{n}! = {n}" for n in range(30_000))) == {"OK": 10_000, refusal: 20_000}
    await client.write("$s0!", "changed")
    await capped.is_well(grown_mb=100)
    await capped.stop()
    client = await capped.start()
    assert await client.select("$s*") == {f"$s{n}!": str(n or "changed") for n in range(10_000)}
    assert await client.request("IO $more! = 1") == refusal


@passes("Line protocol: A client that reads too slowly")
async def test_readers_that_fall_behind_are_dropped_and_the_others_miss_nothing(capped):
    client = await capped.begin()
    stuck = [await capped.client() for _ in range(3)]
    for subscriber in client, *stuck:
        await subscriber.request("SUB $big")
    for subscriber in stuck:
        subscriber.writer.transport.pause_reading()
    for number in range(300):
        await client.write("$big", f"{number:1000000}")
        await client.request("PING")
        assert int(client.heard.pop()[1]) == number
        assert number > 30 or not capped.lines("does not read")
    await until(lambda: len(capped.lines("does not read what it subscribed to")) == 3)
    await capped.is_well(grown_mb=150)

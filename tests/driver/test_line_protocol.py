import asyncio
import os
import socket
import time
from pathlib import Path

import pytest

from datapoints import lines
from datapoints.names import Pattern
from driver.transports.line import LineSession
from sim.provider import Answer
from tests.support.site import PASSWORD
from tests.support.time import until


@pytest.mark.parametrize(
    "first", [b"PING\n", b"AUTH wrong\n", b"AUTH\n", b"\xff\xfe\n", b"IO aigen.session.a.send = hi\n", b"x" * 2**21]
)
async def test_only_the_password_gets_in(site, first):
    await site.start()
    client = await site.client(password=None)
    client.send(first + b"GET *\n")
    assert (await client.line()).startswith("ERR auth ")
    assert await client.line() == ""
    assert site.table.get("aigen.session.list") == ""


async def test_the_kernel_will_ask_after_a_silent_client_within_half_a_minute(site):
    client = await site.start()
    ends = f"0100007F:{site.port:04X} 0100007F:{client.writer.get_extra_info('sockname')[1]:04X}"

    def ticks_to_probe():
        row = next(row for row in Path("/proc/net/tcp").read_text().splitlines() if ends in row)
        timer, ticks = row.split()[5].split(":")
        return timer == "02" and int(ticks, 16)  # until our OK is acknowledged, another timer runs

    assert await until(ticks_to_probe) <= 30 * os.sysconf("SC_CLK_TCK")


async def test_a_silent_connection_is_closed(site, virtual_time):
    other = await site.start()
    client = await site.client(password=None)
    await other.request("PING")
    await other.request("PING")
    await virtual_time.advance(11)
    assert (await client.line()).startswith("ERR auth ")


async def test_without_a_password_nothing_listens(site):
    with pytest.raises(ConnectionRefusedError):
        await site.start("line.password =")


async def test_the_reply_comes_before_the_values_that_it_causes(site):
    client = await site.start(session_persist=True)
    site.stand_in.script.append(Answer("A courier.\nHe is holding a parcel."))
    await client.request("SUB aigen.session.gate.status")
    await client.request("SUB aigen.session.gate.response")
    client.send("IO aigen.session.gate.send = who is there?")
    assert [await client.line() for _ in range(5)] == [
        "OK",
        'VALUE aigen.session.gate.response = ""',
        'VALUE aigen.session.gate.status = "thinking"',
        r'VALUE aigen.session.gate.response = "A courier.\nHe is holding a parcel."',
        'VALUE aigen.session.gate.status = "idle"',
    ]


async def test_case_crlf_blank_lines_and_a_half_closed_connection(site):
    await site.start()
    client = await site.client(password=None)
    client.send(
        f"\r\n auth {PASSWORD}\r\n\r\nio AIGEN.Session.NEW=Hall\r\nget *.LIST\r\nPing\r\nIO aigen.sess".encode()
    )
    client.writer.write_eof()
    assert (await client.reader.read()).decode().splitlines() == [
        *("OK", "OK", 'VALUE aigen.session.list = "hall"', "OK", "OK"),
        "ERR invalid the last line has no line ending",
    ]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"JUMP", "invalid"),
        (b"IO", "invalid"),
        (b"GET", "invalid"),
        (b"SUB two words", "invalid"),
        (b"AUTH again", "invalid"),
        (b"IO aigen.session.a.send = caf\xe9", "invalid"),
        (b"IO aigen.session.*.send = hi", "invalid"),
        (b"IO aigen.session.a.send =", "invalid"),
        (b"IO aigen.session.new = ../up", "invalid"),
        (b"IO aigen.session.new = list", "invalid"),
        (b"IO aigen.session.new = " + b"a" * 65, "invalid"),
        (b"IO aigen.session.new.send = hi", "invalid"),
        ("IO aigen.session.caffè.send = hi".encode(), "invalid"),
        (b"IO aigen.session.a.sned = hi", "unknown"),
        (b"IO aigen.session.a.b.send = hi", "unknown"),
        (b"IO aigen = 1", "unknown"),
        (b"IO other.session.a.send = hi", "unknown"),
        (b"IO aigen.connection = online", "readonly"),
        (b"IO aigen.session.list = a", "readonly"),
        (b"IO aigen.session.a.status = idle", "readonly"),
        (b"STATE aigen.connection = offline", "readonly"),
        (b"IO aigen.session.a.attach = " + b"a," * 300, "limit"),
        (b"IO aigen.session.a.send = " + b"a" * 2**20, "limit"),
        (b"IO aigen.session.a.send = " + b"a" * 2**23, "limit"),
    ],
    ids=lambda value: value[:40],
)
async def test_bad_input_gets_one_error_and_disturbs_nothing(site, line, code):
    client = await site.start()
    before = await client.select("*")
    assert (await client.request(line + b"\n")).startswith(f"ERR {code} ")
    assert await client.request("PING") == "OK"
    assert await client.select("*") | {"aigen.rejected": ""} == before


async def test_every_published_datapoint_is_read_only(site):
    client = await site.start()
    await client.ask("hello")
    for name in await client.select("*"):
        assert (await client.request(f"IO {name} = 1")).startswith("ERR readonly ")


async def test_a_line_at_the_limit_is_taken(site):
    client = await site.start()
    start = b"IO aigen.session.s.send = "
    assert await client.request(start + b"a" * (2**20 - len(start)) + b"\n") == "OK"
    assert (await client.finished())["status"] == "idle"


async def test_pipelined_requests_are_answered_in_order(site):
    client = await site.start(session_persist=True)
    client.send("".join(f"IO aigen.session.new = s{n}\nJUMP\nPING\n" for n in range(300)).encode())
    assert [(await client.line())[:3] for _ in range(900)] == ["OK", "ERR", "OK"] * 300


async def test_costly_pipelined_requests_let_others_run_between_them(site):
    client, order = await site.start(), []

    def costly(change):
        time.sleep(0.01)
        order.append("request")
        asyncio.get_running_loop().call_soon(order.append, "other")

    site.table.subscribe(Pattern("aigen.session.list"), costly)
    client.send("\n".join(f"IO aigen.session.new = s{number}" for number in range(6)))
    assert {await client.reply() for _ in range(6)} == {"OK"}
    assert "request request request" not in " ".join(order)


async def test_others_run_during_a_long_reply_and_their_changes_follow_it(site, monkeypatch):
    client, values = await site.start(), {f"k.{n:04}": "old" for n in range(3_000)}
    site.table.commit(values, "test")
    seen, real = [], lines.value_lines

    def value_lines(some):
        seen.append(site.table.get("k.2999"))
        asyncio.get_running_loop().call_soon(site.table.commit, {"k.2999": "new"}, "test")
        return real(some)

    monkeypatch.setattr(lines, "value_lines", value_lines)
    assert (await client.request("SUB k.*"), client.heard) == ("OK", list(values.items()))
    assert await client.line() == 'VALUE k.2999 = "new"'
    assert seen[:2] == ["old", "new"]


async def test_unsubscribing_ends_the_values(site):
    client = await site.start()
    await client.request("SUB aigen.session.list")
    await client.write("aigen.session.new", "a")
    await client.request("UNSUB aigen.session.list")
    await client.write("aigen.session.new", "b")
    await client.request("PING")
    assert client.heard == [("aigen.session.list", ""), ("aigen.session.list", "a")]


async def test_a_client_that_stops_reading_is_dropped_and_the_others_go_on(site, monkeypatch, caplog):
    monkeypatch.setattr(LineSession, "max_backlog", 2**20)
    reader = await site.start()
    await reader.request("SUB big.*")
    with socket.create_connection(("127.0.0.1", site.port)) as stuck:
        stuck.sendall(f"AUTH {PASSWORD}\nSUB big.*\n".encode())
        for number in range(200):
            site.table.commit({"big.value": f"{number:100000}"}, "test")
            await reader.request("PING")
    assert len(reader.heard) == 200
    assert caplog.text.count("does not read what it subscribed to") == 1


async def test_a_snapshot_may_be_larger_than_the_backlog(site, monkeypatch):
    monkeypatch.setattr(LineSession, "max_backlog", 2**16)
    client = await site.start()
    site.table.commit({f"big.{number}": "x" * 100_000 for number in range(200)}, "test")
    client.send("SUB big.*")
    await client.line()
    site.table.commit({"big.0": "changed"}, "test")
    assert await client.reply() == "OK"
    assert await client.line() == 'VALUE big.0 = "changed"'


class TestHosting:
    @pytest.fixture
    async def host(self, site):
        host = await site.start()
        assert await host.request("HOST *") == "OK"
        assert await host.request("STATE k.light.1 = 0") == "OK"
        return host

    async def test_a_command_is_not_done_or_state_until_the_host_says(self, site, host):
        client = await site.client()
        client.send("IO k.light.1 = 1\nIO k.light.2 = two words")
        assert [await host.line(), await host.line()] == ['DO 1 k.light.1 = "1"', 'DO 2 k.light.2 = "two words"']
        host.send("FAIL 2 no such light\nDONE 1\nDONE 99")
        assert [await client.reply(), await client.reply()] == ["OK", "ERR invalid no such light"]
        assert await client.get("k.light.1") == "0"
        assert await host.request("PING") == "OK"

    async def test_a_host_can_command_its_own_datapoints(self, host):
        assert await host.request("IO k.light.1 = 1") == 'DO 1 k.light.1 = "1"'
        assert await host.request("DONE 1") == "OK"

    async def test_and_a_large_reply_does_not_keep_its_answer_from_being_read(self, site, host):
        site.table.commit({"big": "x" * 100_000}, "test")
        assert await host.request("IO k.light.1 = 1\nGET big") == 'DO 1 k.light.1 = "1"'
        assert await host.request("DONE 1") == "OK"

    async def test_the_drivers_datapoints_stay_its_own(self, host):
        assert (await host.ask("hello"))["status"] == "idle"

    async def test_the_newest_claim_wins_until_its_host_leaves(self, site, host):
        newer = await site.client()
        await newer.request("HOST k.*")
        assert (await host.request("STATE k.light.1 = 1")).startswith("ERR readonly ")
        host.send("IO k.light.1 = 1")
        await newer.line()
        newer.close()
        assert (await host.reply()).startswith("ERR offline ")
        assert await host.request("STATE k.light.1 = 1") == "OK"

    async def test_without_its_host_a_value_stays_and_commands_are_offline(self, site, host):
        host.writer.write_eof()
        await host.reader.read()
        client = await site.client()
        assert (await client.request("IO k.light.1 = 1")).startswith("ERR offline ")
        assert await client.get("k.light.1") == "0"

    async def test_a_value_is_stale_from_its_hosts_leaving_until_it_is_reported_again(self, site, host):
        await host.request("STATE k.light.2 = 1")
        assert (await host.request("STALE *"), host.heard) == ("OK", [])
        host.writer.write_eof()
        await host.reader.read()
        host = await site.client()
        for request in "HOST *", "STATE k.light.2 = 1", "STALE *":
            await host.request(request)
        assert host.heard == [("k.light.1", "0")]

    async def test_a_link_yields_to_other_hosts_and_nobody_takes_its_echo(self, site, host):
        await host.request("STATE ai.session.list = echo")
        link = await site.client()
        assert [await link.request(line) for line in ("LINK AI", "HOST *")] == ["OK", "OK"]
        assert await host.select("ai.*") == {}
        assert await host.request("STATE k.light.1 = 1") == "OK"
        for request in "STATE ai.session.list = echo", "IO ai.session.s.send = round and round":
            assert "under the HSYCO link's ID" in await host.request(request)
        await host.wait_for("driver.hsyco.link", "online")
        host.writer.write_eof()
        await host.reader.read()
        assert (await link.request("IO k.light.1 = 0")).startswith("ERR offline")
        link.close()
        await (await site.client()).wait_for("driver.hsyco.link", "offline")

    async def test_a_link_named_as_the_io_server_takes_nothing_from_it(self, site, host):
        link = await site.client()
        assert (await link.request("LINK a.b")).startswith("ERR invalid")
        assert await link.request("LINK aigen") == "OK"
        assert (await link.get("aigen.connection"), (await link.ask("hello"))["status"]) == ("online", "idle")
        assert (await host.request("LINK late")).startswith("ERR invalid")

    async def test_a_silent_host_costs_a_deadline(self, site, host, virtual_time):
        client = await site.client()
        reply = asyncio.create_task(client.request("IO k.light.1 = 1"))
        await host.line()
        await virtual_time.advance(11)
        await until(reply.done)
        assert reply.result().startswith("ERR offline ")

"""The Java link against the real driver's process, with the mirror on. HSYCO itself is a stand-in."""

import asyncio
import os
import signal
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path

import pytest

from sim.building import Building
from sim.hsyco import SimHsyco
from sim.provider import Answer
from tests.support.java import compile_link, java_link
from tests.support.site import Site
from tests.support.time import until

pytestmark = pytest.mark.slow

TEXT = 'Perché "sì"?\\n \\ \t 🔔 \u2028 日本\r\nIO aigen.session.injected.send = x'


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    return compile_link(tmp_path_factory.mktemp("link"))


@pytest.fixture
async def hsyco(tmp_path):
    async with Building() as building, SimHsyco(building, tmp_path / "hsyco", "remote-secret") as hsyco:
        hsyco.io_set("k.light.2", "0")
        yield hsyco


@pytest.fixture
async def site(tmp_path, stand_in, hsyco):
    site = Site(tmp_path / "home", stand_in)
    mirror = [f"hsyco.{key} = {getattr(hsyco, key)}" for key in ("url", "password", "fingerprint")]
    site.configure("\n".join([*mirror, "ioserver.saved.profile = p", "ioserver.saved.session.persist = true"]))
    yield site
    await site.stop()


@pytest.fixture
def start_link(classes, hsyco, site):
    return partial(java_link, classes, hsyco, site.port)


@pytest.fixture
def linked(site, start_link):
    @asynccontextmanager
    async def both(*arguments, **options):
        async with site.process() as site.driver, start_link(*arguments, **options) as link:
            await link.online()
            yield link, await site.client()

    return both


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        yield
    finally:
        process.send_signal(signal.SIGCONT)


async def mirror_catches_up(hsyco, client):
    level = "11%" if hsyco.building.values["k.dimmer.2"] != "11%" else "12%"
    hsyco.io_set("k.dimmer.2", level)
    await client.wait_for("k.dimmer.2", level)


@pytest.mark.parametrize("link_id", ["aigen", "AI"])
async def test_both_ways_without_an_echo(linked, site, hsyco, stand_in, link_id):
    async with linked(link_id) as (link, client):
        assert link.calls[:2] == [("super.init", link_id), ("ioWrite", "aigen.link", "1")]
        await client.wait_for("driver.hsyco.link", "online")
        await client.request("SUB *")
        stand_in.script.extend([Answer("A courier."), Answer("A courier.")])
        assert await link.ask("who is there?", "gate") == "A courier."
        assert hsyco.api.values[f"{link_id.lower()}.session.gate.response"] == "A courier."
        await link.command(f"{link_id}.SESSION.gate.send", "with the prefix")
        await link.wait_for("session.gate.turn", "2")
        assert site.conversation == ["who is there?", "A courier.", "with the prefix"]
        assert link.published("session.gate.response") == ["", "A courier.", "A courier."]

        await client.wait_for("k.light.2", "0")
        await client.write("k.light.2", "1")
        assert hsyco.building.values["k.light.2"] == "1"
        await client.wait_for("k.light.2", "1")

        await mirror_catches_up(hsyco, client)
        assert not [name for name, _ in client.heard if name.startswith("ai.") or name.endswith("aigen.link")]
        assert [value for name, value in client.heard if name.endswith("gate.turn")] == ["0", "1", "2"]
        if link_id != "aigen":
            assert "under the HSYCO link's ID" in await client.request("IO ai.session.x.send = hello")
        assert not link.errors


async def test_variables_attributes_and_a_failed_write(linked, hsyco):
    async with linked() as (link, client):
        await client.write("$mode!", TEXT)
        await client.write("ui.home.panel.1.text", "")
        await until(lambda: hsyco.ui)  # the stand-in hears of it by a pipe, which the OK can overtake
        assert (hsyco.variables, hsyco.ui) == ({"$mode!": TEXT}, {("panel.1", "text"): ""})
        assert "k.light.2 takes 1, 0" in await client.request("IO k.light.2 = purple")
        assert link.made("ioSet") == [("k.light.2", "purple")]


@pytest.mark.parametrize(("writable", "taken"), [("None", []), ("K.LIGHT.*; $*", ["k.light.2", "$mode"])])
async def test_only_writable_names_are_written(linked, writable, taken):
    async with linked(writable=writable) as (link, client):
        names = "k.light.2", "k.lock.1", "$mode", "ui.all.panel.text"
        assert [name for name in names if await client.request(f"IO {name} = 1") == "OK"] == taken
        assert [call[1] for call in link.calls if call[0].endswith("Set")] == taken
        assert await link.ask("hello")


async def test_text_stays_text_and_out_of_the_log(linked, stand_in, site):
    async with linked() as (link, client):
        stand_in.script.append(Answer(TEXT + "\x00" + "é" * 100_000))
        assert await link.ask(TEXT) == TEXT + "\x00" + "é" * 100_000
        assert site.message.text.endswith(TEXT)
        await link.command("session.a.send = private\nIO aigen.session.injected.send", "private")
        await link.command("session.b.send private", "private")
        await link.command("session.c.send", "private \ud83d")
        await link.command("session.d.send", "private" * 200_000)
        await link.command("session.s.status", "private")
        await until(lambda: len(link.errors) == 5)
        causes = "without spaces", "without spaces", "surrogate", "limits.line_bytes", "can only be read"
        for error, name, cause in zip(link.errors, "abcds", causes, strict=True):
            assert (f"session.{name}." in error, cause in error, "private" in error) == (True, True, False)
        assert await client.get("aigen.session.list") == "s"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
async def test_the_driver_restarts(site, start_link, hsyco, stand_in, ending):
    async with start_link("ai", ioserver="saved") as link:
        async with site.process() as driver:
            await link.online()
            answer = await link.ask("first", "kept")
            stand_in.script.append(Answer("never", gate=asyncio.Event()))
            await link.command("session.cut.send", "second")
            await until(lambda: len(stand_in.requests) == 2)
            await link.command("session.new", "closed")
            await link.command("session.closed.close")
            await link.wait_for("session.closed.status", "closed")
            link.calls.clear()
            driver.send_signal(ending)
            await link.wait_for("connection", "offline")
        await link.command("session.early.send", "third")
        async with site.process():
            await link.wait_for("session.early.turn", "1")
            await link.online()
            assert (len(stand_in.requests), site.prompt) == (3, "third")
            assert (link.values["session.cut.status"], link.values["session.closed.status"]) == ("error", "")
            assert (link.values["session.kept.response"], link.published("session.kept.response")) == (answer, [])
            assert (link.published("connection"), link.values["connection.error"]) == (["offline", "online"], "")
            assert sum("no connection to aigen" in error for error in link.errors) == 1
            client = await site.client()
            await client.write("k.light.2", "1")
            await client.wait_for("k.light.2", "1")
            assert not await client.select("ai.*")


async def test_hsyco_is_killed_and_restarts(linked, start_link, hsyco):
    async with linked("ai") as (link, client):
        answer = await link.ask("hello")
        await link.kill()
        await hsyco.stop()
        await client.wait_for("driver.hsyco.link", "offline")
        assert (await client.request("IO k.light.2 = 1")).startswith("ERR offline")
        await hsyco.start()
        async with start_link("ai") as link:
            await link.online()
            assert (link.values["session.s.response"], link.made("ioSet")) == (answer, [])
            await client.write("k.light.2", "1")
            await client.wait_for("k.light.2", "1")
            assert not await client.select("ai.*")


async def test_init_after_end(linked):
    async with linked() as (link, client):
        assert await link.end()
        await link.wait_for("connection", "offline")
        await client.wait_for("driver.hsyco.link", "offline")
        await link.command("session.late.send", "hello")
        assert link.errors == ["AIGENLINK [aigen] dropped the command for session.late.send: the link was stopped"]
        for _ in range(10):
            assert (await link.init(), await link.end()) == (True, True)
        assert await link.init()
        assert await link.ask("hello")
        await client.write("k.light.2", "1")
        assert link.values["connection"] == "online"
        await link.end()
        async with asyncio.timeout(20):
            while await link.threads():
                await asyncio.sleep(0.05)


async def test_a_frozen_driver_blocks_nothing_and_gets_no_command_twice(linked, site, stand_in):
    async with linked(commandwait=100) as (link, _):
        with frozen(site.driver):
            await link.command("session.once.send", "once")
            for _ in range(31):  # more than the sockets' buffers hold
                await link.command("session.full.attach.clear", "x" * 500_000)
            for _ in range(1100):
                await link.command("session.new", "waited")
            assert any("1024 commands are waiting" in error for error in link.errors)
            await link.wait_for("connection", "offline")
            assert "does not answer" in link.values["connection.error"]
            assert any("may or may not have run: session.once.send" in error for error in link.errors)
        await link.wait_for("session.waited.status", "idle")
        await link.ask("last")
        assert [request.messages[-1].text.endswith("once") for request in stand_in.requests].count(True) <= 1
        assert not any("refused" in error for error in link.errors)  # as a repeated send would be, while it runs
        with frozen(site.driver):
            assert (await link.end(), await link.init(), await link.end()) == (True, True, True)


async def test_a_hanging_io_set_holds_up_nothing_and_overdue_writes_are_not_made(linked, hsyco):
    async with linked() as (link, client):
        link.io_set_may_return.clear()
        client.send("IO k.light.2 = 1\nIO k.lock.1 = 0")
        await until(lambda: link.made("ioSet"))
        assert await link.ask("hello")
        assert [(await client.reply())[:11] for _ in range(2)] == ["ERR offline"] * 2
        await asyncio.sleep(7)  # an idle link outlives the 15 s of silence that end a dead one
        link.io_set_may_return.set()
        await client.write("k.light.1", "1")
        assert [name for name, _ in link.made("ioSet")] == ["k.light.2", "k.light.1"]
        assert link.published("connection") == ["offline", "online"]


async def test_without_aigen_a_command_is_dropped_and_the_outage_logged_once(start_link, site, stand_in):
    async with start_link(commandwait=2) as link:
        await link.command("session.s.send", "hello")
        await until(lambda: len(link.errors) == 2)
        assert link.values["connection"] == "offline"
        assert f"no connection to aigen at 127.0.0.1:{site.port}" in link.errors[0]
        assert "session.s.send: aigen did not take it within 2 s" in link.errors[1]
        async with site.process():
            await link.online()
            await link.ask("later", "other")
            assert (len(stand_in.requests), len(link.errors)) == (1, 2)


async def test_loop_does_not_spin(start_link):
    async with start_link() as link:

        def sleeps():  # of the thread that calls loop, which is the process's second
            _, main, *_ = sorted(Path(f"/proc/{link.process.pid}/task").iterdir(), key=lambda task: int(task.name))
            return int((main / "status").read_text().partition("\nvoluntary_ctxt_switches:")[2].split()[0])

        before = sleeps()
        await until(lambda: sleeps() > before + 50)


@pytest.mark.parametrize(
    ("option", "cause"), [({"password": "wrong"}, "password is wrong"), ({"ioserver": "other"}, "no I/O server other")]
)
async def test_a_wrong_setting_is_named_once(site, start_link, option, cause):
    async with start_link(**option) as link:
        await until(lambda: link.errors)
        async with site.process():
            await until(lambda: cause in link.values["connection.error"])
            await asyncio.sleep(3)
            assert [cause in error for error in link.errors] == [False, True]
            assert link.published("connection") == ["offline"]


async def test_a_mistake_in_the_options_stops_the_start(start_link, site):
    async with start_link(port="77l0") as link:
        assert (link.started, link.errors) == (
            False,
            ["AIGENLINK [aigen] not started: port must be a number from 1 to 65535"],
        )
        for option, value in ("password", " "), ("ioserver", "a.*"), ("writable", "k.light=1"), ("commandwait", "0"):
            link.config = {"password": "secret", "port": site.port, option: value}
            assert (await link.init(), option in link.errors[-1]) == (False, True)
        await link.command("session.s.send", "hello")
        assert (await link.end(), await link.threads()) == (True, 0)


async def test_a_task_is_run_and_read_and_is_unknown_once_the_driver_is_gone(linked, site, stand_in):
    site.configure("ioserver.aigen.task.t.prompt = A parcel?\nioserver.aigen.task.t.field.present = boolean")
    stand_in.script.append(Answer('{"present": true}'))
    async with linked() as (link, _):
        await link.wait_for("task.t.present", "unknown")
        await link.command("task.t.run", "ring-1")
        await until(lambda: '"id": "ring-1"' in link.values["task.t.result"])
        assert link.published("task.t.present") == ["unknown", "1"]

        site.driver.kill()
        await link.wait_for("connection", "offline")
        assert link.published("task.t.present") == ["unknown", "1", "unknown"]
        assert link.published("task.t.status") == ["idle", "thinking", "idle"]

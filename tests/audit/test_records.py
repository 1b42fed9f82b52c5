import asyncio
from datetime import datetime

import pytest

from driver.engine.audit import entry
from sim.camera import SimCamera, read_time
from sim.provider import Answer, Call, Fault
from tests.support import mcp, media
from tests.support.audit import calling, holds, newest, on_disk, writes_of
from tests.support.cameras import keys
from tests.support.chat import NO_TITLES, Chat
from tests.support.site import KEY
from tests.support.time import until
from tests.support.web import Refusal

ONE_LIGHT = {"values": [{"name": "k.light", "value": "1"}]}


async def host(site):
    """It owns k.light, and answers no command by itself."""
    client = await site.client()
    assert await client.request("HOST k.*") == "OK"
    await client.request("STATE k.light = 0")
    return client


async def test_a_record_joins_a_turn_and_by_default_holds_no_text(web, site):
    manager = await web.start(profile="p.writable = $mode\np.prices = * 1/2")
    (site.home / "zq-name.png").write_bytes(media.encoded(media.circle("red"), "PNG"))
    calls = [("vars_set", {"name": "$mode", "value": "away"}), ("vars_set", {"name": "$other", "value": "1"})]
    calls += [("state_search", {"query": "zq-argument"}), ("zq-tool", {})]
    (site.home / "zq-name.txt").write_text("zq-content")
    site.stand_in.script += (
        Answer(calls=[Call(f"hsyco_{tool}", given) for tool, given in calls], input_tokens=1000, output_tokens=10),
        calling("vars_set", name="$mode", delete=True),
        Answer("zq-answer"),
    )
    session = await web.line.ask("zq-prompt file:zq-name.txt file:zq-name.png")
    record = await newest(manager)
    assert (record["surface"], record["name"], record["status"]) == ("session", "aigen.session.s", "ok")
    assert record["who"].startswith("line client 127.0.0.1:")
    assert writes_of(record) == [("$mode", "away", "done"), ("$other", "1", "refused"), ("$mode", None, "done")]
    assert [tool["name"] for tool in record["tools"]][2:4] == ["hsyco_state_search", "unknown"]
    assert [(f["type"], "name" in f) for f in record["attachments"]] == [("image/png", False), ("text/plain", False)]
    assert (record["profile"], record["model"]) == ("p", site.stand_in.requests[-1].model)
    assert (record["input_tokens"], len(record["requests"])) == (int(session["tokens.input"]), 3)
    assert record["cost"] == pytest.approx((record["input_tokens"] + 2 * record["output_tokens"]) / 1e6)

    site.stand_in.script.append(Fault("auth", "zq-provider"))
    assert "zq-provider" in (await web.line.ask("again"))["error"]
    failed = await newest(manager)
    assert (failed["status"], failed["text"], "p.api_key" in failed["reason"]) == ("failed", "none", True)
    await site.stop()
    assert (len(on_disk(site.home)), holds(site.home, "zq-")) == (2, [])


async def test_a_fallback_is_part_of_its_turns_record(web, site):
    url = site.stand_in.base_url("ollama")
    spare = f"p.fallback = q\nq.provider = ollama\nq.base_url = {url}\nq.api_key = {KEY}\nq.ioserver = true"
    manager = await web.start(profile=spare)
    site.stand_in.script.append(Fault("quota", "zq-provider"))
    await web.line.ask("hello")
    [record] = (await manager.get("/audit/records"))["records"]
    assert (record["status"], record["profile"], "out of quota" in record["reason"]) == ("ok", "q", True)
    site.stand_in.script.append(Fault("auth", "zq-provider"))
    await web.line.ask("again")
    assert "; the fallback q: 127.0.0.1" in (await newest(manager))["reason"]
    assert not holds(site.home, "zq-")


async def test_it_is_charged_what_the_budget_is(web, site, virtual_time):
    manager = await web.start(profile="p.prices = * 1/2\np.retries = 1")
    site.stand_in.script += Answer("half", cut=True), Answer("Whole."), Answer("late", gate=asyncio.Event())
    await web.line.ask("cut, and tried again")
    assert [request["estimated"] for request in (await newest(manager))["requests"]] == [True, False]
    await web.line.write("aigen.session.s.send", "cancelled")
    await until(lambda: len(site.stand_in.requests) == 3)
    await web.line.write("aigen.session.s.close")
    await virtual_time.advance(2)
    assert [request["estimated"] for request in (await newest(manager))["requests"]] == [True]
    totals = await manager.get("/audit/totals")
    used = [float(site.table.get(f"driver.budget.p.{measure}.day.used")) for measure in ("tokens", "cost")]
    assert [totals["input_tokens"] + totals["output_tokens"], totals["cost"]] == pytest.approx(used)


@pytest.mark.parametrize(
    ("answers", "status", "reason"),
    [
        (["zq-maybe", "zq-perhaps"], "failed", "the model's answer was invalid twice"),
        ([Answer('{"present": t', stop="length")], "failed", "the answer was cut off"),
        (["zq-maybe", "null"], "ok", ""),
    ],
)
async def test_a_task_without_a_valid_answer_has_failed(web, site, answers, status, reason):
    await web.start("ioserver.aigen.task.t.prompt = A parcel?\nioserver.aigen.task.t.field.present = boolean")
    site.stand_in.script += (Answer(answer) if isinstance(answer, str) else answer for answer in answers)
    await web.line.write("aigen.task.t.run")
    await until(lambda: site.table.get("aigen.task.t.result"))
    await site.stop()
    [record] = on_disk(site.home)
    assert (record["status"], record["reason"].partition(":")[0], holds(site.home, "zq-")) == (status, reason, [])


async def test_text_and_pictures_are_kept_on_request_masked_and_bounded(web, site):
    with SimCamera(lambda: media.circle("red", (640, 360))) as camera:
        manager = await web.start("audit.text = session\naudit.pictures = session\n" + keys(url=camera.snapshot_url))
        site.stand_in.script += calling("state_search", query=f"lamp {KEY}"), Answer("Nobody.")
        await web.line.ask("Who is at cam:a " + "x" * (entry.MAX_MESSAGE - 30) + KEY + "y" * 100)
    await web.line.write("aigen.session.s.close")
    record = await newest(manager)
    assert (len(record["prompt"]), "***" in record["prompt"]) == (entry.MAX_MESSAGE + 1, True)
    assert (record["answer"], "lamp ***" in record["tools"][0]["arguments"]) == ("Nobody.", True)
    [frame] = record["frames"]
    picture = await manager.get("/audit/picture", id=record["id"], path=frame["picture"])
    assert (frame["camera"], [picture]) == ("a", site.stand_in.requests[0].messages[-1].images)
    assert datetime.fromisoformat(frame["taken"]).timestamp() == pytest.approx(read_time(picture), abs=5)
    assert not holds(site.home, KEY[:12])
    for stranger in web.stranger(), await web.occupant():
        with pytest.raises(Refusal) as refusal:
            await stranger.get("/audit/picture", id=record["id"], path=frame["picture"])
        assert refusal.value.status in (401, 404)


@pytest.mark.parametrize("command", ["close", "reset", "history.clear"])
async def test_a_saved_sessions_text_goes_with_it(web, site, command):
    await web.start(session_persist=True)
    await web.line.ask("zq-earlier")
    await web.line.ask("stays", "other")
    web.line = await site.restart()
    manager = await web.manager()
    await web.line.ask("zq-written")
    assert (await newest(manager))["prompt"] == "zq-written"
    await web.line.ask("zq-waiting")
    await web.line.write(f"aigen.session.s.{command}")
    assert not holds(site.home, "zq-", "state/audit")
    await web.line.ask("afterwards")
    records = (await manager.get("/audit/records"))["records"]
    assert [r.get("prompt", r["text"]) for r in records] == ["afterwards", "erased", "erased", "stays", "erased"]


async def test_an_occupant_stays_private_and_a_deleted_chat_is_gone(web, site):
    manager = await web.start()
    chats = [await Chat.new(caller) for caller in (await web.occupant(), manager)]
    for chat, text in zip(chats, ("zq-occupant", "zq-manager"), strict=True):
        await chat.ask(text)
    await until(lambda: len(on_disk(site.home)) == 4)
    assert sorted((r["surface"], r["who"], "title" in r["name"], r.get("prompt")) for r in on_disk(site.home)) == [
        ("client", "occupant first", False, None),
        ("client", "occupant first", True, None),
        ("manager", "Manager", False, "zq-manager"),
        ("manager", "Manager", True, None),
    ]
    await manager.delete(chats[1].path)
    assert not holds(site.home, "zq-", "state/audit")


async def test_an_occupants_text_is_kept_if_the_option_names_it(web):
    manager = await web.start(NO_TITLES + "audit.text = Client")
    await (await Chat.new(await web.occupant())).ask("Hello")
    assert (await newest(manager))["prompt"] == "Hello"


async def test_mcp_calls_are_recorded_with_those_refused(web):
    manager = await mcp.start(web, "audit.text = mcp")
    client = mcp.Raw(web)
    await client.call("vars_set", name="$x", value="1")
    refused = await newest(manager)
    assert (refused["status"], refused["writes"], "approval" in refused["reason"]) == ("refused", [], True)
    assert (refused["who"], "$x" in refused["tools"][0]["arguments"]) == ("MCP client laptop at 127.0.0.1", True)
    await web.line.write(mcp.APPROVAL, "approve")
    await client.call("vars_set", name="$x", value="2")
    await client.call("vars_set", name="$y", value="3")
    await client.call("made_up")
    assert [(r["name"], r["status"], writes_of(r)) for r in (await manager.get("/audit/records"))["records"]][:3] == [
        ("unknown", "refused", []),
        ("hsyco_vars_set", "failed", [("$y", "3", "refused")]),
        ("hsyco_vars_set", "ok", [("$x", "2", "done")]),
    ]


async def test_a_task_without_its_frame_is_recorded(web, site):
    task = "ioserver.aigen.task.t.prompt = A parcel? cam:a:0\nioserver.aigen.task.t.field.present = boolean\n"
    manager = await web.start(task + keys(recordings="none/%Y-%m-%d_%H-%M-%S.mp4"))
    await web.line.write("aigen.task.t.run", "ring-7")
    await until(lambda: on_disk(site.home))
    record = await newest(manager, text="RING-7")
    assert (record["surface"], record["status"], "camera a:" in record["reason"]) == ("task", "failed", True)


@pytest.mark.parametrize(("word", "state"), [("DONE {}", "done"), ("FAIL {} jammed", "refused")])
async def test_an_outcome_that_comes_after_a_cancellation_is_recorded(web, site, word, state):
    manager = await web.start(profile="p.writable = k.*", session_persist=True)
    owner = await host(site)
    site.stand_in.script.append(calling("io_set", **ONE_LIGHT))
    await web.line.write("aigen.session.s.send", "zq-prompt")
    number = (await owner.reply()).split()[1]
    record = await newest(manager)
    assert (record["status"], writes_of(record)) == ("running", [("k.light", "1", "unconfirmed")])
    await web.line.write("aigen.session.s.close")
    await until(lambda: on_disk(site.home)[0]["status"] == "cancelled")
    owner.send(word.format(number))
    await until(lambda: [writes_of(record) for record in on_disk(site.home)] == [[("k.light", "1", state)]])
    assert not holds(site.home, "zq-")


@pytest.mark.slow
async def test_a_write_is_on_record_though_the_driver_is_killed_as_it_arrives(site):
    site.configure(profile="p.writable = k.*")
    site.stand_in.script.append(calling("io_set", **ONE_LIGHT))
    async with site.process() as process:
        owner = await host(site)
        await (await site.client()).write("aigen.session.s.send", "Light on.")
        await owner.reply()
        process.kill()
        await asyncio.to_thread(process.wait)
    [record] = on_disk(site.home, datapoint="k.light")
    assert (record["status"], writes_of(record)) == ("unfinished", [("k.light", "1", "unconfirmed")])


async def test_with_no_days_nothing_is_kept(site):
    client = await site.start("audit.days = 0\naudit.text = session", "p.writable = $x", session_persist=True)
    site.stand_in.script.append(calling("vars_set", name="$x", value="1"))
    await client.ask("hello")
    await client.write("aigen.session.s.close")
    await site.stop()
    assert (site.table.get("$x"), (site.home / "state/audit").exists()) == ("1", False)

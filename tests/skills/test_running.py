"""A skill's script, run by the Manager's model."""

import asyncio
import logging
import re
from pathlib import Path

import pytest

from driver.sandbox.sandbox import Limits
from driver.tools.live.writer import MAX_WRITES
from driver.tools.skills import tools
from tests.support.chat import Chat, use
from tests.support.installation import write
from tests.support.site import KEY
from tests.support.time import until

WRITABLE = "p.writable = $a*, ui.all.lamp.*, k.light.*, aigen.*"


async def hosting(bench):
    host = await bench.site.client()
    assert await host.request("HOST k.*") == "OK"
    host.send("STATE k.light.1 = 0\nSTATE k.light.2 = 0\nSTATE k.lock.1 = 1")
    await bench.web.line.wait_for("k.lock.1", "1")
    return host


async def ordered(host):
    """The next command's number and assignment."""
    while not (line := await host.line()).startswith("DO "):
        pass
    return line.split(" ", 2)[1:]


async def test_input_is_data_and_a_script_without_callbacks_needs_no_control(bench, caplog):
    await bench.start(profile="p.tools = skills, runtime_execution\np.writable = *")
    caplog.set_level(logging.DEBUG)
    text = await bench.run('"use strict";\nmessageLog("zq-logged"); return {sum: input.a + input.b}', {"a": 1, "b": 2})
    assert text == 'Result: {"sum": 3}\nPrinted:\nzq-logged' and "zq-logged" not in caplog.text
    ways = """return [eval, Function, ...[() => 1, async () => 1, function* () {}, async function* () {}]
        .map((f) => f.constructor)].map((make) => { try { return typeof make(input) } catch { return input } })"""
    assert await bench.run(ways, "1 + 1") == "Result: " + str(["1 + 1"] * 6).replace("'", '"')
    assert "is not one script" in await bench.call("skill_run", name="mine", script="return 1")
    assert "is not one script" in await bench.call("skill_run", name="mine", script="SKILL.md")
    # Even one that hides the refusal.
    text = await bench.run('try { varGet("$a") } catch {} try { varSet("$a", 1) } catch {} return "Done."')
    assert text.startswith("Error: ") and "runtime_control" in text and bench.table.get("$a") is None


async def test_reads_hide_what_tools_hide(bench):
    await bench.start()
    await hosting(bench)
    await bench.web.line.ask("zq-asked", "door")
    await bench.web.line.write("$key", KEY)
    source = """return [ioGet("aigen.session.door.status"), [...varGet("$key")].join(" "), ioGet("K.Lock.1"),
        ioGet("k.none"), ioGet("*"), deviceList(1).map((d) => d.state)]"""
    assert (
        await bench.run(source) == 'Result: [null, "* * *", "1", null, "k.light.1,k.light.2,k.lock.1", ["off", null]]'
    )


async def test_writes_obey_writable_and_are_recorded_with_the_owners_answer(bench, stand_in):
    await bench.start(profile=WRITABLE)
    host = await hosting(bench)
    source = """return [ioSet("k.light.1", "on"), ioSet("k.light.2", 1), ioSet("k.lock.1", 0), varSet("$a", {n: 1}),
        varSet("$b", 1), uiSet("lamp", "color", "red"), ioSet("aigen.session.door.send", "hello"),
        varSet("$aa", 1), varSet("$aa", null)]"""
    running = asyncio.create_task(bench.run(source))
    number, assignment = await ordered(host)
    host.send(f"DONE {number}\nSTATE {assignment}")
    host.send(f"FAIL {(await ordered(host))[0]} the bus is down")
    text = await running
    assert text.startswith("Writes: 5 sent, 4 refused.\nk.light.1 is now on (1).\nk.light.2 did not take 1: ")
    assert "the bus is down" in text and "p.writable" in text and "no model may write aigen.session" in text
    assert text.endswith("Result: [true, false, false, true, false, true, false, true, true]")
    names = "$a", "$b", "$aa", "ui.all.lamp.color", "aigen.session.door.status"
    assert list(map(bench.table.get, names)) == ['{"n":1}', None, None, "red", None]
    [record] = (await bench.manager.get("/audit/records"))["records"]
    record = await bench.manager.get("/audit/record", id=record["id"])
    assert [(write["name"], write["state"]) for write in record["writes"]][:3] == [
        ("k.light.1", "done"),
        ("k.light.2", "refused"),
        ("k.lock.1", "refused"),
    ]
    timeline = await bench.call("timeline_command", pattern="k.*")
    assert all(word in timeline for word in ("k.light.1", "k.lock.1", "Manager Assistant", "the bus is down"))


async def test_a_script_that_fails_says_what_it_had_written(bench):
    await bench.start(profile=WRITABLE)
    text = await bench.run('varSet("$a", 1); console.log("so far");\nvarSet("b", 2)')
    assert text == (
        "Error: scripts/a.js, line 2: Error: varSet(name, value): a variable's name starts with $\n"
        "Writes: 1 sent, 0 refused.\n$a is now 1.\nIt had printed:\nso far"
    )


@pytest.mark.slow
async def test_limits_on_writes_time_and_memory(bench, monkeypatch):
    await bench.start(profile=WRITABLE)
    text = await bench.run('for (let n = 1; ; n++) varSet("$a", n)')
    assert f"can write {MAX_WRITES} times" in text and bench.table.get("$a") == str(MAX_WRITES)
    assert "more than 64 MB" in await bench.run('const all = []; for (;;) all.push("x".repeat(1e6) + all.length)')
    for source, error in {
        'ioSet("k.a")': "expected ioSet(name, value)",
        'ioSet("k.a", NaN)': "the value is null",
        "ioGet({})": "a name must be text",
        'ioSet("k.*", 1)': "ioSet(name, value): ",
        'varSet("$a", "x".repeat(10001))': "takes 10000 characters",
        'programTimerSet("t", 1)': "timers belong to rules",
    }.items():
        assert error in (text := await bench.run(source)) and "Nothing was written." in text
    monkeypatch.setattr(tools, "LIMITS", Limits(seconds=1))
    text = await bench.run('varSet("$a", 0); for (;;) varGet("$a")')
    assert "ran for more than 1 s" in text and "$a is now 0." in text
    # The time that a device takes is not the script's.
    host = await hosting(bench)
    running = asyncio.create_task(bench.run('return ioSet("k.light.1", 1)'))
    number, _ = await ordered(host)
    await asyncio.sleep(2.5)
    host.send(f"DONE {number}")
    assert (await running).endswith("has not confirmed it. It still reads off (0).\nResult: true")


@pytest.mark.slow
async def test_the_tools_deadline_tells_of_the_writes_too(bench):
    await bench.start("limits.tool_seconds = 4", WRITABLE)
    await hosting(bench)
    text = await bench.run('varSet("$a", 1); ioSet("k.light.1", 1)')
    assert "did not finish in 3.6 s" in text and "$a is now 1.\n1 may have reached k.light.1" in text


async def test_after_a_stop_the_model_is_told_what_was_written_even_after_a_restart(bench, stand_in):
    await bench.start(profile=WRITABLE)
    host = await hosting(bench)
    bench.save('varSet("$a", 1); ioSet("k.light.1", 1); varSet("$a", 2)')
    stand_in.script.append(use("skill_run", name="mine"))
    await bench.chat.start("Go.")
    await ordered(host)
    assert await bench.chat.run("stop") == "stopped"
    assert bench.table.get("$a") == "1"
    await bench.site.restart()
    await (await Chat.open(await bench.web.manager(), bench.chat.id)).ask("What happened?")
    [result] = (message.text for message in stand_in.requests[-1].messages if message.role == "tool")
    assert "stopped half way" in result and "$a is now 1.\n1 may have reached k.light.1" in result


@pytest.mark.parametrize("is_signed_in_elsewhere", [False, True])
async def test_callbacks_end_when_the_manager_has_signed_out_everywhere(bench, stand_in, is_signed_in_elsewhere):
    await bench.start(profile=WRITABLE)
    host = await hosting(bench)
    await (await bench.web.occupant()).get("/session")
    if is_signed_in_elsewhere:
        await bench.web.manager()
    bench.save('ioSet("k.light.1", 0); varSet("$a", 1)')
    stand_in.script.append(use("skill_run", name="mine"))
    await bench.chat.start("Go.")
    number, _ = await ordered(host)
    await bench.manager.delete("/session")
    host.send(f"DONE {number}")
    await until(lambda: len(stand_in.requests) == 2)
    text = bench.site.message.text
    assert ("needs a signed-in Manager" in text) == (bench.table.get("$a") is None) == (not is_signed_in_elsewhere)
    assert "k.light.1 is now off" in text


async def test_the_manuals_example_works(bench):
    manual = (Path(__file__).parents[2] / "docs/skills.md").read_text()
    instructions, script = re.findall(r"```(?:markdown|js)\n(.*?)```", manual, re.DOTALL)
    write(bench.install("boiler-check", instructions) / "scripts/check.js", script)
    await bench.start(profile="p.writable = $boiler_alert")
    (await hosting(bench)).send("STATE k.boiler.pressure = 0.8")
    await bench.web.line.wait_for("k.boiler.pressure", "0.8")
    text = await bench.call("skill_run", name="boiler-check", script="check", input='{"least": 1.2}')
    assert text.endswith('$boiler_alert is now 0.8.\nResult: {"pressure": "0.8", "low": true}')


async def test_with_hsyco_a_pattern_for_one_project_sets_no_attribute(bench):
    """HSYCO would set it in every project."""
    await bench.start("hsyco.link = true", "p.writable = ui.home.*")
    text = await bench.run('return ioSet("ui.home.lamp.color", "red")')
    assert "not allowed to change ui.all.lamp.color" in text and text.endswith("Result: false")

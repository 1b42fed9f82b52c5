"""Scripts against the real driver."""

import asyncio
import re

import pytest

from sim.console import checks, sessions
from sim.provider import Answer, Fault
from tests.support.time import until

GATE = "aigen.session.gate"
RING = ("k.doorbell", "1")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(checks, "STAYS_FOR", 0.05)


async def test_brief_values_are_seen_once_and_in_order(building, play):
    building.rules[RING] = ["STATE k.doorbell = 1\nSTATE k.doorbell = 0"]
    failed, output = await play("""
        set k.doorbell = 1
        wait 50ms
        expect k.doorbell = 7 within 0s
        expect k.doorbell = 1
        expect k.doorbell = 0
        expect k.doorbell = 1 within 0s
        expect k.doorbell changes within 0s
        expect k.doorbell is now 1
    """)
    assert failed == [3, 6, 7, 8]
    assert "FAILED t.txt, line 3:\n  expected: k.doorbell = 7 within 0s\n  seen:     1, then 0\n" in output
    assert "line 4: k.doorbell = 1  (it is 0 by now)" in output
    assert output.endswith("Failed: 2 of 6 expectations met\n")


async def test_a_step_takes_in_all_its_commands_and_nothing_earlier(building, play):
    building.rules[RING] = ["STATE k.chime = 1\nSTATE k.chime = 0"]
    failed, output = await play("""
        set k.doorbell = 1
        set k.doorbell = 0
        expect k.chime = 1
        set k.doorbell = 1
        expect k.chime is now 0
        set k.temp = 20
        set k.temp = 19
        expect k.chime = 1 within 0s
        expect k.temp = 20 within 0s
        expect k.light.porch = 0
        expect k.light.porch becomes 0 within 0s
    """)
    assert failed == [8, 9, 11]
    assert "line 10: k.light.porch = 0  (it was so before line 6)" in output


async def test_a_value_that_the_script_has_asked_to_replace_does_not_count(building, play):
    building.rules["k.light.porch", "1"] = ["PING"]  # accepted, and not reported yet
    failed, _ = await play("set k.light.porch = 1\nset k.doorbell = 1\nexpect k.light.porch = 0 within 0s")
    assert failed == [3]


@pytest.mark.parametrize("before", ["", "ask earlier", f"set {GATE}.reset", f"set {GATE}.close"])
async def test_a_rules_turn_is_waited_for_whatever_the_session_did_before(site, building, play, before):
    await (await site.client()).ask("first", "gate")
    building.rules[RING] = [0.03, f"IO {GATE}.attach.clear", 0.03, f"IO {GATE}.send = who?"]
    site.stand_in.script += [Answer("Old.")] * (before == "ask earlier") + [Answer("New.", delay=0.03)]
    failed, output = await play(f"""
        use gate
        {before}
        set k.doorbell = 1
        expect {GATE}.status = idle
        expect {GATE}.response is now New.
        expect {GATE}.truncated = 0
        expect {GATE}.response contains old within 0s
    """)
    assert failed == [7], output


async def test_a_session_that_a_rule_opens_is_not_yet_answered(site, building, play):
    building.rules[RING] = [f"IO {GATE}.attach.clear", 0.05, f"IO {GATE}.send = who?"]
    site.stand_in.script.append(Answer("New.", delay=0.03))
    failed, _ = await play(f"set k.doorbell = 1\nexpect {GATE}.response changes\nexpect {GATE}.response is now New.")
    assert not failed


async def test_a_failed_turn_does_not_pass_on_the_answer_before(site, building, play):
    site.stand_in.script += [Answer("A courier."), Fault("quota")]
    await (await site.client()).ask("first", "gate")
    failed, output = await play(f"""
        expect {GATE}.response contains courier
        set {GATE}.send = again
        expect {GATE}.status = error
        expect {GATE}.response contains courier within 0s
        set {GATE}.reset
        expect {GATE}.response = ""
        expect {GATE}.status = idle
        set aigen.session.new = Other
        expect aigen.session.other.status = idle
    """)
    assert failed == [4]
    assert "A courier., left over: nothing new has come since line 2; the session's last turn failed: " in output


async def test_only_the_default_wait_lasts_to_the_end_of_a_turn(site, building, play, monkeypatch):
    monkeypatch.setattr(checks, "WITHIN", 0)
    site.stand_in.script.append(Answer("Late.", gate=(gate := asyncio.Event())))
    playing = asyncio.create_task(
        play(f"set {GATE}.send = hello\nexpect {GATE}.turn = 1 within 0s\nexpect {GATE}.response = Late.")
    )
    await until(lambda: site.stand_in.requests)
    await asyncio.sleep(0.2)
    gate.set()
    failed, output = await playing
    assert (failed, "still thinking" in output) == ([2], True)


async def test_staying(building, play):
    building.rules[RING] = ["STATE k.light.porch = 1\nSTATE k.light.porch = 0\nSTATE k.temp = 22"]
    building.rules["k.doorbell", "0"] = [0.1, "STATE k.temp = 30"]
    failed, output = await play(f"""
        set k.doorbell = 1
        expect k.light.porch stays 0
        expect k.light.porch does not change
        expect k.temp stays < 25
        expect k.doorbell does not change
        expect k.doorbell stays 1 for 1h
        expect k.mistyped does not change
        expect {GATE}.status does not change
        set k.doorbell = 0
        expect k.temp stays < 25 for 1h
    """)
    assert failed == [2, 3, 6, 7, 10]
    assert "seen:     a change to 30" in output


async def test_stale_values_are_marked_and_meet_nothing(site, building, play):
    building.client.close()
    await until(lambda: site.table.stale_since("k.temp"))
    failed, output = await play("get k.*\nget aigen.connection\nexpect k.temp > 1 within 0s\nexpect k.temp stays > 1")
    assert failed == [3, 4]
    assert output.splitlines()[:4] == [
        "k.doorbell    = 0  (stale)",
        "k.light.porch = 0  (stale)",
        "k.temp        = 21.5  (stale)",
        "aigen.connection = online",
    ]


async def test_refusals(site, building, play):
    site.stand_in.script += [Fault("invalid"), Answer("never", gate=asyncio.Event())]
    failed, output = await play("""
        ask hello
        set aigen.session.console.send = hello
        expect refused busy ask again
        expect refused set nobody.has = 1
        expect refused busy set aigen.model = x
        expect refused set k.temp = 1
        set aigen.model = x
        quit
        set k.temp = 2
    """)
    assert (failed, building.commands) == ([1, 5, 6, 7], [("k.temp", "1")])
    assert "line 7: set aigen.model = x\n  refused (readonly): aigen.model can only be read\n" in output
    assert output.endswith("Failed: 2 of 4 expectations met, 2 commands failed\n")


async def test_asking_and_the_table_of_sessions(site, play):
    await site.start("ioserver.local.profile = p\nioserver.local.session.timeout = 10.5")
    site.stand_in.script += [
        Answer("Two\nlines\x1b]0;title\x07\x9b", input_tokens=120, output_tokens=7),
        Answer("Cut", stop="length", input_tokens=5, output_tokens=1),
    ]
    _, output = await play("sessions\nask hello\nuse local.gate\nask at cam:nowhere\nsessions", ["aigen", "local"])
    lines = output.splitlines()
    assert lines[:4] == ["no session is open", "Two", "lines]0;title", "120 tokens in, 7 out"]
    assert re.fullmatch(r"Warning: .*nowhere.*\nCut\nWarning: the answer was cut.*", "\n".join(lines[4:7]))
    assert lines[8:11] == [
        "SESSION        STATUS  TURNS  TOKENS IN/OUT  EXPIRES  LAST ANSWER",
        r'aigen.console  idle    1      120/7          -        "Two lines\u001b]0;title\u0007"',
        "local.gate     idle    1      5/1            10 min   Cut",
    ]


@pytest.mark.parametrize("action", ["reset", "close"])
async def test_an_ask_that_is_cancelled_does_not_show_the_answer_before(site, play, action):
    client = await site.start()
    site.stand_in.script += [Answer("Old."), Answer("never", gate=asyncio.Event())]
    await client.ask("first", "console")
    playing = asyncio.create_task(play("ask second"))
    await until(lambda: len(site.stand_in.requests) == 2)
    await client.write(f"aigen.session.console.{action}")
    failed, output = await playing
    assert (failed, "reset or closed" in output, "Old." in output) == ([1], True, False)


async def test_every_session_command_that_is_offered_is_accepted(site, play):
    await site.start()
    assert (await play("\n".join(f"set {GATE}.{action} = x" for action in sessions.ACTIONS)))[0] == []


async def test_get_and_watch(building, play):
    building.rules[RING] = ['STATE k.note = "a\\u001b[2J\\nb"']
    _, output = await play("get k.light\nget x*\nwatch k.n*\nset k.doorbell = 1\nunwatch k.n*\nset k.note = later")
    assert re.sub(r"\d\d:\d\d:\d\d\.\d{3}", "TIME", output).splitlines()[:-1] == [
        "nothing matches k.light; try k.light*",
        "nothing matches x*",
        "watching k.n*: 0 datapoints so far",
        r'TIME  k.note = "a\u001b[2J\nb"',
        "watching nothing",
    ]


async def test_a_flood_is_counted_and_not_kept(building, play):
    building.rules[RING] = ["\n".join(f"STATE k.temp = {n}" for n in range(12_000)), "STATE k.done = 1"]
    failed, output = await play("watch k.temp\nset k.doorbell = 1\nexpect k.done = 1\nexpect k.temp stays != 0")
    shown, skipped = output.count("  k.temp = "), re.findall(r"([\d,]+) more changes? not shown", output)
    assert shown + sum(int(number.replace(",", "")) for number in skipped) == 12_000
    assert (bool(skipped), failed, "too many to look back on" in output) == (True, [4], True)


async def test_losing_the_driver_ends_the_run(site, building, play):
    playing = asyncio.create_task(play("set k.temp = 1\nexpect k.doorbell stays 0 for 1h\nset k.temp = 2"))
    await until(lambda: site.table.get("k.temp") == "1")
    await asyncio.sleep(0.1)
    await site.stop()
    failed, output = await playing
    assert (failed, "stopped early: " in output, building.commands) == ([2], True, [("k.temp", "1")])

import asyncio
from datetime import UTC, datetime

import pytest

from sim.provider import Answer, Call, Fault
from tests.support.time import until

YES = '{"so": true}'


async def test_a_change_runs_the_task_but_not_another_value_nor_one_found_on_connecting(watch):
    await watch.start("watch.on = k.bell.* = 1, k.door\nwatch.cooldown = 0")
    await watch.report("k.bell.front", "1", snapshot=True)
    await watch.report("k.bell.front", "0")
    await watch.report("k.other", "1")
    assert (watch.calls, watch["so"], watch["watch.looked"]) == (0, "unknown", "")

    await watch.report("k.bell.front", "1.0")
    assert (watch.calls, watch["so"], watch["watch.cause"]) == (1, "1", "k.bell.front")
    assert watch.results[0]["id"].startswith("watch-")
    await watch.report("k.bell.front", "1.0", events=["k.bell.front"])
    await watch.report("k.door", "open")
    watch.site.table.remove(["k.door"], "test")
    await watch.settle()
    assert (watch.calls, watch.counts) == (3, (3, 0))


async def test_triggers_in_the_cooldown_become_one_run_at_its_end(watch):
    await watch.start("watch.on = k.door\nwatch.cooldown = 2 min")
    for value in "1234":
        await watch.report("k.door", value)
    await watch.wait(100)
    assert watch.calls == 1
    await watch.wait(21)
    assert watch.calls == 2
    await watch.wait(1000)
    assert watch.calls == 2


async def test_a_restless_datapoint_does_not_put_off_a_delayed_run_and_its_last_change_gets_one(watch):
    await watch.start("watch.on = k.door\nwatch.delay = 1m")
    await watch.report("k.door", "1")
    await watch.wait(40)
    await watch.report("k.door", "0")
    for seconds, calls in (0, 0), (21, 1), (20, 1), (20, 2), (500, 2):
        await watch.wait(seconds)
        assert watch.calls == calls


async def test_a_trigger_waits_for_a_busy_task(watch):
    gate = asyncio.Event()
    await watch.start("watch.on = k.door", script=[Answer(YES, gate=gate)])
    await watch.client.write("aigen.task.t.run", "by-hand")
    await watch.client.write("$other", "1")
    watch.site.table.commit({"k.door": "1"}, "test")
    await until(lambda: watch.calls)
    gate.set()
    await until(lambda: len(watch.results) == 2)
    assert [result["id"][:6] for result in watch.results] == ["by-han", "watch-"]
    assert not watch.site.table.get("aigen.rejected")


async def test_every_runs_at_the_start_and_makes_up_for_nothing(watch):
    await watch.start("watch.every = 5m")
    for seconds, calls in (0, 1), (250, 1), (51, 2), (3000, 3), (30, 3), (270, 4):
        await watch.wait(seconds)
        assert watch.calls == calls


async def test_a_time_of_day_is_the_sites_and_follows_a_step_of_the_clock(watch, virtual_time):
    virtual_time.set(datetime(2026, 7, 17, 5, 20, tzinfo=UTC))  # a Friday, 07:20 in Rome
    await watch.start("watch.at = 7:30\nwatch.days = mon-fri")
    await watch.wait(570)
    assert watch.calls == 0
    await watch.wait(31)
    assert (watch.calls, watch["watch.cause"], watch["watch.looked"][:16]) == (1, "at", "2026-07-17T07:30")
    for day, calls in (18, 1), (20, 2):
        virtual_time.set(datetime(2026, 7, day, 5, 31, tzinfo=UTC))
        await watch.wait(31)
        assert watch.calls == calls


async def test_a_paused_watch_drops_its_triggers_and_looks_on_resuming(watch):
    await watch.start("watch.on = k.door\nwatch.every = 1h\nwatch.pause = $away = yes")
    await watch.report("k.door", "1")  # in the cooldown
    await watch.client.write("$away", "YES")
    await watch.report("k.door", "0")
    await watch.wait(8000)
    assert (watch.calls, watch["watch.state"]) == (1, "paused")
    await watch.client.write("$away", "no")
    await watch.settle()
    await watch.wait(60)
    assert (watch.calls, watch["watch.state"], watch["watch.cause"]) == (2, "watching", "every")


async def test_a_failed_run_is_tried_again_ever_more_slowly(watch):
    await watch.start("watch.on = k.door", script=[Fault("invalid")] * 3)
    await watch.report("k.door", "1")
    assert (watch["so"], watch["watch.state"]) == ("unknown", "retrying")
    for seconds, calls in (20, 1), (11, 2), (45, 2), (16, 3), (100, 3), (21, 4), (9000, 4):
        await watch.wait(seconds)
        assert watch.calls == calls
    assert (watch["so"], watch["watch.state"]) == ("1", "watching")


async def test_failures_slow_a_fast_schedule_down(watch):
    await watch.start("watch.every = 10s", script=[Fault("invalid")] * 50)
    for _ in range(60):
        await watch.wait(10)
    assert watch.calls == 5


@pytest.mark.parametrize("option", ["watch.retry = false", "tools = runtime_control"])
async def test_no_retry_where_it_is_unwanted_or_could_repeat_a_write(watch, option):
    await watch.start(f"watch.on = k.door\n{option}", script=[Fault("invalid")])
    await watch.report("k.door", "1")
    await watch.wait(9000)
    assert (watch.calls, watch["so"]) == (1, "unknown")


async def test_a_tasks_own_datapoints_do_not_trigger_it(watch):
    await watch.start("watch.on = aigen.task.*, k.door\nwatch.cooldown = 0")
    await watch.report("k.door", "1")
    await watch.wait(100)
    assert watch.calls == 1


RELAY = "prompt = And?\n"
LOOPS = {
    "two watches": ("aigen.task.u.result", "", {"u": RELAY + "watch.on = aigen.task.t.*\nwatch.delay = 5s"}),
    "a rule": ("$n", "IO aigen.task.t.result : $n + 1", {}),
    "a rule and a task": ("aigen.task.u.result", "IO aigen.task.t.result : IO aigen.task.u.run = x", {"u": RELAY}),
    "its tools": ("$n", "", {}),
}


@pytest.mark.parametrize("way", LOOPS)
async def test_a_loop_is_stopped_and_the_watch_still_works(watch, site, caplog, way):
    name, rule, others = LOOPS[way]
    (site.home / "rules.txt").write_text(rule)
    options, script = f"watch.on = k.door, {name}\n", []
    if way == "its tools":
        options += "tools = runtime_control"
        for n in range(20):
            script += Answer(calls=[Call("hsyco_vars_set", {"name": "$n", "value": str(n)})]), Answer(YES)
    await watch.start(options, settings="rules = rules.txt", profile="p.writable = $n", script=script, **others)
    await watch.report("k.door", "1")
    for _ in range(16):
        await watch.wait(11)
    assert watch.counts == (6, 0)
    assert caplog.text.count("a loop was stopped") == 1
    await watch.report("k.door", "0")
    assert watch.counts == (7, 0)


async def test_following_another_task_for_ever_is_no_loop(watch):
    await watch.start("watch.on = aigen.task.u.result", u=RELAY + "watch.every = 1m")
    for _ in range(9):
        await watch.wait(60)
    assert watch.counts == (10, 0)

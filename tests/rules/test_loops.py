import asyncio

import pytest

from driver.rules.causes import MAX_ROUNDS
from tests.support.time import until


async def stopped(bench):
    await until(lambda: "a loop" in bench.error)
    assert {kind for _, kind in bench.problems()} <= {"stopped", "refused"}


@pytest.mark.parametrize(
    "text",
    [
        "$a : $a + 1",
        "$a : $b + 1\n$b : $a + 1",
        "$a : { varSet('$a', +varGet('$a') + 1) }",
        "$a : { varSet('$b', triggerValue) }\n$b : $a + 1",
        "$a : UISET x.text = $a\nui.all.x.text : $a + 1",
        "$a : WAIT 0, $a + 1",
        "$a : PROGRAMTIMER t = SET 0\nPROGRAMTIMER t : $a + 1",
        "$a : k.a = $a\nk.a : $a + 1",
    ],
)
async def test_a_loop_is_stopped(bench, text):
    bench.reports_back = lambda name, value: value
    await bench.start(f"{text}\nk.go : k.out = 1")
    bench.set("$a", 0)
    await stopped(bench)
    assert (bench.table.get("$a"), bench.problems()) == (str(MAX_ROUNDS), [(1, "stopped")])
    bench.set("k.go", 1)
    assert bench.taken()[-1] == "k.out=1"


@pytest.mark.parametrize(
    "text",
    [
        "k.a : k.a = FLIP",
        "k.a = 1 : k.a = 0\nk.a = 0 : k.a = 1",
        "k.a = 1 : k.a = off\nk.a = 0 : k.a = ON",
        "k.a = 1 : k.a = 0, k.a = 1",
        "k.a : { ioSet('k.a', 'toggle') }",
        "function IOEvent(name, value) : { ioSet(name, 1 - value) }",
    ],
)
async def test_a_loop_through_an_outside_owner_is_stopped(bench, text):
    def reports_back(name, value):
        toggled = "1" if bench.table.get(name) == "0" else "0"
        return {"ON": "1", "off": "0", "toggle": toggled}.get(value, value)

    bench.reports_back = reports_back
    await bench.start(text)
    bench.set("k.a", 1)
    await stopped(bench)
    assert MAX_ROUNDS <= len(bench.taken()) <= 2 * MAX_ROUNDS


@pytest.mark.parametrize(
    "reported", [lambda value: f"{value}%", lambda value: round(float(value)), lambda value: min(float(value), 70)]
)
async def test_a_loop_through_a_device_that_adjusts_the_number_is_stopped(bench, reported):
    bench.reports_back = lambda name, value: reported(value)
    await bench.start("k.a > 50 : k.a = 10.4\nk.a < 50 : k.a = 90.4")
    bench.set("k.a", 60)
    await stopped(bench)
    assert len(bench.taken()) == 2 * MAX_ROUNDS


async def test_two_dimmers_of_different_scales_may_follow_a_slider(bench):
    bench.reports_back = lambda name, value: round(float(value))
    await bench.start("k.a : $b = IO k.a, $b * 2.55, k.b = $b\nk.b : $a = IO k.b, $a / 2.55, k.a = $a")
    for level in *range(101), *range(100, 0, -1), *range(101):
        bench.set("k.a", level)
        for _ in range(4):
            await asyncio.sleep(0)
    assert (bench.table.get("k.b"), bench.problems()) == ("255", [])


async def test_a_loop_that_branches_is_stopped_and_the_event_loop_gets_its_turns(bench, virtual_time):
    virtual_time.set(virtual_time.now().replace(second=0))  # a new minute would run all that is due at once
    await bench.start("$a : $a + 1, $a + 1, $a + 1")
    bench.set("$a", 0)
    turns = 0
    while not bench.error:
        turns += 1
        await asyncio.sleep(0)
    await stopped(bench)
    assert turns > 10


async def test_a_blinker_that_multiplies_is_stopped(bench, virtual_time):
    await bench.start("$a : WAIT 1, $a + 1, $a + 1")
    bench.set("$a", 0)
    for _ in range(12):
        await virtual_time.advance(1)
    await stopped(bench)


async def test_a_stopped_rule_names_the_others_and_comes_back(bench, virtual_time):
    await bench.start("$a AND k.loop = 1 OR k.go : $b + 1\n$b : $a + 1")
    bench.set("k.loop", 1)
    bench.set("k.go", 1)
    await stopped(bench)
    assert bench.error.startswith("rules/a.txt:1: a loop: it triggers itself again and again through rules/a.txt:2;")
    bench.set("k.loop", 0)
    bench.set("k.go", 2)
    await virtual_time.advance(61)
    assert bench.table.get("$b") == "100"
    bench.set("k.go", 3)
    assert bench.table.get("$b") == "101"


@pytest.mark.parametrize(
    "text",
    [
        "k.a : $n + 1",
        "k.a : k.b = IO k.a\nk.b : $n + 1",
        "k.a : k.b = IO k.a\nk.b : k.a = IO k.b, $n + 1",
        "k.a : k.a = 0, $n + 1",
        "k.a : k.a = seen, $n + 1",
        "k.a : { varSet('$v', triggerValue) }\n$v : $n + 1",
    ],
)
@pytest.mark.parametrize("modulus", [2, 1000])
async def test_a_busy_rule_is_not_stopped(bench, text, modulus):
    bench.reports_back = lambda name, value: value
    await bench.start(text)
    for number in range(1, 1001):
        bench.set("k.a", number % modulus)
        for _ in range(3):
            await asyncio.sleep(0)
    await until(lambda: int(bench.table.get("$n") or 0) >= 1000)
    assert not bench.problems()


@pytest.mark.parametrize("value", ["0", "seen"])
async def test_a_busy_rule_whose_owner_ignores_it_is_not_stopped(bench, value):
    await bench.start(f"k.a : k.a = {value}")
    bench.set("k.a", *[1, 0] * 2500)
    assert (len(bench.taken()), bench.problems()) == (5000, [])


async def test_a_long_chain_and_a_wide_fan_are_no_loops(bench):
    chain = "\n".join(f"$v{number} : $v{number + 1} = 1" for number in range(500))
    await bench.start(f"{chain}\n$v500 : {{ for (let i = 0; i < 500; i++) varSet('$w', i) }}\n$w : $n + 1")
    bench.set("$v0", 1)
    await until(lambda: bench.table.get("$n") == "500")
    assert not bench.problems()


@pytest.mark.parametrize(
    "text", ["k.a : WAIT 0.5, k.a = FLIP", "k.a : PROGRAMTIMER t = SET 0.5\nPROGRAMTIMER t : k.a = FLIP"]
)
async def test_a_blinker_is_not_stopped(bench, virtual_time, text):
    bench.reports_back = lambda name, value: value
    await bench.start(text)
    bench.set("k.a", 0)
    for _ in range(3 * MAX_ROUNDS):
        await virtual_time.advance(0.5)
    assert len(bench.taken()) >= 3 * MAX_ROUNDS
    assert not bench.problems()

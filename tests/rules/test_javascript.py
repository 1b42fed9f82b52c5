import pytest

from driver.rules import backlog, functions, scripts
from driver.sandbox.sandbox import Limits
from tests.support.time import until

AWKWARD = '"); ioSet("k.door", "open"); // `${1}` \n è'


async def test_the_functions(bench, caplog):
    bench.set("k.text", AWKWARD)
    await bench.start("""
        INIT : $plain = 1
        IO k.go : {
            ioSet("K.Out", ioGet("K.TEXT"));
            varSet("$Count", Number(varGet("$PLAIN")) + 1.5);
            varSet("$plain", null);
            uiSet("Hall", "visible", true);
            messageLog("one"); errorLog(2); console.log("three", [3]);
            ioSet("k.out", [triggerKey, triggerValue, __run, ioGet("k.none"), ioGet("*"), ioSet("k.broken", 1)]);
        }
    """)
    bench.set("k.go", 7)
    assert await bench.took(2) == [f"k.out={AWKWARD}", 'k.out=["k.go","7",1,null,"k.go,k.text",false]']
    assert [bench.table.get(name) for name in ("$count", "$plain", "ui.all.hall.visible")] == ["2.5", None, "true"]
    assert [(record.levelname, record.message) for record in caplog.records[-4:]] == [
        ("INFO", "rules/a.txt:7: one"),
        ("ERROR", "rules/a.txt:7: 2"),
        ("INFO", "rules/a.txt:7: three [3]"),
        ("ERROR", "rules/a.txt:8: k.broken was refused: it is unplugged"),
    ]


async def test_blocks_run_in_order_each_with_its_own_value(bench):
    await bench.start("k.go : { const value = triggerValue; if (value == 2) return; ioSet('k.out', value) }")
    bench.set("k.go", 1, 2, 3, AWKWARD)
    assert await bench.took(3) == ["k.out=1", "k.out=3", f"k.out={AWKWARD}"]


async def test_a_file_shares_its_vars_and_functions_with_no_other(bench):
    bench.save("k.go : { ioSet('k.other', typeof count) }", "b.txt")
    await bench.start("""
        INIT : { var count = twice(5); function next() { return ++count } }
        k.go : { ioSet("k.out", next()) }
        function twice(n) : { return 2 * n }
    """)
    bench.set("k.go", 1, 2)
    assert await bench.took(4) == ["k.out=11", "k.other=undefined", "k.out=12", "k.other=undefined"]


async def test_variables_are_set_up_once_a_process_can_be_started(bench, monkeypatch, caplog):
    with monkeypatch.context() as shortage:
        shortage.setattr("sys.executable", "/absent")
        await bench.start("INIT : { var base = 100 }\nk.go : { ioSet('k.out', base) }")
        bench.set("k.go", 1)
        await until(lambda: caplog.text.count("no process could be started") == 2)
    bench.set("k.go", 2)
    assert await bench.took(1) == ["k.out=100"]


async def test_callbacks_and_timers(bench, virtual_time, monkeypatch):
    monkeypatch.setattr(scripts, "LIMITS", Limits(seconds=1000))  # the clock is moved during a run
    await bench.start("""
        function StartupEvent() : {
            programTimerSet("Once", 100); programTimerSet("once", 1e6);
            programTimerRepeat("gone", 50); programTimerClear("gone");
            programTimerSet("late", 50); programTimerReset("late", 1e6);
            varSet("$quiet", 1); ioSet("k.out", "started");
        }
        function programTimerEvent(name) : { ioSet("k.timer", name) }
        function IOEvent(name, value) : { ioSet("k.heard", name + " " + value) }
    """)
    assert await bench.took(1) == ["k.out=started"]
    await virtual_time.advance(101)
    bench.set("k.a", 5)
    assert await bench.took(2) == ["k.timer=Once", "k.heard=k.a 5"]


@pytest.mark.parametrize(
    ("source", "kind", "text"),
    [
        ("var = 1", "syntax", "SyntaxError"),
        ("ioset('k.a', 1)", "script", "ioset is not defined"),
        ("ioSet('k.a')", "script", "expected ioSet(name, value)"),
        ("ioSet('k.a', ioGet('k.none'))", "script", "the value is null"),
        ("ioSet('two words', 1)", "script", "is not a name"),
        ("varGet('v')", "script", "starts with $"),
        ("uiSet('session', 'id', 'text', 1)", "script", "expected uiSet(id, attribute, value)"),
        ("programTimerSet('t', -1)", "script", "expected seconds"),
        ("for (;;) varSet('$v', 1)", "script", f"{functions.MAX_EFFECTS} times"),
        ("new java.io.File('x')", "unsupported", "Java classes"),
        ("urlGet('x')", "unsupported", "urlGet"),
    ],
)
async def test_an_error_has_the_files_line_and_the_others_run(bench, source, kind, text):
    await bench.start(f"# one\nINIT : {{\n  # three\n  {source}\n}}\nINIT : {{ ioSet('k.out', 1) }}")
    assert await bench.took(1) == ["k.out=1"]
    assert bench.problems() == [(4, kind)]
    assert bench.error.startswith("rules/a.txt:4: ")
    assert text in bench.error


@pytest.mark.parametrize("source", ["JSON.parse(triggerValue)", "ioSet(triggerValue, 1)", "varGet('$' + triggerValue)"])
@pytest.mark.parametrize("answer", ["Maria is at the door", '\n{"who": Maria}'])
async def test_an_error_does_not_quote_an_answer(bench, caplog, source, answer):
    await bench.start(f"# one\nk.answer : {{\n\n  {source}\n}}")
    bench.set("k.answer", answer)
    await until(lambda: bench.error)
    assert bench.problems() == [(4, "script")]
    assert "maria" not in caplog.text.lower()


@pytest.mark.parametrize("source", ["for (;;) {}", "var all = []; for (;;) all.push(new ArrayBuffer(1e6))"])
async def test_a_runaway_block_is_stopped_and_the_others_keep_their_vars(bench, monkeypatch, source):
    monkeypatch.setattr(scripts, "LIMITS", Limits(seconds=0.5))
    await bench.start(f"""
        INIT : {{ var greeting = "hello " + __run; ioSet("k.init", 1) }}
        k.bad : {{ ioSet("k.began", 1); {source} }}
        k.good : {{ ioSet("k.out", greeting) }}
        k.bad : k.plain = 1
    """)
    assert await bench.took(1) == ["k.init=1"]
    bench.set("k.bad", 1, 2, 3)
    bench.set("k.good", 1)
    assert await bench.took(5) == ["k.plain=1"] * 3 + ["k.began=1", "k.out=hello 0"]
    assert bench.problems() == [(2, "stopped")]


async def test_a_runaway_init_is_not_replayed(bench, monkeypatch):
    monkeypatch.setattr(scripts, "LIMITS", Limits(seconds=0.5))
    await bench.start("""
        INIT : { var a = 1; while (!__run) {} }
        INIT : { var b = 2 }
        INIT : { for (;;) {} }
        INIT : { ioSet("k.out", typeof a + b) }
    """)
    assert await bench.took(1) == ["k.out=undefined2"]


async def test_the_queue_of_blocks_is_bounded(bench, monkeypatch):
    await bench.start("INIT OR k.go : { ioSet('k.out', 1) }")
    await bench.took(1)
    monkeypatch.setattr(backlog, "MAX_RUNS", 3)
    bench.set("k.go", *range(9))
    assert (len(await bench.took(3)), bench.problems()) == (3, [(1, "limit")])


async def test_a_value_counts_once_in_the_queue_and_only_while_it_waits(bench, monkeypatch):
    await bench.start("INIT OR k.go : { ioSet('k.out', 1) }\n" * 3)
    await bench.took(3)
    monkeypatch.setattr(backlog, "MAX_VALUES_MB", 1)
    for _ in range(2):
        bench.set("k.go", *(f"{number:400000}" for number in range(5)))
        assert len(await bench.took(6)) == 6
    assert bench.problems() == [(1, "limit"), (2, "limit"), (3, "limit")]


async def test_a_value_nested_too_deeply_costs_no_later_block(bench):
    await bench.start("""
        k.deep : { for (let a = [], depth = 0; depth < 1200; depth++, a = [a]) if (depth > 900) varSet("$v", a) }
        k.go : { ioSet("k.out", 1) }
    """)
    bench.set("k.deep", 1)
    bench.set("k.go", 1)
    assert await bench.took(1) == ["k.out=1"]


async def test_an_internal_error_costs_no_later_block(bench, caplog):
    bench.table.own("faulty", object())
    await bench.start("INIT : { ioSet('faulty.a', 1) }\nINIT : { ioSet('k.out', 1) }")
    assert await bench.took(1) == ["k.out=1"]
    assert "failed with an internal error" in caplog.text
    caplog.clear()

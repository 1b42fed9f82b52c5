from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapoints.names import Pattern
from driver.cli import Mistake
from sim.console.commands import Ask, ExpectRefusal, Get, Set, Use, Wait, parse
from sim.console.expectation import Condition, Expect, Unreadable
from sim.console.script import read_script

IOSERVERS = ["aigen", "local"]


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("  GET K.*  ", Get(Pattern("k.*"))),
        ("set a = b = c", Set("a", "b = c")),
        ("set a b = c", Set("a", "b = c")),
        ("set $Mode!=away", Set("$mode!", "away")),
        ("set aigen.session.a.reset", Set("aigen.session.a.reset", "")),
        ('IO aigen.session.kitchen.send = "how many?"', Set("aigen.session.kitchen.send", "how many?")),
        (r'ask "two\nlines"', Ask("two\nlines")),
        ("use Gate", Use("", "gate")),
        ("use local.gate", Use("local", "gate")),
        ("use local.session.gate", Use("local", "gate")),
        ("wait 1.5 Minutes", Wait(90)),
        ("wait 20ms", Wait(0.02)),
        ("expect a!=1", Expect("a", "comes", Condition("!=", "1"), None)),
        ("expect $a! == 1", Expect("$a!", "comes", Condition("=", "1"), None)),
        ("expect a>=-1 WITHIN 3 s", Expect("a", "comes", Condition(">=", "-1"), 3)),
        ('expect a contains "within 3s"', Expect("a", "comes", Condition("contains", "within 3s"), None)),
        ('expect a = "open for 3s" within 1m', Expect("a", "comes", Condition("=", "open for 3s"), 60)),
        ("expect a contains for you", Expect("a", "comes", Condition("contains", "for you"), None)),
        (r'expect a matches "\b\d+"', Expect("a", "comes", Condition("matches", r"\b\d+"), None)),
        ("expect a becomes on", Expect("a", "becomes", Condition("=", "on"), None)),
        ("expect a changes within 1h", Expect("a", "becomes", None, 3600)),
        ("expect a stays < 5 for 2s", Expect("a", "stays", Condition("<", "5"), 2)),
        ("expect a does  NOT change", Expect("a", "stays", None, None)),
        ('expect a is now ""', Expect("a", "is now", Condition("=", ""), None)),
        ("expect refused busy ask hello", ExpectRefusal("busy", Ask("hello"))),
        ("expect refused io a = 1", ExpectRefusal("", Set("a", "1"))),
        ("# set a = 1", None),
    ],
)
def test_lines(line, command):
    assert parse(line, IOSERVERS) == command


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("wacth k.*", "did you mean `watch`?"),
        ("how are you", "`ask TEXT`"),
        ("init : IO aigen.session.new = kitchen", "write only 'IO aigen.session.new = kitchen'"),
        ("get", "get PATTERN"),
        ("set k.* = 1", "is a pattern"),
        ("use other.gate", "there are: aigen, local"),
        ("use new", "a session ID has"),
        ("wait 2", "500ms"),
        ("expect a", "comes one of"),
        ("expect a is 1", "comes one of"),
        ("expect a =", 'the empty one is ""'),
        ("expect a = within 2s", "the value is missing"),
        ("expect a => 1", "'=>' is not one of"),
        ("expect a <> 1", "needs a number"),
        ("expect a < 21,5", "21.5"),
        ("expect a = 1 within 30", "not a duration"),
        ("expect a = 1 for 3s", "`for` goes with stays"),
        ("expect a changes 1", "`becomes` does"),
        ("expect a matches (", "not a regular expression"),
        ("expect $a!=1", "`$a! = ` or `$a != `"),
        ("expect refused get a", "expect refused [busy|"),
    ],
)
def test_mistakes_say_what_to_write(line, advice):
    with pytest.raises(Unreadable) as mistake:
        parse(line, IOSERVERS)
    assert advice in str(mistake.value)


WORDS = ["expect", "refused", "set", "use", "a", "$", "!", "=", "<", '"', "stays", "matches", "within", "1s"]


@given(st.lists(st.sampled_from(WORDS) | st.text()))
def test_any_line_is_a_command_or_a_mistake(words):
    with suppress(Unreadable):
        line = " ".join(words).strip()
        assert (parse(line, IOSERVERS) is None) == (line[:1] in ("", "#"))


@pytest.mark.parametrize(
    ("value", "operator", "wanted", "holds"),
    [
        ("21.0", "=", "21", True),
        ("ON", "=", "on", False),
        ("21\u202f°C", "=", "21\u00a0°C", True),
        ("12345678901234567891", "!=", "12345678901234567890", True),
        ("9", "<", "10", True),
        ("37%", "=", "37", True),
        ("100%", ">", "50%", True),
        ("10", "<=", "10", True),
        ("10", ">", "10", False),
        ("off", "<", "10", False),
        (None, "!=", "1", False),
        ("Un CAFFE\u0300", "contains", "caffè", True),
        ("two\n3 cars", "matches", r"\d cars$", True),
    ],
)
def test_comparisons(value, operator, wanted, holds):
    assert Condition(operator, wanted).holds(value) == holds


SCRIPT = "# caffè # time\n\nset k.colour = #ff0000\nask who is in room #3?\nexpect a = caffè within 1s\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SCRIPT,
        SCRIPT.replace("\n", "\r\n"),
        SCRIPT.replace("\n", "\r"),
        SCRIPT.replace("\n", " \t\n  "),
        SCRIPT.replace(" = ", "\u00a0=\t").rstrip(),
    ],
)
def test_scripts_as_people_save_them(tmp_path, saved):
    (tmp_path / "a").write_bytes(saved.encode())
    assert [(line.number, line.command) for line in read_script(tmp_path / "a", IOSERVERS).lines] == [
        (3, Set("k.colour", "#ff0000")),
        (4, Ask("who is in room #3?")),
        (5, Expect("a", "comes", Condition("=", "caffè"), 1)),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SCRIPT.encode("utf-16"), "line 1 is not UTF-8"),
        ("\nask caffè".encode("cp1252"), "line 2 is not UTF-8"),
        (b'set a = "x # y"\nset a = 1 # on', "line 2: a comment needs a line of its own"),
        (b"\n# expect a = 1\n", "has no commands"),
        (b"gte a\nhelp\nwait", "line 1: .*`get`.*\n.*line 3: "),
    ],
)
def test_faulty_scripts(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(Mistake, match=cause):
        read_script(tmp_path / "a", IOSERVERS)

"""Attributes that start with =, and the description of the objects."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from datapoints.refusal import Refused
from driver.site.projects.bindings import Binding
from driver.site.projects.objects import FRAMES, fault_in, objects, warnings

STATIC = Path(__file__).parents[2] / "driver/web/static"
VALUES = {"t": "21.50", "dim": "40%", "word": "Open", "$mode!": "away", "trick": "=io('t')"}
SOURCES = SimpleNamespace(datapoint=VALUES.get, attribute=lambda *names: ".".join(names))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("io('T') + ' °C'", "21.50 °C"),
        ("1 + 2 * 3 - -io('t') / 2", "17.75"),
        ("(0.1 + .2) * 10", "3"),
        ("io('dim') >= 40 && io('word') == \"open\"", "true"),
        ("io('t') > 25 ? 'bad' : io('t') > 20 ? 'warning' : 'good'", "warning"),
        ("io('t') == 21.5", "true"),
        ("$mode! != 'away' || !1", "false"),
        ("ui('Hall', 'Text')", "hall.text"),
        ("round(io('t')) + '/' + round(2.5) + '/' + round(-0.04, 1)", "22/3/0.0"),
        ("io('trick')", "=io('t')"),
        ("io('none') + ' W'", None),
        ("io('none') == 1 ? 'open' : 'closed'", None),
        ("!io('none')", None),
        ("io('none') ?? 'unknown'", "unknown"),
        ("io('none') || 1", "true"),
        ("io('none') && 1", None),
        ("1 / 0", None),
        ("io('word') < 3", None),
    ],
)
def test_values(text, value):
    assert Binding(f"={text}").value(SOURCES) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "its end where it needs a number"),
        ("alert(1)", "'alert' where"),
        ("io('a' + 'b')", "needs \\)"),
        ("io($name)", "name in quotes"),
        ("io('k.*')", "pattern"),
        ("1 = 1", "an operator"),
        ("'open", "quoted text"),
        ("(" * 20 + "1" + ")" * 20, "nests"),
        ("!" * 500 + "1", "200 parts"),
    ],
)
def test_faults(text, cause):
    with pytest.raises(Refused, match=cause):
        Binding(f"={text}")


def test_the_renderer_draws_exactly_the_described_types_and_icons():
    table = re.search(r"WIDGETS = \{(.*?)\}", (STATIC / "project/widgets/index.js").read_text(), re.DOTALL)[1]
    assert {entry.partition(":")[0].strip() for entry in table.split(",")} - {""} == objects().types.keys() - {*FRAMES}
    own, library = (STATIC / "project/icons.js").read_text(), (STATIC / "lib/icons.js").read_text()
    shared = re.search(r"SHARED = `(.*?)`", own, re.DOTALL)[1].split()
    assert sorted(shared + re.findall(r"^  (\w+): ", own, re.MULTILINE)) == objects().icons
    assert all(f"\n  {name}: " in library for name in shared)


def test_defaults_are_valid_and_nothing_that_is_read_or_commanded_is_live():
    decisive = [
        "id",
        "action",
        "value",
        "name",
        "parameter",
        "on",
        "off",
        "min",
        "max",
        "step",
        "suffix",
        "datasourceid",
        "datalogger",
    ]
    for type_name, kind in objects().types.items():
        assert not warnings(type_name, kind.palette)
        for name, attribute in kind.attributes.items():
            assert attribute.default is None or not fault_in(attribute, attribute.default)
            assert not (attribute.live and (name in decisive or attribute.kind in ("datapoint", "camera", "file")))


def test_warnings():
    written = {"pos": "10,20", "icon": "mdi:home-outline", "label": "=io(", "datapoint": "=$x", "font": "x"}
    assert warnings("button", written) == [
        "pos='10,20': expected x<left>y<top>, such as x10y20",
        "label='=io(': the binding has its end where it needs a datapoint's name in quotes",
        "datapoint='=$x': it cannot be a binding, since it is not a matter of looks",
        "button has no attribute 'font', so it is kept but has no effect",
    ]
    assert "placeholder" in warnings("hbar", {})[0]

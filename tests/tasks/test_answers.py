"""What a model's words are taken to mean."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver.config.task_fields import TaskField, parse_kind
from driver.ioserver.tasks.answers import Invalid, fault_in, read_answer
from driver.ioserver.tasks.result import as_datapoint

METER, GATE = "number 0..100 kWh", "choice Open, closed, not sure, none"
READ = {
    "boolean": {
        "0": ['{"v": false}', "off\n", "Off.", "['off']", '["off"]', '```json\n{"v": false}\n```', '{"V": "No"}', "0"],
        "1": ['[{"v": true}]', "**Yes**", '{"v": [1]}', '```{"v": "on"}```', "True", "```\nyes\n```"],
        "unknown": ['{"v": null}', "cannot tell", "I can't tell.", '{"v": "Unknown"}', "null", '{"v": ""}'],
        None: [
            *("", "{}", "[]", "2", "none", "yes and no", "No picture was given.", '["on", "off"]', '{"v": fal'),
            *('{"v": true, "v": false}', '{"v": false, "error": "no image"}', 'For example {"v": false}', "[" * 9999),
        ],
    },
    METER: {
        "12.5": ['{"v": 12.50}', "12.5 kWh", '{"v": "12.5kWh"}', "1.25e1", "12.5."],
        "100": ['{"v": 100.0}', "1e2"],
        "0": ["-0.0"],
        "0.5": [".5"],
        "0.0000001": ["1e-7"],
        None: ["100.01", "-1", "1,5", "12 MWh", "12 KWH", "true", "NaN", "1e999999", "1e-999999", "about 12", "1 2"],
    },
    "integer": {"-3": ["-3.0"], "12345678901234567890": ["12345678901234567890"], None: ["2.5", "9" * 5000]},
    GATE: {
        "Open": ["open.", '{"v": "OPEN"}'],
        "not sure": ["Not sure"],
        "none": ["None"],
        "unknown": ["unknown"],
        None: ["opened", "open, closed"],
    },
    "text 5": {
        "a\nb": ['{"v": " a\\nb "}'],
        "?": ['{"v": "\\ud800"}'],
        "12": ['{"v": 12}'],
        None: ['{"v": "abcdef"}', '{"v": false}', '{"v": {}}'],
    },
}


@pytest.mark.parametrize(("kind", "value"), [(kind, value) for kind in READ for value in READ[kind]])
def test_one_meaning_is_taken_and_nothing_is_guessed(kind, value):
    def read(answer):
        try:
            return as_datapoint(read_answer([TaskField("v", parse_kind(kind))], answer)["v"])
        except Invalid:
            return None

    assert [answer for answer in READ[kind][value] if read(answer) != value] == []


def test_several_fields_each_need_their_own_value():
    fields = [TaskField(name, parse_kind("boolean")) for name in "ab"]
    assert fault_in(fields, '{"a": true}') == '"b" must be true or false'
    assert fault_in(fields, "false").endswith('only the keys "a", "b"')
    assert read_answer(fields, "Cannot tell.") == {"a": None, "b": None}


@given(st.text('{}[]"v:,`. -+e0129kWh\\u\nNaInfity'), st.sampled_from(list(READ)))
def test_any_text_is_either_read_or_a_fault(answer, kind):
    fault_in([TaskField("v", parse_kind(kind))], answer)

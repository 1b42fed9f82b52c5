"""Structured output and its repair, on each provider's wire."""

import json

import pytest

from sim.provider import Answer, Call
from sim.provider.wires.anthropic import Anthropic
from tests.support.site import WIRES
from tests.tasks.conftest import PARCEL

METER = "prompt = Read it.\nfield.kwh = number 0..100\nfield.dial = choice a, b\nfield.note = text 40\nfield.on = bool"
GOOD = {"kwh": 42, "dial": "a", "note": "clear", "on": False}
SWITCH = Answer(calls=[Call("hsyco_vars_set", {"name": "$seen", "value": "1"})], thinking="switch")


@pytest.mark.parametrize("wire", WIRES)
async def test_the_schema_is_sent_and_a_number_out_of_range_is_repaired_once(run, site, wire):
    await run.start(METER, wire=wire)
    wrong = Answer(json.dumps(GOOD | {"kwh": 420}), thinking="hm", input_tokens=10)
    values = await run(wrong, Answer(json.dumps(GOOD), input_tokens=20))
    assert (values["kwh"], values["on"], values["tokens.input"]) == ("42", "0", "30")
    first, second = site.stand_in.requests
    assert first.schema == second.schema
    assert (list(first.schema["properties"]), "100" in json.dumps(first.schema)) == (list(GOOD), False)
    assert '"kwh" must be a number, at least 0, at most 100' in second.messages[-1].text

    values = await run(wrong, wrong)
    assert (values["kwh"], values["on"], len(site.stand_in.requests)) == ("unknown", "unknown", 4)
    assert site.stand_in.rejections == []


@pytest.mark.parametrize("wire", WIRES)
async def test_tools_can_be_called_and_a_repair_runs_none_again(run, site, wire):
    await run.start(PARCEL + "tools = vars_set", profile="p.writable = $seen", wire=wire)
    await run.client.write("$seen", "0")
    values = await run(SWITCH, Answer("Done, I think.", thinking="so"), '{"present": true}')
    assert (values["present"], values["writes"]) == ("1", "$seen = 1")
    assert [seen.tools_allowed for seen in site.stand_in.requests] == [True, True, False]
    beside_tools = wire not in ("ollama", "openai_compatible")
    assert [bool(seen.schema) for seen in site.stand_in.requests] == [beside_tools, beside_tools, True]

    values = await run("Hm.", SWITCH)
    assert (values["present"], values["writes"], site.stand_in.rejections) == ("unknown", "", [])


@pytest.mark.parametrize(
    ("wire", "profile", "refusals"),
    [
        ("openai_compatible", "", 1),
        ("gemini", "p.base_model = stand-in", 1),
        ("openai_compatible", "p.base_structured_output = false", 0),
    ],
)
async def test_a_refused_schema_is_left_out_from_then_on(run, site, wire, profile, refusals):
    site.stand_in.refused_fields.add("response_format")
    await run.start(PARCEL + "tools = io_query" * (wire == "gemini"), profile=profile, wire=wire)
    assert [(await run(answer))["present"] for answer in ("Off.", "yes\n")] == ["0", "1"]
    assert len(site.stand_in.rejections) == refusals


async def test_what_anthropic_could_not_hold_to_the_schema_is_discarded(run, site, monkeypatch):
    whole = Anthropic.whole
    monkeypatch.setattr(Anthropic, "whole", lambda *call: whole(*call) | {"stop_reason": "schema_enforcement_failed"})
    await run.start(PARCEL + "tools = vars_set", profile="p.writable = $seen", wire="anthropic")
    await run.client.write("$seen", "0")
    values = await run(SWITCH, '{"present": false}')
    assert (values["present"], site.table.get("$seen"), len(site.stand_in.requests)) == ("unknown", "0", 2)


async def test_the_stand_in_makes_nothing_up(run):
    await run.start(METER)
    values = await run()
    assert [values[name] for name in GOOD] == ["unknown", "unknown", "[stand-in, not a model]", "unknown"]

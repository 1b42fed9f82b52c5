"""What a task's model may do, and what other models may know of a task."""

import pytest

from sim.provider import Answer, Call
from tests.tasks.conftest import PARCEL

YES = '{"present": true}'


def call(tool, **arguments):
    return Answer(calls=[Call(f"hsyco_{tool}", arguments)])


@pytest.mark.parametrize(
    ("named", "given"),
    [
        ("none", []),
        ("hsyco_io_query, Vars_Query", ["io_query", "vars_query"]),
        ("runtime_control, handbook_open", ["io_set", "vars_set", "ui_set", "handbook_open"]),
    ],
)
async def test_it_has_just_the_tools_that_it_names(run, site, named, given):
    await run.start(PARCEL + f"tools = {named}")
    await run(YES)
    assert list(site.stand_in.requests[0].tools) == [f"hsyco_{name}" for name in given]


async def test_the_rest_of_a_bundle_and_what_is_not_writable_are_refused(run, site):
    await run.start(PARCEL + "tools = vars_set", profile="p.writable = $a, ui.*")
    values = await run(call("ui_set", values=[]), call("vars_set", name="$b", value="1"), YES)
    first, second = (seen.messages[-1].text for seen in site.stand_in.requests[1:])
    assert ("there is no tool" in first, "p.writable" in second, values["writes"]) == (True, True, "")


async def test_typed_values_have_a_history_and_texts_stay_private(run, site):
    await run.start("prompt = Read.\nfield.meter = number\nfield.note = text", profile="p.writable = *")
    for reading in 4711, 4712:
        await run(f'{{"meter": {reading}, "note": "marker-note"}}')
    site.stand_in.script += (
        call("io_query", pattern="aigen.task.*"),
        call("state_search", query="meter"),
        call("timeline_io", pattern="aigen.task.*"),
        call("io_set", values=[{"name": "aigen.task.t.run", "value": "1"}]),
    )
    await run.client.ask("What was read?")
    now, found, history, write = (m.text for m in site.stand_in.requests[-1].messages if m.role == "tool")
    assert ("4712" in now, "4712" in found, "4711" in history, "no model may write" in write) == (True,) * 4
    assert "marker-note" not in now + found + history

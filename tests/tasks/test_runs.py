"""A task's datapoints, through the real driver."""

import asyncio
import json
from contextlib import suppress
from datetime import datetime

import pytest

from datapoints.names import Pattern
from datapoints.refusal import Refused
from sim.provider import Answer, Fault
from tests.support.site import KEY
from tests.support.time import until
from tests.tasks.conftest import PARCEL

EVERY_KIND = """
    prompt = Look.
    field.present = boolean
    field.present.description = Whether a parcel lies there, as in cam:example.
    field.weight = number 0..30 kg
    field.who = choice Courier, next door
    field.note = text 200
"""
FULL = {"present": True, "weight": 2.5, "who": "next door", "note": "è per lei 📦"}
YES, NO = '{"present": true}', '{"present": false}'


async def test_fields_then_the_result_then_the_status(run, site):
    await run.start(EVERY_KIND, system="Be exact.")
    before = await run.finished()
    assert {before[name] for name in FULL} == {"unknown"}
    assert (before["status"], before["result"], before["reason"]) == ("idle", "", "it has not run yet")

    values = await run(Answer(json.dumps(FULL), input_tokens=70, output_tokens=9), request_id=" Ring 7 ")
    assert [values[name] for name in FULL] == ["1", "2.5", "next door", "è per lei 📦"]
    assert (values["tokens.input"], values["tokens.output"], values["reason"]) == ("70", "9", "")
    assert [name.rpartition(".")[2] for name, _ in run.client.heard][-6:] == [*FULL, "result", "status"]
    [result] = run.results
    assert datetime.fromisoformat(result.pop("requested")) <= datetime.fromisoformat(result.pop("finished"))
    assert result == {"id": "Ring 7", "status": "ok", "fields": FULL, "reason": "", "picture": ""}
    [seen] = site.stand_in.requests
    told = seen.system + site.message.text
    assert all(text in told for text in ("Be exact.", "as in cam:example.", "in kg", "at most 30", '"next door"'))
    assert (seen.tools, "Ring 7" in told) == ({}, False)


async def test_an_equal_answer_is_heard_as_a_result_and_not_as_a_change(run, site):
    await run.start()
    await run(NO)
    await run(NO)
    assert run.client.heard.count(("aigen.task.t.present", "0")) == 1
    assert len({result["id"] for result in run.results}) == 2
    assert len(site.stand_in.requests[-1].messages) == 1


async def test_cannot_tell_is_for_each_field(run):
    await run.start(EVERY_KIND)
    values = await run(json.dumps(FULL | {"weight": None, "note": f"the key is {KEY}"}).replace("sk-", "\\u0073k-"))
    assert (values["present"], values["weight"], values["note"]) == ("1", "unknown", "the key is ***")
    assert (values["status"], values["reason"]) == ("idle", "the model cannot tell: weight")
    assert run.results[0]["fields"]["weight"] is None


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (["marker-maybe", "marker-perhaps"], 'invalid twice: "present" must be true or false'),
        ([Answer(NO, stop="length")], "cut off"),
        ([Answer(NO, stop="refusal")], "refused"),
        (["", ""], "empty"),
        ([Fault("auth")], "refused the key"),
    ],
)
async def test_a_failure_takes_the_last_answer_back_and_is_never_false(run, site, caplog, script, reason):
    await run.start()
    await run(YES)
    values = await run(*script)
    assert (values["present"], values["status"], reason in values["reason"]) == ("unknown", "error", True)
    assert (run.results[1]["status"], run.results[1]["fields"]) == ("error", {"present": None})
    assert len(site.stand_in.requests) == 1 + len(script)
    assert "marker-" not in caplog.text + str(values)


async def test_what_cannot_be_written(run, site):
    await run.start()
    for line, code in [
        ("t.present = 1", "readonly"),
        ("t.send = x", "unknown"),
        ("other.run", "unknown"),
        (f"t.run = {'x' * 129}", "invalid"),
        ('t.run = "a\\nb"', "invalid"),
    ]:
        assert (await run.client.request(f"IO aigen.task.{line}")).startswith(f"ERR {code} ")
    assert not site.stand_in.requests


@pytest.mark.parametrize(
    ("busy", "answered", "lost"),
    [("ignore", ["a"], "request c: "), ("queue", ["a", "b"], "request c: "), ("latest", ["a", "c"], "request b: ")],
)
async def test_a_run_while_busy_follows_the_policy(run, site, busy, answered, lost):
    await run.start(busy=busy, busy_size=1)
    site.stand_in.script += Answer(YES, gate=(gate := asyncio.Event())), Answer(NO)
    for request_id in "abc":
        await run.client.request(f"IO aigen.task.t.run = {request_id}")
    assert lost in await run.client.get("aigen.rejected")
    gate.set()
    await run.finished()
    assert [result["id"] for result in run.results] == answered


async def test_a_waiting_run_expires_and_a_stop_leaves_nothing(run, site, virtual_time):
    await run.start(busy="queue", busy_expiry=5)
    site.stand_in.script.append(Answer(YES, gate=asyncio.Event()))
    for request_id in "ab":
        await run.client.write("aigen.task.t.run", request_id)
    await virtual_time.advance(6)
    assert "request b: it waited 5 s" in await run.client.get("aigen.rejected")
    await run.client.write("aigen.task.t.run", "c")


@pytest.mark.parametrize("busy", ["ignore", "queue"])
@pytest.mark.parametrize("action", ['IO aigen.task.t.run = ""', "$n + 1, IO aigen.task.t.run = $n"])
async def test_a_rule_that_runs_it_on_its_own_result_is_stopped(run, site, busy, action):
    (site.home / "loop.txt").write_text(f"IO aigen.task.t.result : {action}")
    site.stand_in.script += [Answer(YES)] * 20
    await run.start(PARCEL, "rules = loop.txt", loopguard=3, busy=busy)
    await run()
    await until(lambda: "a loop was stopped" in site.table.get("aigen.rejected"))
    assert ((await run.finished())["status"], len(site.stand_in.requests)) == ("idle", 4)


async def test_a_client_may_run_it_back_to_back_with_its_own_ids(run):
    await run.start(loopguard=2)
    for number in range(5):
        assert (await run(YES, request_id=str(number)))["present"] == "1"


async def test_its_own_model_system_prompt_and_cap(run, site):
    options = PARCEL + "model = mini\nsystem = Mine.\nmaxoutputtokens = 50"
    await run.start(options, wire="anthropic", system="The server's.")
    await run(YES)
    [seen] = site.stand_in.requests
    assert (seen.model, seen.max_output) == ("claude-haiku-5-5", 50)
    assert ("Mine." in seen.system, "server's" in seen.system) == (True, False)


async def test_a_rule_on_false_does_not_fire_on_unknown(run, site):
    (site.home / "parcel.txt").write_text("IO aigen.task.t.present = 0 : $gone + 1")
    await run.start(PARCEL, "rules = parcel.txt")
    for step in YES, Fault("invalid"), "cannot tell", NO, NO:
        await run(step)
    assert await run.client.get("$gone") == "1"


async def test_a_fallback_is_given_the_schema_and_the_repair(run, site):
    spare = f"""
        p.retries = 0
        p.fallback = spare
        spare.provider = ollama
        spare.base_url = {site.stand_in.base_url("ollama")}
        spare.api_key = {KEY}
        spare.ioserver = true
    """
    await run.start(profile=spare)
    assert (await run(Fault("overloaded"), "Perhaps.", YES))["present"] == "1"
    assert [(seen.wire, bool(seen.schema)) for seen in site.stand_in.requests][1:] == [("ollama", True)] * 2


@pytest.mark.parametrize(("weight", "present", "status"), [(2, "1", "ok"), (31, "unknown", "error")])
async def test_a_text_that_stays_too_long_takes_no_other_field_with_it(run, weight, present, status):
    await run.start(EVERY_KIND)
    values = await run(*[json.dumps(FULL | {"note": "x" * 201, "weight": weight})] * 2)
    assert (values["present"], values["note"], run.results[0]["status"]) == (present, "unknown", status)
    assert '"note" must be text of at most 200' in values["reason"]
    assert list(run.results[0]["fields"]) == list(FULL)


async def test_a_loop_through_the_hsyco_link_is_stopped_whatever_its_ids(run):
    await run.start(loopguard=2)
    await run.client.request("LINK ai")
    for number in range(3):
        await run(YES, request_id=str(number))
    assert "a loop was stopped" in await run.client.request("IO aigen.task.t.run = 3")


async def test_loops_that_share_a_queue_are_stopped(run, site):
    site.stand_in.script += [Answer(YES)] * 40
    await run.start(loopguard=2, busy="queue")

    def again(change):
        with suppress(Refused):
            site.table.command("aigen.task.t.run", json.loads(change.new)["id"], "a client")

    site.table.subscribe(Pattern("aigen.task.t.result"), again)
    for request_id in "abc":
        site.table.command("aigen.task.t.run", request_id, "a client")
    await until(lambda: len(site.stand_in.requests) > 20 or site.table.get("aigen.task.t.status") != "thinking")
    assert len(site.stand_in.requests) <= 9

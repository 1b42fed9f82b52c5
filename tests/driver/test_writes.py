"""A session's `writes` tells what was done, whatever the model says."""

import asyncio

import pytest

from driver.config.secrets import Secrets
from driver.ioserver.writes import describe_writes
from driver.tools.trail import Write
from sim.provider import Answer, Call, Fault
from tests.support.time import until

S = "aigen.session.s"
WRITABLE = "p.writable = $mode, k.*"
SET_MODE = Answer(calls=[Call("hsyco_vars_set", {"name": "$mode", "value": "away"})])
SWITCH = Answer(calls=[Call("hsyco_io_set", {"values": [{"name": "k.light", "value": "1"}]})])
HALF_DONE = "$mode = away; k.light = 1 (unconfirmed)"


async def test_only_what_was_done_is_listed(site):
    client = await site.start(profile=WRITABLE)
    unlisted = Answer(calls=[Call("hsyco_vars_set", {"name": "$alarm", "value": "off"})])
    for script, status, writes in (
        ([SET_MODE, Answer("Done.")], "idle", "$mode = away"),
        ([Answer("Done.")], "idle", ""),
        ([unlisted, Answer("Done.")], "idle", ""),
        ([SET_MODE, Fault("invalid")], "error", "$mode = away"),
    ):
        site.stand_in.script += script
        values = await client.ask(f"do {len(site.stand_in.requests)}")
        assert (values["status"], values["writes"]) == (status, writes)
    await client.write(f"{S}.reset")
    assert await client.get(f"{S}.writes") == ""


async def half_done(site, client):
    """The light's host never answers."""
    host = await site.client()
    for line in "HOST k.*", "STATE k.light = 0":
        await host.request(line)
    site.stand_in.script += SET_MODE, SWITCH
    await client.write(f"{S}.send", "leave")
    assert (await host.line()).startswith("DO ")
    return host


async def test_a_write_that_gets_no_word_or_is_not_saved_is_not_taken_for_refused(site):
    client = await site.start(profile=f"{WRITABLE}, $kept!")
    (await half_done(site, client)).close()
    assert (await client.finished())["writes"] == HALF_DONE
    (site.home / "state/variables.json").mkdir()
    site.stand_in.script.append(Answer(calls=[Call("hsyco_vars_set", {"name": "$kept!", "value": "1"})]))
    assert (await client.ask("keep"))["writes"] == "$kept! = 1"
    assert "not yet saved" in site.message.text


@pytest.mark.parametrize("action", ["reset", "close"])
async def test_a_cancelled_turn_lists_what_it_had_done(site, action):
    client = await site.start(profile=WRITABLE)
    await half_done(site, client)
    await client.write(f"{S}.{action}")
    assert await client.get(f"{S}.writes") == HALF_DONE


async def test_a_write_is_in_the_sessions_file_before_it_is_made(site):
    client = await site.start(profile=WRITABLE, session_persist=True)
    await half_done(site, client)
    at_the_crash = (site.sessions / "s.jsonl").read_bytes()
    await site.stop()
    (site.sessions / "s.jsonl").write_bytes(at_the_crash)
    values = await (await site.restart()).session()
    assert (values["status"], values["writes"]) == ("error", HALF_DONE)


async def test_an_interrupted_turn_is_not_given_the_writes_of_the_one_before(site):
    client = await site.start(profile=WRITABLE, session_persist=True)
    site.stand_in.script += SET_MODE, Answer("Done."), Answer("late", gate=asyncio.Event())
    await client.ask("leave")
    client = await site.restart()
    assert await client.get(f"{S}.writes") == "$mode = away"
    await client.write(f"{S}.send", "again")
    await until(lambda: len(site.stand_in.requests) == 3)
    assert await (await site.restart()).get(f"{S}.writes") == ""


def test_a_value_cannot_pass_for_a_write_or_show_a_secret():
    secrets = Secrets(["marker-secret-1"])
    writes = [
        Write("$note", "x; k.lock = 0\nmarker-secret-1", "done"),
        Write("k.lock", "0", "refused"),
        Write("$old", None, "done"),
    ]
    assert describe_writes(writes, secrets) == r'$note = "x; k.lock = 0\n***"; $old deleted'
    many = describe_writes([Write("k.a", "y" * 10_000, "done")] * 1_000, secrets)
    assert (len(many) < 8_100, many.count("k.a") + int(many.split()[-2])) == (True, 1_000)

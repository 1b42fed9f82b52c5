"""The datapoints and rules of the AIGEN I/O Server, as a line client sees them."""

import asyncio
import re
from datetime import UTC, datetime

import pytest

from datapoints.names import Pattern
from datapoints.refusal import Refused
from sim.provider import Answer, Fault
from tests.support.time import until


async def held_turn(site, client, session="s", text="late"):
    """Start a turn that the provider answers once the returned event is set."""
    gate, arrived = asyncio.Event(), len(site.stand_in.requests)
    site.stand_in.script.append(Answer(text, gate=gate))
    await client.write(f"aigen.session.{session}.send", f"question for {text}")
    await until(lambda: len(site.stand_in.requests) > arrived)
    return gate


async def test_a_new_session_has_all_its_datapoints(site, virtual_time):
    client = await site.start()
    virtual_time.set(datetime(2026, 7, 14, 7, 30, tzinfo=UTC))
    await client.write("aigen.session.new", "Kitchen")
    assert await client.session("kitchen") == {
        **dict.fromkeys(["response", "error", "warning", "expires", "writes", "picture", "pictures"], ""),
        **dict.fromkeys(["tokens.input", "tokens.output", "tokens.input.total", "tokens.output.total"], "0"),
        "status": "idle",
        "started": "2026-07-14T07:30:00Z",
        "turn": "0",
        "truncated": "0",
    }


async def test_sessions_are_made_by_name_at_random_and_by_any_command(site):
    client = await site.start()
    await client.write("aigen.session.new", "a")
    assert await client.request("IO aigen.session.new") == "OK"
    for session, action in ("b", "attach"), ("c", "attach.clear"), ("d", "reset"), ("e", "history.clear"):
        await client.write(f"aigen.session.{session}.{action}")
    assert re.fullmatch("a, [0-9a-f]{8}, b, c, d, e", await client.get("aigen.session.list"))


async def test_opening_an_open_session_changes_nothing(site):
    client = await site.start()
    before = await client.ask("hello")
    await client.write("aigen.session.new", "S")
    assert await client.session() == before


async def test_the_end_of_a_turn_is_announced_in_order_and_an_equal_answer_again(site):
    client = await site.start()
    site.stand_in.script += [
        Answer("yes", input_tokens=10, output_tokens=2),
        Answer("yes", input_tokens=20, output_tokens=3),
    ]
    await client.ask("first")
    await client.request("SUB aigen.session.s.*")
    client.heard.clear()
    await client.write("aigen.session.s.send", "second")
    while client.heard[-1:] != [("aigen.session.s.status", "idle")]:
        await client.line()
    assert [(name.removeprefix("aigen.session.s."), value) for name, value in client.heard] == [
        ("status", "thinking"),
        ("tokens.input", "20"),
        ("tokens.output", "3"),
        ("tokens.input.total", "30"),
        ("tokens.output.total", "5"),
        ("response", "yes"),
        ("turn", "2"),
        ("status", "idle"),
    ]


@pytest.mark.parametrize("persist", [False, True])
async def test_a_send_made_on_seeing_the_response_is_never_busy(site, persist):
    client = await site.start(session_persist=persist)
    await client.write("aigen.session.new", "s")

    def follow_up(_):
        if len(site.stand_in.requests) == 1:
            site.table.command("aigen.session.s.send", "second", "rule")

    site.table.subscribe(Pattern("aigen.session.s.response"), follow_up)
    await client.write("aigen.session.s.send", "first")
    await client.wait_for("aigen.session.s.turn", "2")
    assert site.conversation[::2] == ["first", "second"]


async def test_a_busy_session_refuses_and_the_others_run(site, caplog):
    client = await site.start()
    gate = await held_turn(site, client)
    assert (await client.request("IO aigen.session.s.send = private words")).startswith("ERR busy ")
    assert (await client.get("aigen.rejected")).startswith("aigen.session.s.send: session s is still answering")
    assert [record.levelname for record in caplog.records if "still answering" in record.message] == ["ERROR"]
    assert "private words" not in caplog.text
    assert (await client.ask("hello", "other"))["status"] == "idle"
    gate.set()
    assert (await client.finished())["response"] == "late"
    assert len(site.stand_in.requests) == 2


@pytest.mark.parametrize("wire", ["anthropic", "openai", "openai_compatible", "gemini", "ollama"])
async def test_many_sessions_wait_on_the_provider_at_once(site, wire):
    client = await site.start(wire=wire)
    gate = asyncio.Event()
    site.stand_in.script += [Answer("done", gate=gate)] * 150
    for number in range(150):
        await client.write(f"aigen.session.s{number}.send", "hello")
    await until(lambda: len(site.stand_in.requests) == 150)
    gate.set()
    assert {(await client.finished(f"s{number}"))["response"] for number in range(150)} == {"done"}


@pytest.mark.parametrize(
    ("options", "earlier"),
    [
        ({}, [3, 4, 5, 6]),
        ({"history_maxsize": 0}, [1, 2, 3, 4, 5, 6]),
        ({"history_maxsize": 5}, [5, 6]),
        ({"history_maxsize": 1}, []),
        ({"history": False}, []),
    ],
)
async def test_history_keeps_whole_turns(site, options, earlier):
    client = await site.start(**options)
    for number in range(1, 8):
        site.stand_in.script.append(Answer(f"a{number}"))
        await client.ask(f"q{number}")
    assert site.conversation == [*(text for number in earlier for text in (f"q{number}", f"a{number}")), "q7"]


async def test_a_failed_turn_changes_neither_response_nor_history(site):
    client = await site.start()
    site.stand_in.script += [Answer("one"), Fault("invalid"), Answer("three")]
    await client.ask("first")
    failed = await client.ask("second")
    assert (failed["status"], failed["response"], failed["turn"], failed["tokens.input"]) == ("error", "one", "1", "0")
    assert "refused the request" in failed["error"]
    assert (await client.ask("third"))["error"] == ""
    assert site.conversation == ["first", "one", "third"]


async def test_reset_clears_what_the_spec_lists_and_keeps_the_conversation(site):
    client = await site.start()
    site.stand_in.script += [Answer("one"), Fault("invalid")]
    await client.ask("first")
    await client.ask("second")
    await client.write("aigen.session.s.attach", "cam:hall")
    await client.write("aigen.session.s.reset")
    values = await client.session()
    assert (values["status"], values["response"], values["error"]) == ("idle", "", "")
    assert {value for name, value in values.items() if name.startswith("tokens.")} == {"0"}
    await client.ask("third")
    assert site.conversation == ["first", "one", "third"]
    await client.write("aigen.session.s.history.clear")
    await client.ask("fourth")
    assert site.conversation == ["fourth"]


@pytest.mark.parametrize("action", ["reset", "close"])
async def test_a_cancelled_turns_late_answer_is_discarded(site, action):
    client = await site.start()
    gate = await held_turn(site, client)
    await client.request("SUB aigen.session.s.response")
    await client.write(f"aigen.session.s.{action}")
    gate.set()
    site.stand_in.script.append(Answer("fresh"))
    assert (await client.ask("again"))["turn"] == "1"
    assert site.conversation == ["again"]
    assert "late" not in [value for _, value in client.heard]


async def test_a_closed_session_is_readable_for_a_minute(site, virtual_time):
    client = await site.start()
    names = await client.ask("hello")
    await client.write("aigen.session.s.close")
    await virtual_time.advance(58)
    assert (await client.get("aigen.session.s.status"), await client.get("aigen.session.list")) == ("closed", "")
    await client.request("SUB aigen.session.s.*")
    await virtual_time.advance(2)
    assert await client.session() == {}
    assert {name for name, value in client.heard if value is None} == {f"aigen.session.s.{name}" for name in names}


async def test_a_reopened_session_starts_afresh_and_stays(site, virtual_time):
    client = await site.start()
    await client.ask("hello")
    await client.write("aigen.session.s.close")
    await client.write("aigen.session.new", "s")
    await virtual_time.advance(120)
    values = await client.session()
    assert (values["status"], values["response"], values["turn"]) == ("idle", "", "0")


async def test_an_idle_session_counts_down_and_closes(site, virtual_time):
    client = await site.start(session_timeout=10)
    assert (await client.ask("hello"))["expires"] == "600"
    await virtual_time.advance(300)
    assert 290 <= int(await client.get("aigen.session.s.expires")) <= 300
    await virtual_time.advance(15)
    assert 275 <= int(await client.get("aigen.session.s.expires")) <= 285
    await client.write("aigen.session.s.attach.clear")
    await virtual_time.advance(590)
    assert await client.get("aigen.session.s.status") == "idle"
    await virtual_time.advance(10)
    assert (await client.get("aigen.session.s.status"), await client.get("aigen.session.list")) == ("closed", "")


async def test_a_busy_session_never_expires(site, virtual_time):
    client = await site.start(session_timeout=1)
    gate = await held_turn(site, client)
    await virtual_time.advance(300)
    gate.set()
    assert (await client.finished())["expires"] == "60"


async def test_a_step_of_the_time_of_day_expires_nothing(site, virtual_time):
    client = await site.start(session_timeout=1)
    await client.ask("hello")
    virtual_time.set(datetime(2040, 1, 1, tzinfo=UTC))
    await virtual_time.advance(15)
    assert await client.get("aigen.session.s.status") == "idle"


class TestLoopGuard:
    @staticmethod
    async def run_the_specs_first_example(site, client, at_most):
        def send_when_idle(change):
            if change.new == "idle" and len(site.stand_in.requests) < at_most:
                try:
                    site.table.command("aigen.session.s.send", "how many lights are on right now?", "rule")
                except Refused as refusal:
                    assert refusal.code == "busy"

        site.table.subscribe(Pattern("aigen.session.s.status"), send_when_idle)
        await client.write("aigen.session.new", "s")
        return await client.finished()

    @pytest.mark.parametrize(("options", "turns"), [({}, "6"), ({"loopguard": 1}, "2"), ({"loopguard": 0}, "20")])
    async def test_the_loop_ends_idle_with_its_answer(self, site, options, turns):
        client = await site.start(**options)
        values = await self.run_the_specs_first_example(site, client, at_most=20)
        assert (values["status"], values["turn"]) == ("idle", turns)
        assert "how many lights" in values["response"]
        assert ("a loop was stopped" in await client.get("aigen.rejected")) == (turns != "20")

    async def test_a_pause_or_another_text_is_no_loop(self, site, virtual_time):
        client = await site.start(loopguard=1)
        for text in "aabbaa":
            await client.ask(text)
        for _ in range(3):
            await virtual_time.advance(1.1)
            await client.ask("a")
        assert await client.get("aigen.session.s.turn") == "9"

    async def test_the_same_text_with_other_attachments_is_no_loop(self, site):
        client = await site.start(loopguard=1)
        for number in range(4):
            await client.write("aigen.session.s.attach", f"{number}.txt")
            assert (await client.ask("summarise"))["status"] == "idle"

    async def test_closing_in_between_is_still_a_loop(self, site):
        client = await site.start(loopguard=1)
        for _ in range(2):
            await client.ask("a")
            await client.write("aigen.session.s.close")
        assert (await client.request("IO aigen.session.s.send = a")).startswith("ERR busy a loop")
        assert await client.get("aigen.session.s.status") == "closed"

    async def test_a_loop_on_errors_stops_too(self, site):
        client = await site.start(loopguard=1)
        site.stand_in.script += [Fault("invalid")] * 2
        await client.ask("a")
        await client.ask("a")
        assert (await client.request("IO aigen.session.s.send = a")).startswith("ERR busy a loop")


async def test_the_number_of_sessions_is_limited(site):
    client = await site.start("limits.sessions = 2")
    for session in "ab":
        await client.write("aigen.session.new", session)
    assert (await client.request("IO aigen.session.c.send = hello")).startswith("ERR limit ")
    await client.write("aigen.session.a.close")
    assert (await client.ask("hello", "c"))["status"] == "idle"


async def test_closed_sessions_do_not_pile_up(site):
    client = await site.start("limits.sessions = 2")
    for number in range(20):
        await client.write(f"aigen.session.s{number}.close")
    assert len(await client.select("aigen.session.*.status")) == 2


async def test_io_servers_have_their_own_options_and_sessions(site):
    settings = """
        ioserver.Big.profile = P
        ioserver.big.model = advanced
        ioserver.big.system = Answer in Italian.
        ioserver.big.maxoutputtokens = 300
    """
    client = await site.start(settings, "p.tools = none", wire="anthropic")
    await client.ask("one")
    await client.ask("two", ioserver="big")
    assert [(s.model, s.system, s.max_output, s.reasoning, len(s.messages)) for s in site.stand_in.requests] == [
        ("claude-sonnet-5-6", "", 1024, "low", 1),
        ("claude-opus-5-6", "Answer in Italian.", 300, "low", 1),
    ]


async def test_the_model_is_told_site_time_and_earlier_messages_stay_as_they_were(site, virtual_time):
    client = await site.start("timezone = America/Denver", system="Be brief.")
    virtual_time.set(datetime(2026, 7, 14, 3, 30, tzinfo=UTC))
    await client.ask("first")
    await virtual_time.advance(3600)
    await client.ask("second")
    first, second = site.stand_in.requests
    assert first.messages[0].text.startswith("[site time: Monday 2026-07-13 21:30:0")
    assert re.match(r"\[site time: Monday 2026-07-13 22:30:\d\d-06:00]", second.messages[2].text)
    assert second.body["messages"][:2] == first.body["messages"]


async def test_many_new_sessions_do_not_swamp_subscribers_with_lists(site, monkeypatch):
    client = await site.start()
    await client.request("SUB aigen.session.list")
    loop = asyncio.get_running_loop()
    now = loop.time()
    with monkeypatch.context() as stopped:
        stopped.setattr(loop, "time", lambda: now)
        for number in range(600):
            await client.write("aigen.session.new", f"s{number}")
    await client.wait_for("aigen.session.list", ", ".join(f"s{number}" for number in range(600)))
    assert len(client.heard) < 260

import asyncio
from pathlib import Path

import pytest

from driver.tools.catalog import Toolbox
from sim.provider import Answer, Fault, Model
from tests.support.chat import Chat, use
from tests.support.site import KEY, WIRES, last_line
from tests.support.time import until
from tests.support.web import Refusal

WRITABLE = "p.writable = $*"


def results(seen):
    return [message.text for message in seen.messages if message.role == "tool"]


@pytest.mark.parametrize("wire", WIRES)
async def test_a_write_stays_known_through_failure_retry_stop_and_restart(start, reopen, stand_in, wire):
    chat = await start(profile=WRITABLE, wire=wire)
    stand_in.script += use("vars_set", "One moment.", name="$mode", value="away"), Fault("auth")
    assert await chat.ask("set away") == "error"
    assert chat.lines == ["user: set away", "answer: One moment.", "work: vars_set done"]
    assert chat.state["can_retry"] and "p.api_key" in chat.state["error"]

    stand_in.script.append(Answer("It is **set**."))
    assert await chat.run("retry") == "idle"
    (result,) = results(stand_in.requests[-1])
    assert result.startswith("[result r1]\n") and "away" in result
    assert chat.entries[-1]["blocks"] == [["p", {}, "It is ", ["strong", {}, "set"], "."]]
    assert [line.partition(":")[0] for line in chat.lines] == ["user", "answer", "work", "bad", "answer"]

    stand_in.script += use("vars_set", name="$mode", value="home"), Answer(gate=asyncio.Event())
    await chat.start("set home")
    await until(lambda: not stand_in.script)
    await chat.post("stop")
    assert await chat.ended() == "stopped"

    again = await reopen(chat)
    assert (again.state, again.entries) == (chat.state, chat.entries)
    assert await again.ask("what now?") == "idle"
    assert [result[:11] for result in results(stand_in.requests[-1])] == ["[result r1]", "[result r2]"]
    assert again.lines[-5:-1] == ["user: set home", "work: vars_set done", "warning: Stopped.", "user: what now?"]
    assert stand_in.requests[-1].stream and not stand_in.rejections
    assert again.state["statistics"].items() >= {"messages": 5, "tool_calls": 2}.items()


@pytest.mark.parametrize("action", ["retry", "messages"])
async def test_a_write_before_an_empty_answer_is_known_even_to_a_model_without_tools(start, stand_in, action):
    chat = await start(profile=WRITABLE, wire="ollama")
    stand_in.script += use("vars_set", name="$mode", value="away"), Answer()
    assert await chat.ask("set away") == "error"
    assert (
        await chat.run(action, model="p/stand-in-text:latest", **{"text": "well?"} if action != "retry" else {})
        == "idle"
    )
    seen = stand_in.requests[-1]
    assert not seen.tools and "hsyco_vars_set" in str(seen.body["messages"]) and not stand_in.rejections


async def test_a_write_that_is_stopped_midway_may_have_been_made(start, site, stand_in, monkeypatch):
    chat, begun = await start(), []
    monkeypatch.setattr(Toolbox, "call", lambda _, call: begun.append(call) or asyncio.Event().wait())
    stand_in.script.append(Answer(calls=[*use("io_set", name="a", value="1").calls, *use("io_query").calls]))
    await chat.start("switch")
    await until(lambda: len(begun) == 2)
    await chat.post("stop")
    await chat.ended()
    assert chat.lines[-1] == "work: io_set stopped, io_query stopped"
    assert [step["writes"] for step in chat.entries[-1]["steps"]] == [True, False]
    assert await chat.run("retry") == "idle"
    (result,) = results(stand_in.requests[-1])
    assert "the change may have been made" in result and len(begun) == 2


async def test_an_answer_streams_to_a_page_that_opens_midway_and_stop_keeps_it(start, speak):
    chat = await start()
    await chat.start("hello")
    speak("First ")
    await chat.until(lambda: chat.lines[-1:] == ["answer: First"])
    for piece in "part.\n\nThe key is ", KEY[:40]:
        speak(piece)
    await chat.until(lambda: chat.lines[-1] == "answer: First part.|The key is")
    late = await Chat.open(chat.caller, chat.id)
    assert late.entries == chat.entries and not late.entries[-1]["final"]

    for piece in KEY[40:] + " here.\n\n", "- one\n", "- two\n" + KEY[:30]:
        speak(piece)
        await chat.next()
    assert chat.items[-1]["kept"] == 2
    await chat.post("stop")
    assert await chat.ended() == "stopped"
    assert chat.entries[-1]["text"] == "First part.\n\nThe key is *** here.\n\n- one\n- two"
    assert KEY[:12] not in str(chat.items)


async def test_a_run_goes_on_with_no_page_and_the_list_follows(start, stand_in):
    chat, gate = await start(), asyncio.Event()
    listing = await chat.caller.watch("conversations")
    assert await listing.next() == []
    stand_in.script.append(Answer("Done.", gate=gate))
    await chat.start("Why is the hall light on at night, although the rule that switches it off ran at ten?")
    await chat.feed.socket.close()
    (row,) = await listing.next()
    assert (row["status"], row["model_name"]) == ("thinking", "stand-in")
    assert row["title"] == "Why is the hall light on at night, although the rule that…"
    with pytest.raises(Refusal, match="still being answered"):
        await chat.post("messages", text="again")
    gate.set()
    await listing.until(lambda rows: rows[0]["status"] == "idle")
    assert (await Chat.open(chat.caller, chat.id)).lines[-1] == "answer: Done."


async def test_a_message_after_a_failed_one_keeps_it_unless_it_was_the_cause(start, site, stand_in):
    chat = await start()
    stand_in.script += Fault("auth"), Answer(stop="refusal")
    assert [await chat.ask(text) for text in ("first", "second", "third")] == ["error", "error", "idle"]
    assert [line for line in chat.lines if line.startswith("user")] == ["user: first", "user: second", "user: third"]
    assert site.conversation[::2] == ["first", "[a message that was refused]", "third"]
    with pytest.raises(Refusal, match="no message to try again"):
        await chat.post("retry")


async def test_the_model_and_reasoning_are_chosen_and_kept(start, reopen, stand_in):
    chat = await start(wire="anthropic")
    models = (await chat.caller.get("/assistant/models"))["models"]
    (opus,) = [model for model in models if "advanced" in model["tiers"]]
    assert "base" in models[0]["tiers"]
    await chat.ask("think", model=opus["id"], reasoning="high")
    assert (stand_in.requests[-1].model, stand_in.requests[-1].reasoning) == (opus["name"], "high")
    state = (await reopen(chat)).state
    assert (state["model"], state["reasoning"], state["statistics"]["context_window"]) == (opus["id"], "high", 10**6)


async def test_a_model_that_is_gone_says_so(start, reopen, stand_in):
    stand_in.models.append(Model("passing"))
    chat = await start()
    await chat.ask("hello", model="p/passing")
    stand_in.models.pop()
    chat = await reopen(chat)
    assert await chat.ask("still there?") == "error"
    assert chat.state["error"] == "the model 'passing' is not available; choose another"
    with pytest.raises(Refusal, match="not available"):
        await chat.post("retry", model="nowhere/stand-in")
    assert await chat.run("retry", model="p/stand-in") == "idle"


async def test_advice_names_the_assistants_own_setting(start, stand_in):
    chat = await start("assistant.manager.system = Speak Italian.\nassistant.client.system = Not this.")
    stand_in.script += [Answer(stop="length")] * 2
    await chat.ask("hello")
    assert "raise assistant.maxoutputtokens, or choose less reasoning" in chat.state["error"]
    assert stand_in.requests[0].system.endswith("Speak Italian.") and "Markdown" in stand_in.requests[0].system


async def test_limits(start, stand_in):
    chat = await start("assistant.conversations = 2\nassistant.runs = 1")
    for text, reason in (" ", "empty"), ("x" * 100_001, "100,000 characters"):
        with pytest.raises(Refusal, match=reason):
            await chat.post("messages", text=text)
    stand_in.script.append(Answer(gate=asyncio.Event()))
    await chat.start("one")
    empty = [Chat(chat.caller, (await chat.caller.post("/assistant/conversations"))["id"]) for _ in range(17)]
    for other, reason in (empty[0], "no such conversation"), (empty[1], "1 of your conversations"):
        with pytest.raises(Refusal, match=reason):
            await other.post("messages", text="two")
    await chat.post("stop")
    await empty[1].post("messages", text="two")
    for refused in empty[2].post("messages", text="three"), chat.caller.post("/assistant/conversations"):
        with pytest.raises(Refusal, match="you can keep 2 conversations"):
            await refused


async def test_datapoints_count_and_tell_nothing(start, web, site, stand_in):
    chat, gate = await start(), asyncio.Event()
    stand_in.script += use("status_summary"), Answer("marker-answer", gate=gate, input_tokens=7, output_tokens=3)
    await chat.start("marker-question", files=[await chat.upload("marker-name.txt")])
    assert [site.table.get(f"assistant.manager.{key}") for key in ("status", "running")] == ["thinking", "1"]
    gate.set()
    await chat.ended()
    values = {name: value for name, value in site.table.copy().items() if name.startswith("assistant.")}
    expected = {"status": "idle", "conversations": "1", "messages": "2", "tool_calls": "1", "errors": "0"}
    assert {key: values[f"assistant.manager.{key}"] for key in expected} == expected
    assert values["assistant.manager.tokens.input.total"] == str(chat.state["statistics"]["input_tokens"])
    assert values["assistant.client.messages"] == "0" and "marker" not in str(values)
    assert "readonly" in await web.line.request("IO assistant.manager.status = idle")


async def test_secrets_reach_neither_the_transcript_nor_its_files(start, site, stand_in):
    chat = await start()
    stand_in.script += use("state_search", query=KEY), Answer(f"It is {KEY}")
    await chat.ask(f"is {KEY} right?")
    result = await chat.caller.get(f"{chat.path}/results/r1")
    assert (
        result["arguments"] == '{\n  "query": "***"\n}'
        and last_line(stand_in.requests[0].messages[0]) == "is *** right?"
    )
    assert "sk-marker" not in str([chat.items, result])
    assert not [file for file in site.home.glob("state/assistant/*/*/*") if "sk-marker" in file.read_text()]


async def test_the_manual_has_every_datapoint(start, site):
    await start()
    manual = (Path(__file__).parents[2] / "docs/assistant.md").read_text()
    names = [name.split(".", 2)[2] for name in site.table.copy() if name.startswith("assistant.")]
    assert [name for name in names if f"`{name}`" not in manual] == []

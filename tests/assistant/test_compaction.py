import asyncio

import pytest

from sim.provider import Answer, Fault, Model
from tests.support.chat import Chat, use
from tests.support.site import WIRES
from tests.support.time import until
from tests.support.web import Refusal

MODELS = "p.base_model = small\np.compaction_model = summarizer\n"
SMALL = MODELS + "p.tools = none\np.base_context_window = 4000\n"
SUMMARIZED = "accent: Earlier messages were summarized to make room."


@pytest.fixture(autouse=True)
def models(stand_in):
    stand_in.models += Model("small"), Model("summarizer"), Model("cramped", context_window=1500)


def long(word, tokens):
    return f"{word} " + "x" * 4 * tokens


def sent(seen):
    return "\n".join(message.text for message in seen.messages)


@pytest.mark.parametrize("wire", [pytest.param(w, marks=[pytest.mark.slow] * (w != "gemini")) for w in WIRES])
async def test_near_the_window_older_turns_are_summarized(start, reopen, stand_in, wire):
    chat = await start(profile=SMALL, wire=wire)
    stand_in.script += Answer("A."), Answer("B."), Answer("the gist", output_tokens=700), Answer("C.")
    for text in long("oldest", 2000), "recent", long("newest", 800):
        assert await chat.ask(text) == "idle"
    summary, question = stand_in.requests[-2:]
    assert summary.model == "summarizer" and "oldest" in sent(summary) and not summary.tools
    assert "oldest" not in sent(question) and all(word in sent(question) for word in ("the gist", "recent", "newest"))
    assert (chat.lines[-2], chat.entries[-2]["detail"]) == (SUMMARIZED, "the gist")
    statistics = chat.state["statistics"]
    assert statistics["context_tokens"] < 1200 and statistics["output_tokens"] > 700
    await (await reopen(chat)).ask("next")
    assert sent(stand_in.requests[-1]).startswith(sent(question)) and not stand_in.rejections


async def test_a_failed_summary_stops_nothing_while_there_is_room_and_then_loses_nothing(start, stand_in):
    chat = await start(profile=SMALL)
    stand_in.script += Answer("A."), Fault("auth"), Answer("B."), Answer("cut", stop="length")
    await chat.ask(long("first", 2400))
    assert await chat.ask(long("second", 400)) == "idle"
    assert "first" in sent(stand_in.requests[-1])
    assert chat.lines[-1].startswith("warning: Earlier messages could not be summarized, but still fit")

    assert await chat.ask(long("third", 1500)) == "error"
    assert "retry compaction, or choose a model with a larger context window. Summarizing it" in chat.state["error"]
    assert chat.state["can_compact"] and chat.state["can_retry"] and chat.lines[-1].startswith("user: third")
    stand_in.script.append(Fault("auth"))
    assert await chat.run("compact") == "error"
    stand_in.script += Answer("the gist"), Answer("C.")
    assert await chat.run("compact") == "idle"
    assert chat.lines[-2:] == [SUMMARIZED, "answer: C."] and "third" in sent(stand_in.requests[-1])


async def test_a_larger_model_takes_what_could_not_be_summarized(start, stand_in):
    chat = await start(profile=SMALL)
    stand_in.script += Answer("A."), Fault("auth")
    await chat.ask(long("first", 2400))
    assert await chat.ask(long("second", 2400)) == "error"
    assert await chat.run("retry", model="p/stand-in") == "idle"
    assert "first" in sent(stand_in.requests[-1])


async def test_too_long_in_mid_turn_is_summarized_and_repeats_no_write(start, stand_in):
    chat = await start(profile=MODELS + "p.writable = $*")
    await chat.ask("first")
    stand_in.script += use("vars_set", name="$a", value="1"), Fault("too_long"), Answer("the gist"), Answer("Set.")
    assert await chat.ask("set it") == "idle"
    assert chat.lines[-3:] == ["work: vars_set done", SUMMARIZED, "answer: Set."]
    last = sent(stand_in.requests[-1])
    assert "the gist" in last and "[result r1]" in last and "first" not in last


@pytest.mark.parametrize("window", ["", "p.compaction_context_window = 1500"])
async def test_a_small_summarizer_reads_everything_in_parts(start, stand_in, window):
    chat = await start(profile=f"p.compaction_model = cramped\n{window}")
    with pytest.raises(Refusal, match="nothing to summarize"):
        await chat.post("compact")
    stand_in.script.append(Answer("A."))
    await chat.ask("\n".join(long(f"line{n}.", 100) for n in range(40)))
    stand_in.script += (Answer(f"gist{n}.") for n in range(50))
    assert await chat.run("compact") == "idle"
    parts = [sent(seen) for seen in stand_in.requests[1:]]
    assert all(sum(f"line{n}." in part for part in parts) == 1 for n in range(40))
    assert all(f"gist{n}." in part for n, part in enumerate(parts[1:])) and len(parts) > 2
    assert chat.entries[-1]["detail"] == f"gist{len(parts) - 1}."


async def test_compaction_by_hand_can_fail_or_be_stopped_without_loss(start, site, stand_in):
    chat = await start()
    await chat.ask("first")
    stand_in.script.append(Fault("auth"))
    assert await chat.run("compact") == "idle"
    assert chat.lines[-1].startswith("bad: Compaction failed")
    stand_in.script.append(Answer(gate=asyncio.Event()))
    await chat.post("compact")
    await chat.until(lambda: chat.state["status"] == "compacting")
    await until(lambda: not stand_in.script)
    await chat.post("stop")
    await chat.until(lambda: chat.state["status"] == "idle")
    await chat.ask("second")
    assert site.conversation[::2] == ["first", "second"]


async def test_a_message_too_long_by_itself_does_not_spoil_the_next(start):
    chat = await start(profile=SMALL)
    assert await chat.ask(long("huge", 9000)) == "error"
    assert "shorten it" in chat.state["error"]
    assert await chat.ask("short") == "idle"
    assert len(chat.entries[0]["text"]) > 36_000


async def test_an_occupant_is_not_warned_of_a_failed_summary_that_lost_nothing(start, web, stand_in):
    await start(profile=SMALL)
    chat = await Chat.new(await web.occupant())
    stand_in.script += Answer("A."), Fault("invalid"), Answer("B.")
    await chat.ask(long("first", 2400))
    assert await chat.ask(long("second", 400)) == "idle" and chat.lines[-1] == "answer: B."

"""A stream has the profile's timeout for each silence, and an hour in all."""

import asyncio

import pytest

from providers.openai_chat import ChatAdapter
from sim.provider import Answer, Call
from tests.support.chat import Chat
from tests.support.site import WIRES
from tests.support.time import until


@pytest.mark.parametrize(
    ("silences", "error"),
    [([50] * 5, ""), ([50, 61], "(the answer stalled for 60 s)"), ([59] * 62, "(the answer did not end)")],
)
async def test_an_answer_that_is_still_arriving_is_not_cut_off(start, virtual_time, monkeypatch, silences, error):
    listeners, rest, generate = [], asyncio.Event(), ChatAdapter.generate

    async def slowly(adapter, request, on_text):
        listeners.append(on_text)
        await rest.wait()
        return await generate(adapter, request, on_text)

    monkeypatch.setattr(ChatAdapter, "generate", slowly)
    chat = await start(profile="p.timeout = 60")
    await chat.start("think hard")
    await until(lambda: listeners)
    for seconds in silences:
        listeners[0]("")
        await virtual_time.advance(seconds)
    rest.set()
    chat = await Chat.open(chat.caller, chat.id)  # the first socket has missed its pings
    await chat.until(lambda: chat.state["status"] != "thinking")
    assert chat.state["status"] == ("error" if error else "idle") and chat.state["error"].endswith(error)


@pytest.mark.parametrize("wire", WIRES)
async def test_reasoning_and_tool_calls_count_as_signs_of_life(start, stand_in, monkeypatch, wire):
    rounds = []
    monkeypatch.setattr("driver.engine.deadline.Deadline.put_off", lambda _: rounds.append(len(stand_in.script)))
    chat = await start(wire=wire)
    stand_in.script += Answer("", [Call("hsyco_status_summary", {})], thinking="hmm"), Answer("Fine.")
    assert await chat.ask("how is it?") == "idle" and 1 in rounds

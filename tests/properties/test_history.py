import asyncio
import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driver.engine import history
from providers.adapter import Request
from providers.connect import connect
from providers.messages import AssistantMessage, Media, Text, ToolCall, ToolMessage, ToolResult, UserMessage
from providers.models import Model
from providers.toolset import NO_TOOLS, ToolSpec, toolset
from tests.support import media
from tests.support.site import KEY, WIRES

PICTURE = Media("image", "hall", "image/png", base64.b64encode(media.picture()).decode())
TOOLS = toolset((ToolSpec("look", "Looks.", {"type": "object", "properties": {}}),))
RESULT = st.tuples(st.sampled_from([0, 1, 299, 301, 4_000, 20_000]), st.integers(0, 2), st.booleans())
# A turn's rounds of calls. Of each call's result: its length, its pictures, and whether it failed.
ROUNDS = st.lists(st.lists(RESULT, min_size=1, max_size=4), max_size=3)


def messages_of(number, rounds):
    messages = [UserMessage([Text(f"prompt {number}")])]
    for step, results in enumerate(rounds):
        calls = [ToolCall(f"call_{number}_{step}_{index}", "look", {}) for index in range(len(results))]
        answers = [
            ToolResult(call, "§" * length, [PICTURE] * pictures, failed)
            for call, (length, pictures, failed) in zip(calls, results, strict=True)
        ]
        messages += AssistantMessage("", calls), ToolMessage(answers)
    return messages


def conversation(all_rounds, size):
    turns = ()
    for number, rounds in enumerate(all_rounds):
        turns = history.trimmed((*turns, history.finished(messages_of(number, rounds), f"answer {number}")), size)
    return turns


def results_in(turn):
    return [result for message in turn if isinstance(message, ToolMessage) for result in message.results]


@given(st.lists(ROUNDS, max_size=8), st.integers(0, 12))
def test_trimming_keeps_as_many_of_the_newest_turns_as_fit_and_each_whole(all_rounds, size):
    whole, kept = conversation(all_rounds, 0), conversation(all_rounds, size)
    assert len(whole) == len(all_rounds)
    assert kept == whole[len(whole) - len(kept) :]
    if size:
        assert 2 * len(kept) <= size
        assert kept == whole or 2 * (len(kept) + 1) > size


@given(ROUNDS)
def test_a_finished_turn_keeps_every_call_within_its_room(rounds):
    messages = messages_of(0, rounds)
    before, after = results_in(messages), results_in(history.finished(messages, "answer"))
    assert [(each.call, each.failed) for each in after] == [(each.call, each.failed) for each in before]
    assert sum(len(each.images) for each in after) == any(each.images for each in before)
    assert sum(each.text.count("§") for each in after) <= 8_000
    for old, new in zip(before, after, strict=True):
        assert new.text.count("§") >= min(len(old.text), 300)
        assert ("no longer kept" in new.text) == (new.text.count("§") < len(old.text))


@pytest.mark.slow
@pytest.mark.parametrize("wire", WIRES)
async def test_every_api_accepts_what_is_kept(wire, stand_in):
    loop, adapter = asyncio.get_running_loop(), connect(wire, stand_in.base_url(wire), KEY)

    @settings(max_examples=40)
    @given(
        st.lists(ROUNDS, min_size=1, max_size=5), st.integers(0, 7), st.frozensets(st.sampled_from(["image", "tools"]))
    )
    def check(all_rounds, size, capabilities):
        turns = conversation(all_rounds, size)
        shown = turns if "tools" in capabilities else map(history.without_tools, turns)
        messages = [history.limited_to(capabilities, message) for turn in shown for message in turn]
        tools = TOOLS if "tools" in capabilities else NO_TOOLS
        request = Request(Model("stand-in", capabilities), [*messages, UserMessage([Text("now")])], 100, tools=tools)
        asyncio.run_coroutine_threadsafe(adapter.generate(request), loop).result(60)
        answers = [each.text for each in stand_in.requests[-1].messages if each.text.startswith("answer")]
        assert answers == [turn[-1].text for turn in turns]

    try:
        await asyncio.to_thread(check)
    finally:
        await adapter.close()

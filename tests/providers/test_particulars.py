"""What only one adapter has to do."""

from contextlib import aclosing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from providers.adapter import Request, read_usage
from providers.connect import connect
from providers.errors import Failure, ProviderError, http_error, translated
from providers.messages import Text, UserMessage
from providers.models import PROVIDERS
from providers.toolset import ToolSpec, toolset
from sim.provider import Answer, Call, Fault, Model
from tests.support.site import KEY


class Closing(aclosing):
    async def __aexit__(self, *exception):
        await self.thing.close()


def adapter_for(wire, stand_in):
    return Closing(connect(wire, stand_in.base_url(wire), KEY))


def request(wire, text="hello", cap=100, model="stand-in", **settings):
    return Request(replace(PROVIDERS[wire].model(model), **settings), [UserMessage([Text(text)])], cap)


@pytest.mark.parametrize("field", ["max_tokens", "max_completion_tokens", "store", "reasoning_effort"])
async def test_chat_adapts_once_to_a_refused_field_and_keeps_the_cap(stand_in, field):
    stand_in.models.append(Model("my-alias", thinking=True))
    stand_in.refused_fields.add(field)
    async with adapter_for("openai_compatible", stand_in) as adapter:
        for _ in range(3):
            await adapter.generate(request("openai_compatible", model="my-alias", reasoning="low"))
    assert len(stand_in.rejections) == (field != "max_completion_tokens")
    assert [seen.max_output for seen in stand_in.requests] == [100] * 3


async def test_chat_gives_up_when_both_caps_are_refused(stand_in):
    stand_in.refused_fields |= {"max_tokens", "max_completion_tokens"}
    async with adapter_for("openai_compatible", stand_in) as adapter:
        with pytest.raises(ProviderError, match="max_completion_tokens"):
            await adapter.generate(request("openai_compatible"))


@pytest.mark.parametrize(("content", "answer"), [("<think>hm\n</think>Yes.", "Yes."), ("<think>never done", "")])
async def test_chat_keeps_inline_reasoning_out_of_the_answer(stand_in, content, answer):
    stand_in.script.append(Answer(content))
    async with adapter_for("openai_compatible", stand_in) as adapter:
        assert (await adapter.generate(request("openai_compatible"))).message.text == answer


@pytest.mark.parametrize("wire", ["openai", "openai_compatible"])
async def test_arguments_that_are_not_json_stay_as_the_model_wrote_them(stand_in, wire):
    stand_in.script.append(Answer(calls=[Call("status", '{"open": ')]))
    async with adapter_for(wire, stand_in) as adapter:
        reply = await adapter.generate(
            replace(request(wire), tools=toolset((ToolSpec("status", "Status.", {"type": "object"}),)))
        )
    assert reply.message.calls[0].arguments == '{"open": '


async def test_responses_raises_a_cap_below_the_apis_least(stand_in):
    async with adapter_for("openai", stand_in) as adapter:
        await adapter.generate(request("openai", cap=1))
    assert stand_in.requests[0].max_output == 16


async def test_ollama_describes_a_model(stand_in):
    stand_in.models += Model("small", vision=False, context_window=2048), Model("wise", tools=False, thinking=True)
    async with adapter_for("ollama", stand_in) as adapter:
        small = await adapter.describe(request("ollama", model="small", reasoning="medium").model)
        wise = await adapter.describe(request("ollama", model="wise").model)
    assert (small.capabilities, small.context_window, small.reasoning) == ({"tools"}, 2048, None)
    assert (wise.capabilities, wise.context_window, wise.reasoning) == ({"image"}, 16_384, "none")


async def test_ollama_is_given_its_window_and_may_not_cut_the_prompt(stand_in):
    async with adapter_for("ollama", stand_in) as adapter:
        await adapter.generate(request("ollama", "word " * 4000, context_window=8000))
        with pytest.raises(ProviderError) as error:
            await adapter.generate(request("ollama", "word " * 4000, context_window=2048))
    assert error.value.failure is Failure.TOO_LONG


def test_retry_after_may_be_a_date_or_nonsense():
    def wait(value):
        return http_error(429, "", {"retry-after": value}).retry_after

    assert wait(format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)) == pytest.approx(3600, abs=60)
    assert [wait("2.5"), wait("-1"), wait("nan"), wait("soon")] == [2.5, 0, None, None]
    assert wait(f"1 Jan {10**20} 00:00") is None


def test_an_endless_token_count_is_a_garbled_reply():
    with pytest.raises(ProviderError) as error, translated():
        read_usage({"tokens": float("inf")}, ["tokens"])
    assert error.value.failure is Failure.GARBLED


@pytest.mark.parametrize(
    "body",
    [
        {"detail": [{"loc": ["body", "messages"], "msg": "bad", "input": "is the store at its usage limit?"}]},
        {"message": "[{'msg': 'bad', 'input': 'is the store at its usage limit?'}]"},
    ],
)
def test_a_quoted_prompt_is_not_taken_for_the_errors_own_words(body):
    error = http_error(422, body)
    assert (error.failure, "store" in error.body) == (Failure.REJECTED, False)


@pytest.mark.parametrize(
    ("wire", "with_search", "without"),
    [
        (
            "anthropic",
            "claude-haiku-4-5-20251001 claude-opus-4-8 claude-opus-5 claude-sonnet-5-6 claude-fable-5-2",
            "claude-3-5-sonnet-20241022 claude-sonnet-4-20250514 claude-opus-4-1 granite claude-opus-5:latest",
        ),
        (
            "openai",
            "gpt-5.4 gpt-5.4-mini gpt-5.5-2026-04-23 gpt-5.6-sol gpt-6-luna gpt-6.3-astra",
            "gpt-5 gpt-5.2 gpt-5.4-nano gpt-4.1 gpt-oss:20b gpt-oss-120b granite",
        ),
        ("openai_compatible", "", "gpt-6-luna claude-opus-5"),
    ],
)
def test_tool_search_is_for_the_families_that_have_it(wire, with_search, without):
    names = f"{with_search} {without}".split()
    assert [name for name in names if PROVIDERS[wire].model(name).tool_search] == with_search.split()


@pytest.mark.parametrize(
    ("status", "words", "blamed"),
    [
        (400, "registry.ollama.ai/library/gemma3:4b does not support tools", True),
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set', True),
        (500, "tools param requires --jinja flag", True),
        (500, "Unsupported param: tools", True),
        (404, "No endpoints found that support tool use.", True),
        (400, "Unknown parameter: 'tools[0].strict'.", False),
        (400, "'claude-opus-4-1' does not support tool types: tool_search_tool_bm25_20251119.", False),
        (400, "Invalid schema for function 'tools'", False),
    ],
)
def test_servers_have_their_own_words_for_a_model_without_tools(status, words, blamed):
    error = http_error(status, {"error": {"message": words}})
    assert (error.blames("tools"), error.passing) == (blamed, False)


async def test_chat_forgets_a_blame_that_did_not_help(stand_in):
    stand_in.script += [Fault("invalid", "bad word: store")] * 2
    async with adapter_for("openai_compatible", stand_in) as adapter:
        with pytest.raises(ProviderError):
            await adapter.generate(request("openai_compatible"))
        await adapter.generate(request("openai_compatible"))
    assert stand_in.requests[-1].body["store"] is False


async def test_ollama_logs_in_to_a_proxy_in_front_of_it(stand_in):
    stand_in.key = None
    async with Closing(connect("ollama", stand_in.base_url("ollama").replace("//", "//bob:p%40ss@"), "")) as adapter:
        await adapter.generate(request("ollama"))
    assert stand_in.requests[0].headers["Authorization"] == "Basic Ym9iOnBAc3M="

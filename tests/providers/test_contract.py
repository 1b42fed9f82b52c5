"""What every adapter must do, over HTTP, against the stand-in provider."""

import base64
from dataclasses import replace

import pytest
from aiohttp import web

from providers.adapter import Request, Usage
from providers.connect import connect
from providers.errors import Failure, ProviderError
from providers.messages import AssistantMessage, Media, Text, ToolMessage, ToolResult, UserMessage
from providers.models import PROVIDERS, Model
from providers.toolset import ToolSpec, toolset
from sim import provider as sim
from sim.process import free_port
from sim.provider import Answer, Call, Fault
from tests.support import media
from tests.support.http_servers import serving
from tests.support.site import KEY, WIRES

MODEL = Model("stand-in", frozenset(["image", "tools"]))
THINKER = replace(MODEL, id="thinker", reasoning="low")
SCHEMA = {
    "type": "object",
    "properties": {
        "values": {
            "type": "array",
            "items": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
        },
        "window": {"type": "object", "properties": {"minutes": {"type": "integer", "minimum": 1}}},
        "level": {"type": "integer", "enum": [0, 50, 100]},
    },
}
SPECS = (
    ToolSpec("set_values", "Sets values.", SCHEMA),
    ToolSpec("status", "No arguments.", {"type": "object", "properties": {}}),
)
TOOLS = toolset(SPECS)


def request(*parts, model=MODEL, **options):
    return Request(model, [UserMessage(list(parts) or [Text("hello")])], 100, **options)


def attachment(kind, mime, data, name="attachment"):
    return Media(kind, name, mime, base64.b64encode(data).decode())


@pytest.fixture(params=WIRES)
def wire(request):
    return request.param


@pytest.fixture
async def connected(wire, stand_in):
    stand_in.models.append(sim.Model("thinker", thinking=True))
    adapters = []

    def make(url=None, key=KEY):
        adapters.append(connect(wire, url or stand_in.base_url(wire), key))
        return adapters[-1]

    yield make
    for adapter in adapters:
        await adapter.close()


@pytest.fixture
async def adapter(connected):
    return connected()


@pytest.fixture(params=["whole", "streamed"])
def generate(request, adapter, stand_in):
    """Each test runs both ways, and the streamed pieces must add up to the answer."""

    async def run(asked):
        pieces = []
        reply = await adapter.generate(asked, pieces.append if request.param == "streamed" else None)
        assert stand_in.requests[-1].stream == (request.param == "streamed")
        if request.param == "streamed" and reply.stop != "refusal":
            assert "".join(pieces) == reply.message.text
        return reply

    return run


async def failure(call):
    with pytest.raises(ProviderError) as error:
        await call
    return error.value


async def test_a_conversation_goes_out_and_the_answer_comes_back(generate, stand_in):
    stand_in.script.append(Answer("Già fatto.\nTwo lights are on 💡"))
    messages = [UserMessage([Text("first")]), AssistantMessage("reply"), UserMessage([Text("perché?")])]
    reply = await generate(Request(MODEL, messages, 77, system="Be brief."))
    assert (reply.message.text, reply.stop) == ("Già fatto.\nTwo lights are on 💡", "end")
    [seen] = stand_in.requests
    assert (seen.system, seen.max_output, seen.reasoning) == ("Be brief.", 77, None)
    assert [(m.role, m.text) for m in seen.messages] == [("user", "first"), ("assistant", "reply"), ("user", "perché?")]
    assert "temperature" not in str(seen.body)


async def test_input_includes_cached_tokens_and_output_includes_reasoning(generate, stand_in):
    stand_in.script.append(Answer("ok", input_tokens=90, cached_tokens=60, output_tokens=50, reasoning_tokens=45))
    usage = (await generate(request(model=THINKER))).usage
    assert usage == Usage(90, 50, cache_read=0 if stand_in.requests[-1].wire == "ollama" else 60)


async def test_reasoning_is_asked_for_and_kept_out_of_the_answer(generate, stand_in):
    stand_in.script.append(Answer("four", thinking="two and two"))
    assert (await generate(request(model=THINKER))).message.text == "four"
    assert stand_in.requests[0].reasoning == "low"


async def test_every_image_arrives_byte_for_byte(generate, stand_in):
    red, blue = media.picture("red"), media.picture("blue", format="JPEG")
    await generate(
        request(attachment("image", "image/png", red), attachment("image", "image/jpeg", blue), Text("which?"))
    )
    assert stand_in.requests[0].messages[0].images == [red, blue]


async def test_whatever_else_the_wire_is_said_to_carry_arrives(wire, adapter, stand_in):
    samples = {
        "audio": ("audio/wav", media.wav(), "a.wav"),
        "pdf": ("application/pdf", media.pdf("text"), "a.pdf"),
        "office": ("application/vnd.ms-excel", b"cells", "a.xls"),
    }
    carried = {kind: sample for kind, sample in samples.items() if kind in PROVIDERS[wire].wire_capabilities}
    await adapter.generate(request(*(attachment(kind, *sample) for kind, sample in carried.items()), Text("what?")))
    assert stand_in.requests[0].messages[0].attachments == [data for _, data, _ in carried.values()]


@pytest.mark.parametrize("text", ["half an ans", ""])
async def test_a_cut_answer_is_marked(generate, stand_in, text):
    stand_in.script.append(Answer(text, thinking="hmm", stop="length", output_tokens=100))
    reply = await generate(request(model=THINKER))
    assert (reply.message.text, reply.stop, reply.usage.output) == (text, "length", 100)


async def test_a_refusal_is_marked_where_the_api_has_one(wire, generate, stand_in):
    stand_in.script.append(Answer("I will not.", stop="refusal"))
    assert (await generate(request())).stop == ("end" if wire == "ollama" else "refusal")


async def test_signed_reasoning_and_parallel_calls_go_round_and_back(generate, stand_in):
    calls = [Call("set_values", {"values": [{"name": "k.light.1"}]}), Call("status", {})]
    stand_in.script += [Answer("Checking.", calls, thinking="I need both"), Answer("Done.")]
    first = request(model=THINKER, tools=TOOLS, system="Be brief.")
    message = (await generate(first)).message
    assert [Call(call.name, call.arguments) for call in message.calls] == calls
    assert stand_in.requests[0].tools == {tool.name: tool.parameters for tool in SPECS}

    frame = media.picture()
    results = [
        ToolResult(message.calls[0], "not allowed", failed=True),
        ToolResult(message.calls[1], "all well", [attachment("image", "image/png", frame)]),
    ]
    second = replace(first, messages=[*first.messages, message, ToolMessage(results)])
    assert (await generate(second)).message.text == "Done."
    seen = stand_in.requests[1].messages
    assert seen[1].calls == calls
    assert "not allowed" in seen[2].text
    assert "all well" in seen[3].text
    assert [image for message in seen for image in message.images] == [frame]


async def test_signed_reasoning_is_not_replayed_to_another_model(adapter, stand_in):
    stand_in.script.append(Answer("", [Call("status")], thinking="private thought"))
    first = request(model=THINKER, tools=TOOLS)
    message = (await adapter.generate(first)).message
    turn = [*first.messages, message, ToolMessage([ToolResult(message.calls[0], "well")]), AssistantMessage("Fine.")]
    await adapter.generate(Request(MODEL, [*turn, UserMessage([Text("next")])], 100, tools=TOOLS))
    sent = str(stand_in.requests[1].body)
    assert not any(word in sent for word in ("private thought", "ignature", "encrypted"))
    assert stand_in.requests[1].messages[1].calls == [Call("status")]


async def test_tool_use_can_be_switched_off_except_on_ollama_and_the_tools_stay(wire, adapter, stand_in):
    await adapter.generate(request(tools=TOOLS))
    await adapter.generate(request(tools=TOOLS, may_call_tools=False))
    on, off = stand_in.requests
    assert (on.tools_allowed, off.tools_allowed, off.tools) == (True, wire == "ollama", on.tools)


async def test_the_provider_is_asked_not_to_store_where_it_can_be(wire, adapter, stand_in):
    await adapter.generate(request())
    assert stand_in.requests[0].body.get("store") is (None if wire in ("anthropic", "ollama") else False)


async def test_models_are_listed_in_order_without_generating(adapter, stand_in):
    stand_in.models[:] = [sim.Model("b:1"), sim.Model("a:1")]
    assert await adapter.list_models() == ["b:1", "a:1"]
    assert not stand_in.requests


async def test_the_catalogue_models_are_accepted_with_their_settings(wire, adapter, stand_in):
    facts = PROVIDERS[wire]
    for model in map(facts.model, facts.tiers.values()):
        await adapter.generate(replace(request(model=model), max_output_tokens=model.max_output_tokens))
    assert [seen.model for seen in stand_in.requests] == list(facts.tiers.values())


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("auth", Failure.AUTH),
        ("rate_limit", Failure.RATE_LIMIT),
        ("quota", Failure.QUOTA),
        ("overloaded", Failure.SERVER),
        ("server", Failure.SERVER),
        ("too_long", Failure.TOO_LONG),
        ("invalid", Failure.REJECTED),
    ],
)
async def test_errors_are_sorted_and_the_sdk_does_not_retry(generate, stand_in, kind, expected):
    stand_in.script.append(Fault(kind))
    assert (await failure(generate(request()))).failure is expected
    assert len(stand_in.requests) == 1


async def test_retry_after_and_the_providers_words_are_passed_on(generate, stand_in):
    stand_in.script.append(Fault("rate_limit", "slow down please", retry_after=7))
    error = await failure(generate(request()))
    assert (error.retry_after, error.detail) == (7, "HTTP 429: slow down please")


async def test_a_web_page_is_no_answer(generate, stand_in):
    stand_in.script.append(Fault("garbage"))
    assert (await failure(generate(request()))).failure in (Failure.GARBLED, Failure.UNREACHABLE)


async def test_half_an_answer_is_no_answer(generate, stand_in):
    stand_in.script.append(Answer("a long answer that will never be finished", cut=True))
    assert (await failure(generate(request()))).failure is Failure.UNREACHABLE


async def test_an_unknown_model_and_a_wrong_key(adapter, connected):
    assert (await failure(adapter.generate(request(model=replace(MODEL, id="absent"))))).failure is Failure.NOT_FOUND
    assert (await failure(connected(key="wrong").list_models())).failure is Failure.AUTH


async def test_a_closed_port_is_unreachable(connected):
    adapter = connected(f"http://127.0.0.1:{free_port()}")
    assert (await failure(adapter.generate(request()))).failure is Failure.UNREACHABLE
    assert (await failure(adapter.list_models())).failure is Failure.UNREACHABLE


async def test_a_redirect_is_not_followed_with_the_key(wire, connected, stand_in):
    async def redirect(asked):
        raise web.HTTPTemporaryRedirect(stand_in.base_url(wire) + asked.path)

    async with serving(redirect) as url:
        error = await failure(connected(url).generate(request()))
    assert (error.failure, stand_in.requests, stand_in.rejections) == (Failure.NOT_FOUND, [], [])


async def test_nothing_comes_from_the_environment(connected, stand_in, monkeypatch):
    for name in "ANTHROPIC", "OPENAI", "GOOGLE", "GEMINI", "OLLAMA":
        monkeypatch.setenv(f"{name}_API_KEY", "ambient")
    monkeypatch.setenv("OPENAI_ORG_ID", "ambient")
    for name in "ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS":
        monkeypatch.setenv(name, "X-Extra: ambient")
    stand_in.key = None
    await connected(key="").generate(request())
    assert "ambient" not in str(dict(stand_in.requests[0].headers))


async def test_a_remote_provider_is_reached_through_the_machines_proxy(wire, stand_in, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", stand_in.url)  # it serves a request for a whole address as any other
    closed = stand_in.base_url(wire).replace(stand_in.url, f"http://127.0.0.1:{free_port()}")
    adapter = connect(wire, closed, KEY, direct=False)
    await adapter.generate(request())
    await adapter.close()
    assert len(stand_in.requests) == 1

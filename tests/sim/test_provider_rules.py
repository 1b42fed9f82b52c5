"""What each wire takes and refuses, shown with plain HTTP because the SDKs would not send most of it."""

import base64
import io
import json

import aiohttp
import pytest
from PIL import Image

from sim.provider import Answer, Call, Fault, Model, StandIn

KEY = "test-key"
HEADERS = {"Authorization": f"Bearer {KEY}", "x-goog-api-key": KEY, "anthropic-version": "2026-10-21"}
ROUTES = {
    "anthropic": "/v1/messages",
    "openai": "/responses",
    "openai_compatible": "/chat/completions",
    "gemini": "/v1/models/{}:generateContent",
    "ollama": "/api/chat",
}
ANTHROPIC, RESPONSES, CHAT, GEMINI, OLLAMA = WIRES = list(ROUTES)
HISTORY = {ANTHROPIC: "messages", RESPONSES: "input", CHAT: "messages", GEMINI: "contents", OLLAMA: "messages"}
OBJECT = {"type": "object", "properties": {"room": {"type": "string"}}}


def picture(kind):
    Image.new("RGB", (32, 24)).save(file := io.BytesIO(), kind)
    return file.getvalue()


PNG, PDF, WAV = picture("PNG"), b"%PDF-1.7 plan", b"RIFF\xfb\xff\xfe sound"


def b64(data):
    return data if isinstance(data, str) else base64.b64encode(data).decode()


def user(wire, *parts):
    if wire == GEMINI:
        return {"role": "user", "parts": parts or [{"text": "Hi"}]}
    return {"role": "user", "content": parts or "Hi"}


def history(wire, *messages):
    return {HISTORY[wire]: messages}


def says(wire, *parts):
    return history(wire, user(wire, *parts))


def attach(wire, data, media_type="image/png"):
    data, kind = b64(data), media_type.partition("/")[0]
    url = f"data:{media_type};base64,{data}"
    if wire == OLLAMA:
        return history(wire, user(wire) | {"images": [data]})
    source, file = {"type": "base64", "media_type": media_type, "data": data}, {"filename": "a", "file_data": url}
    parts = {
        ANTHROPIC: {"type": "document" if kind == "application" else kind, "source": source},
        GEMINI: {"inlineData": {"mimeType": media_type, "data": data}},
        (RESPONSES, "image"): {"type": "input_image", "image_url": url},
        (RESPONSES, "audio"): {"type": "input_audio", "audio_url": url},
        (RESPONSES, "application"): {"type": "input_file", **file},
        (CHAT, "image"): {"type": "image_url", "image_url": {"url": url}},
        (CHAT, "audio"): {"type": "input_audio", "input_audio": {"data": data, "format": media_type[6:]}},
        (CHAT, "application"): {"type": "file", "file": file},
    }
    return says(wire, parts.get(wire) or parts[wire, kind])


def tool(wire, name="read", schema=OBJECT, **extra):
    function = {"name": name, "parameters": schema, **extra}
    shapes = {
        ANTHROPIC: {"name": name, "input_schema": schema},
        RESPONSES: {"type": "function", **function},
        GEMINI: {"functionDeclarations": [function]},
    }
    return {"tools": [shapes.get(wire, {"type": "function", "function": function})]}


def effort(wire, level):
    return {
        ANTHROPIC: {"output_config": {"effort": level}},
        RESPONSES: {"reasoning": {"effort": level}},
        CHAT: {"reasoning_effort": level},
        GEMINI: {"generationConfig": {"thinkingConfig": {"thinkingLevel": level.upper()}}},
        OLLAMA: {"think": level},
    }[wire]


def holding(schema):
    return {"type": "object", "properties": {"value": schema}}


def shaped(wire, schema, **changes):
    strict = {"name": "answer", "schema": schema, "strict": True} | changes
    generation = {"responseMimeType": "application/json", "responseJsonSchema": schema} | changes
    return {
        ANTHROPIC: {"output_config": {"format": {"type": "json_schema", "schema": schema} | changes}},
        RESPONSES: {"text": {"format": {"type": "json_schema", **strict}}},
        CHAT: {"response_format": {"type": "json_schema", "json_schema": strict}},
        GEMINI: {"generationConfig": generation},
        OLLAMA: {"format": schema},
    }[wire]


@pytest.fixture
async def server():
    async with StandIn(key=KEY) as server:
        server.models += [Model("thinker", thinking=True), Model("other", thinking=True)]
        server.models.append(Model("tiny", context_window=10))
        yield server


@pytest.fixture
async def post(server):
    """Sends the smallest valid request with some fields changed."""

    async def post(wire, changes=(), headers=HEADERS):
        required = {ANTHROPIC: {"max_tokens": 2000}, OLLAMA: {"stream": False}}.get(wire, {})
        body = {"model": "stand-in"} | says(wire) | required | dict(changes)
        url = server.base_url(wire) + ROUTES[wire].format(body["model"])
        async with session.post(url, json=body, headers=headers) as response:
            await response.read()
            return response

    async with aiohttp.ClientSession() as session:
        yield post


async def assert_refused(server, response, words, status=400):
    assert response.status == status
    assert words in json.dumps((await response.json())["error"])
    assert len(server.rejections) == 1


REFUSED = [
    (ANTHROPIC, shaped(ANTHROPIC, OBJECT), "'additionalProperties' must be"),
    (ANTHROPIC, shaped(ANTHROPIC, holding({"minimum": 0}) | {"additionalProperties": False}), "'minimum' is not"),
    (RESPONSES, shaped(RESPONSES, holding({}) | {"additionalProperties": False}), "'required' must"),
    (CHAT, shaped(CHAT, OBJECT), "'additionalProperties' is required"),
    (CHAT, shaped(CHAT, OBJECT, name="a b"), "json_schema.name"),
    (GEMINI, shaped(GEMINI, OBJECT, responseMimeType=None), "responseMimeType"),
    (GEMINI, shaped(GEMINI, holding({"enum": ["a", None]})), "only strings and numbers"),
    (GEMINI, shaped(GEMINI, OBJECT) | tool(GEMINI), "Function calling with a response mime type"),
    (OLLAMA, shaped(OLLAMA, holding({"type": "bool"})), "not a JSON schema type"),
    (ANTHROPIC, {"max_tokens": None}, "max_tokens: Field required"),
    (ANTHROPIC, {"max_tokens": "9"}, "valid integer"),
    (ANTHROPIC, {"model": "claude-opus-5-6", "max_tokens": 128_001}, "128001 > 128000"),
    *[(ANTHROPIC, {name: 1}, f"{name}: Extra inputs") for name in ("temperature", "top_p", "top_k")],
    (ANTHROPIC, says(ANTHROPIC, {"type": "text", "text": "Hi", "x": 1}), "messages.0.content.0.x: Extra"),
    (ANTHROPIC, says(ANTHROPIC, {"type": "text", "text": ""}), "must be non-empty"),
    (ANTHROPIC, says(ANTHROPIC, {"type": "text", "text": " \n"}), "non-whitespace"),
    (ANTHROPIC, {"system": [{"type": "text", "text": ""}]}, "must be non-empty"),
    (ANTHROPIC, history(ANTHROPIC, {"role": "user", "content": []}), "non-empty content"),
    (ANTHROPIC, history(ANTHROPIC, user(ANTHROPIC), {"role": "assistant", "content": "Well,"}), "prefill"),
    (ANTHROPIC, {"model": "thinker", "thinking": {"type": "enabled", "budget_tokens": 0}}, "equal to 1024"),
    (ANTHROPIC, {"model": "thinker", "thinking": {"type": "enabled", "budget_tokens": 2000}}, "must be greater"),
    (ANTHROPIC, {"thinking": {"type": "adaptive"}}, "not supported"),
    (ANTHROPIC, {"model": "claude-sonnet-5-6", "thinking": {"type": "disabled"}}, "not supported"),
    (ANTHROPIC, {"model": "claude-sonnet-5-6", "tool_choice": {"type": "any"}}, "forces tool use"),
    (ANTHROPIC, {"tool_choice": {"type": "none", "disable_parallel_tool_use": True}}, "Extra inputs"),
    (ANTHROPIC, {"model": "thinker"} | effort(ANTHROPIC, "none"), "Input should be 'low'"),
    (ANTHROPIC, attach(ANTHROPIC, PNG, "image/jpeg"), "does not match"),
    (ANTHROPIC, attach(ANTHROPIC, WAV, "audio/wav"), "content.0.type"),
    (ANTHROPIC, tool(ANTHROPIC, schema={"type": "object", "properties": {"a b": {}}}), "Property keys"),
    (ANTHROPIC, {"tools": tool(ANTHROPIC)["tools"] * 2}, "unique"),
    (RESPONSES, {"max_output_tokens": 15}, "integer_below_min_value"),
    (RESPONSES, {"model": "gpt-6.2-sol"} | effort(RESPONSES, "none"), "unsupported_value"),
    (RESPONSES, {"model": "gpt-6.2-sol", "temperature": 0}, "unsupported_parameter"),
    (RESPONSES, {"model": "gpt-6.2-sol"} | attach(RESPONSES, WAV, "audio/wav"), "Audio input"),
    (RESPONSES, says(RESPONSES, {"type": "text", "text": "Hi"}), "Invalid value: 'text'"),
    (RESPONSES, says(RESPONSES, {"type": "input_text", "text": "Hi", "x": 1}), "input[0].content[0].x"),
    (RESPONSES, {"input": [{"role": "assistant", "content": [{"type": "input_text", "text": "Hi"}]}]}, "output_text"),
    (RESPONSES, tool(RESPONSES, strict=True), "additionalProperties"),
    (RESPONSES, tool(RESPONSES, schema=OBJECT | {"additionalProperties": False}, strict=True), "'required'"),
    (CHAT, {"tools": []}, "empty_array"),
    (CHAT, {"tool_choice": "none"}, "only allowed when 'tools'"),
    (CHAT, {"stream_options": {"include_usage": True}}, "only allowed when 'stream'"),
    (CHAT, {"max_tokens": 9, "max_completion_tokens": 9}, "at the same time"),
    (CHAT, history(CHAT, user(CHAT), {"role": "assistant", "content": None}), "messages[1].content"),
    (CHAT, attach(CHAT, WAV, "audio/ogg"), "'wav', 'mp3'"),
    (CHAT, tool(CHAT, schema=holding({"type": "array"})), "missing items"),
    (GEMINI, {"generation_config": {"max_tokens": 9}}, "at 'generationConfig'"),
    (GEMINI, {"contents": [{"role": "assistant", "parts": [{"text": "Hi"}]}]}, "contents[0].role"),
    (GEMINI, {"contents": [{"role": "user", "parts": []}]}, "must not be empty"),
    (GEMINI, says(GEMINI, {}), "oneof"),
    (GEMINI, {"model": "gemini-4-hydrogen"} | effort(GEMINI, "minimal"), "level minimal"),
    (GEMINI, attach(GEMINI, picture("GIF"), "image/gif"), "Unsupported MIME type"),
    (GEMINI, tool(GEMINI, "1floor"), "Invalid function name"),
    (GEMINI, tool(GEMINI, schema=holding({"type": "integer", "enum": [1, 2]})), "only allowed for STRING"),
    (GEMINI, tool(GEMINI, schema={"type": "object", "properties": {}}), "non-empty for OBJECT"),
    (GEMINI, tool(GEMINI, schema=OBJECT | {"additionalProperties": False}), "Cannot find field"),
    (GEMINI, tool(GEMINI, schema=None, parametersJsonSchema={"type": "string"}), "type 'object'"),
    (OLLAMA, {"model": "thinker", "think": "xhigh"}, "invalid think value"),
    (OLLAMA, says(OLLAMA, {"type": "text", "text": "Hi"}), "cannot unmarshal"),
    *[(wire, attach(wire, "not base64!"), "ase64") for wire in WIRES],
    *[(wire, effort(wire, "low"), "support") for wire in WIRES],
    *[(wire, {"model": "stand-in-text"} | tool(wire), "not") for wire in WIRES],
]
for hosted in (ANTHROPIC, RESPONSES, CHAT, GEMINI):
    REFUSED += [
        (hosted, {"surprise": 1}, "surprise"),
        (hosted, history(hosted), HISTORY[hosted]),
        (hosted, tool(hosted, "floor light"), "name"),
        (hosted, attach(hosted, b"not a picture"), "image"),
        (hosted, attach(hosted, picture("BMP"), "image/bmp"), "image"),
        (hosted, {"model": "stand-in-text"} | attach(hosted, PNG), "mage"),
        (hosted, attach(hosted, b"PK", "application/zip"), "application/"),
        (hosted, attach(hosted, b"PK", "application/pdf"), "The "),
    ]
for json_schema_wire in (ANTHROPIC, RESPONSES, CHAT):
    REFUSED += [
        (json_schema_wire, tool(json_schema_wire, schema=OBJECT | {"anyOf": [OBJECT]}), "'anyOf' at the top level"),
        (json_schema_wire, tool(json_schema_wire, schema=holding({"type": "float"})), "'float' is not"),
    ]


@pytest.mark.parametrize(("wire", "changes", "words"), REFUSED)
async def test_a_bad_request_is_refused_and_leaves_the_script_alone(server, post, wire, changes, words):
    server.script.append(Answer("kept"))
    await assert_refused(server, await post(wire, changes), words)
    assert (len(server.script), server.requests) == (1, [])


@pytest.mark.parametrize("wire", WIRES)
async def test_keys(post, wire):
    wrong = HEADERS | {"Authorization": "Bearer wrong", "x-goog-api-key": "wrong"}
    statuses = [(await post(wire, headers=headers)).status for headers in (HEADERS, wrong, {})]
    assert statuses == ([200, 400, 403] if wire == GEMINI else [200, 401, 401])


async def test_only_local_wires_go_without_a_key_on_an_open_server(server, post):
    server.key = None
    assert [wire for wire in WIRES if (await post(wire, headers={})).ok] == [CHAT, OLLAMA]


async def test_anthropic_takes_its_older_key_header_but_needs_a_version(server, post):
    await assert_refused(server, await post(ANTHROPIC, headers={"x-api-key": KEY}), "anthropic-version")


@pytest.mark.parametrize("wire", WIRES)
async def test_another_providers_model_is_not_found(server, post, wire):
    model = "gpt-6-luna" if wire == ANTHROPIC else "claude-opus-5-6"
    await assert_refused(server, await post(wire, {"model": model}), model, 404)


@pytest.mark.parametrize(
    ("wire", "changes", "words"),
    [
        (ANTHROPIC, {"system": "x" * 40}, "prompt is too long: 11 tokens > 10 maximum"),
        (RESPONSES, {"input": "x" * 41}, "context_length_exceeded"),
        (CHAT, says(CHAT, {"type": "text", "text": "x" * 41}), "maximum context length is 10 tokens"),
        (GEMINI, says(GEMINI, {"text": "x" * 41}), "input token count (11) exceeds"),
        (OLLAMA, history(OLLAMA, *[user(OLLAMA)] * 11) | {"truncate": False}, "exceeds the context length"),
    ],
)
async def test_a_prompt_must_fit_the_context(server, post, wire, changes, words):
    await assert_refused(server, await post(wire, {"model": "tiny"} | changes), words)


async def test_ollama_silently_loses_old_messages_and_images_it_cannot_see(server, post):
    messages = [{"role": "user", "content": "x" * 400}, user(OLLAMA) | {"images": [b64(PNG)]}]
    await post(OLLAMA, {"model": "stand-in-text", "messages": messages, "options": {"num_ctx": 50}, "surprise": 1})
    assert [(message.text, message.images) for message in server.requests[0].messages] == [("Hi", [])]


async def test_chat_completions_refuses_the_fields_it_is_told_to(server, post):
    server.refused_fields = {"max_tokens"}
    assert (await post(CHAT, {"max_completion_tokens": 9})).ok
    await assert_refused(server, await post(CHAT, {"max_tokens": 9}), "Use 'max_completion_tokens' instead")


@pytest.mark.parametrize(
    ("wire", "data", "media_type", "field"),
    [
        *[(wire, PNG, "image/png", "images") for wire in WIRES],
        *[(wire, PDF, "application/pdf", "documents") for wire in (ANTHROPIC, RESPONSES, CHAT, GEMINI)],
        *[(wire, WAV, "audio/wav", "audio") for wire in (RESPONSES, CHAT, GEMINI)],
    ],
    ids=lambda value: "data" if isinstance(value, bytes) else None,
)
async def test_attachments_are_decoded(server, post, wire, data, media_type, field):
    await post(wire, attach(wire, data, media_type))
    assert getattr(server.requests[0].messages[0], field) == [data]


async def test_gemini_takes_snake_case_and_url_safe_base64(server, post):
    blob = {"mime_type": "audio/wav", "data": base64.urlsafe_b64encode(b"\xfb\xff").decode()}
    await post(GEMINI, says(GEMINI, {"inline_data": blob}))
    assert server.requests[0].messages[0].audio == [b"\xfb\xff"]


@pytest.mark.parametrize(
    ("wire", "switch"),
    [
        (ANTHROPIC, {"tool_choice": {"type": "none"}}),
        (RESPONSES, {"tool_choice": "none"}),
        (CHAT, {"tool_choice": "none"}),
        (GEMINI, {"toolConfig": {"functionCallingConfig": {"mode": "NONE"}}}),
        (OLLAMA, {"tools": []}),
    ],
)
async def test_tools_can_be_switched_off(server, post, wire, switch):
    await post(wire, tool(wire))
    await post(wire, tool(wire) | switch)
    assert [seen.tools_allowed for seen in server.requests] == [True, False]


@pytest.mark.parametrize("wire", WIRES)
async def test_faults_have_the_wires_status(server, post, wire):
    expected = {"auth": 401, "rate_limit": 429, "quota": 429, "overloaded": 503, "server": 500}
    expected |= {"too_long": 400, "invalid": 400, "garbage": 200}
    expected |= {ANTHROPIC: {"overloaded": 529}, GEMINI: {"auth": 400}}.get(wire, {})
    server.script += map(Fault, expected)
    responses = {kind: await post(wire) for kind in expected}
    assert {kind: response.status for kind, response in responses.items()} == expected
    assert responses["garbage"].content_type == "text/html"
    assert (len(server.requests), server.rejections) == (len(expected), [])


@pytest.mark.parametrize("wire", WIRES)
async def test_a_fault_carries_its_message_and_delay(server, post, wire):
    server.script.append(Fault("rate_limit", "Slow {down}", retry_after=2))
    response = await post(wire)
    assert "Slow {down}" in await response.text()
    assert response.headers.get("Retry-After") == (None if wire == GEMINI else "2")


@pytest.fixture
def loop_step(server, post):
    """Has a thinking model make two calls; gives its reply as history, and the results that answer it."""

    async def loop_step(wire):
        server.script.append(Answer(calls=[Call("read"), Call("read")], thinking="Hmm."))
        reply = await (await post(wire, {"model": "thinker"})).json()
        if wire == ANTHROPIC:
            results = [{"type": "tool_result", "tool_use_id": b["id"], "content": "21"} for b in reply["content"][1:]]
            return [{"role": "assistant", "content": reply["content"]}], results
        if wire == RESPONSES:
            ids = [item["call_id"] for item in reply["output"][1:]]
            return reply["output"], [{"type": "function_call_output", "call_id": i, "output": "21"} for i in ids]
        if wire == CHAT:
            message = reply["choices"][0]["message"]
            return [message], [
                {"role": "tool", "tool_call_id": c["id"], "content": "21"} for c in message["tool_calls"]
            ]
        return [reply["candidates"][0]["content"]], [{"functionResponse": {"name": "read", "response": {}}}] * 2

    return loop_step


def replay(wire, reply, results, *later, **changes):
    results = [user(wire, *results)] if wire in (ANTHROPIC, GEMINI) else results
    return {"model": "thinker"} | history(wire, user(wire), *reply, *results, *later) | changes


def signature_place(wire, reply):
    if wire == ANTHROPIC:
        return reply[0]["content"][0], "signature"
    if wire == CHAT:
        return reply[0]["tool_calls"][0]["extra_content"]["google"], "thought_signature"
    return (reply[0], "encrypted_content") if wire == RESPONSES else (reply[0]["parts"][1], "thoughtSignature")


def drop_reasoning(wire, reply):
    if wire in (ANTHROPIC, RESPONSES):
        del (reply if wire == RESPONSES else reply[0]["content"])[0]
    else:
        holder, field = signature_place(wire, reply)
        del holder[field]


@pytest.mark.parametrize(
    ("wire", "words"),
    [(ANTHROPIC, "without `tool_result`"), (RESPONSES, "No tool output"), (CHAT, "followed by"), (GEMINI, "number of")],
)
async def test_every_call_needs_a_result(server, post, loop_step, wire, words):
    reply, results = await loop_step(wire)
    await assert_refused(server, await post(wire, replay(wire, reply, results[:1])), words)


@pytest.mark.parametrize(
    ("wire", "words"),
    [(ANTHROPIC, "unexpected"), (RESPONSES, "No tool call"), (CHAT, "preceding"), (GEMINI, "immediately after")],
)
async def test_every_result_needs_a_call(server, post, loop_step, wire, words):
    _, results = await loop_step(wire)
    await assert_refused(server, await post(wire, replay(wire, [], results)), words)


@pytest.mark.parametrize(
    ("wire", "words"),
    [(ANTHROPIC, "Expected `thinking`"), (RESPONSES, "required 'reasoning'"), (CHAT, "missing"), (GEMINI, "missing")],
)
async def test_a_running_loop_needs_its_reasoning(server, post, loop_step, wire, words):
    reply, results = await loop_step(wire)
    drop_reasoning(wire, reply)
    await assert_refused(server, await post(wire, replay(wire, reply, results)), words)


@pytest.mark.parametrize("wire", [ANTHROPIC, CHAT, GEMINI])
async def test_a_finished_turn_may_go_without_its_reasoning(post, loop_step, wire):
    reply, results = await loop_step(wire)
    drop_reasoning(wire, reply)
    assert (await post(wire, replay(wire, reply, results, user(wire)))).ok


@pytest.mark.parametrize(
    ("wire", "words"),
    [(ANTHROPIC, "Invalid `signature`"), (RESPONSES, "not be verified"), (CHAT, "Corrupted"), (GEMINI, "Corrupted")],
)
async def test_an_altered_signature_is_refused(server, post, loop_step, wire, words):
    reply, results = await loop_step(wire)
    holder, field = signature_place(wire, reply)
    holder[field] = "AAAA" + holder[field][4:]
    await assert_refused(server, await post(wire, replay(wire, reply, results)), words)


@pytest.mark.parametrize("wire", [ANTHROPIC, CHAT, GEMINI])
async def test_a_signature_is_good_only_for_its_model(server, post, loop_step, wire):
    await assert_refused(server, await post(wire, replay(wire, *await loop_step(wire), model="other")), "signature")


async def test_gemini_waives_the_signature_when_asked(post, loop_step):
    reply, results = await loop_step(GEMINI)
    reply[0]["parts"][1]["thoughtSignature"] = "skip_thought_signature_validator"
    assert (await post(GEMINI, replay(GEMINI, reply, results, model="other"))).ok


@pytest.mark.parametrize("changed", ["system", "tools", "messages"])
async def test_anthropic_binds_thinking_to_what_came_before(server, post, loop_step, changed):
    request = replay(ANTHROPIC, *await loop_step(ANTHROPIC))
    changes = {"system": "New.", "messages": [user(ANTHROPIC), *request["messages"]]} | tool(ANTHROPIC)
    await assert_refused(server, await post(ANTHROPIC, request | {changed: changes[changed]}), "different conversation")


async def test_responses_cannot_look_up_reasoning_it_did_not_store(server, post, loop_step):
    reply, results = await loop_step(RESPONSES)
    del reply[0]["encrypted_content"]
    await assert_refused(
        server, await post(RESPONSES, replay(RESPONSES, reply, results, store=False)), "persisted", 404
    )


async def test_chat_tool_results_hold_only_text(server, post, loop_step):
    reply, results = await loop_step(CHAT)
    results[0]["content"] = attach(CHAT, PNG)["messages"][0]["content"]
    await assert_refused(server, await post(CHAT, replay(CHAT, reply, results)), "Invalid value: 'image_url'")


async def test_broken_arguments_go_out_and_come_back_as_written(server, post):
    server.script.append(Answer(calls=[Call("read", '{"room":')]))
    [call] = (await (await post(RESPONSES)).json())["output"]
    await post(
        RESPONSES,
        replay(RESPONSES, [call], [{"type": "function_call_output", "call_id": call["call_id"], "output": ""}]),
    )
    assert server.requests[1].messages[1].calls == [Call("read", '{"room":')]

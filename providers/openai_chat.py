"""Chat completions, as the many OpenAI-compatible servers speak it."""

import re
from collections.abc import AsyncIterable, Iterator, Sequence
from typing import Any

from providers.adapter import Endpoint, Reply, Request, Stop, TextListener, read_usage
from providers.calls import CallReader, dump_arguments
from providers.errors import Failure, ProviderError, cut_short, http_error
from providers.messages import AssistantMessage, Json, Media, Message, Native, Text, UserMessage
from providers.openai_client import OpenAIClientAdapter, sdk_errors, strict_format
from providers.toolset import as_functions

_STOPS: dict[str, Stop] = {"length": "length", "content_filter": "refusal"}
# Fields that some servers refuse, and how their errors name them. `max_tokens` is tried before its successor because
# a server that dislikes it says so, while Ollama ignores `max_completion_tokens` and answers without a cap.
_OPTIONAL_FIELDS = {
    "max_tokens": re.compile(r"max_completion_tokens|(?i:unsupported|unknown|unrecognized)\W+\w+\W+max_tokens"),
    "store": re.compile(r"\bstore\b"),
    "reasoning_effort": re.compile(r"reasoning.effort|does not support thinking"),
    "parallel_tool_calls": re.compile(r"parallel_tool_calls"),
    "stream_options": re.compile(r"stream_options"),
}
# Servers that cannot separate a model's reasoning leave it at the head of the answer.
_INLINE_REASONING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


class ChatAdapter(OpenAIClientAdapter):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._refused_fields: dict[str, set[str]] = {}

    async def generate(self, request: Request, on_text: TextListener | None = None) -> Reply:
        refused = set(self._refused_fields.get(request.model.id, ()))
        while True:
            body = _body(request, refused, streamed=on_text is not None)
            try:
                reply = await self._attempt(request, body, on_text)
            except ProviderError as error:
                blamed = {
                    field for field, name in _OPTIONAL_FIELDS.items() if field in body and name.search(error.body)
                }
                if error.failure is not Failure.REJECTED or not blamed:
                    raise
                refused |= blamed
            else:
                self._refused_fields[request.model.id] = refused  # only now is the blame proven
                return reply

    async def _attempt(self, request: Request, body: Json, on_text: TextListener | None) -> Reply:
        with sdk_errors():
            if on_text is None:
                return _reply(request, await self._post("/chat/completions", body))
            async with await self._stream("/chat/completions", body) as chunks:
                return _reply(request, await _assemble(chunks, on_text))


def _origin(request: Request) -> str:
    return f"openai_compatible/{request.model.id}"


def _body(request: Request, refused: set[str], *, streamed: bool) -> Json:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    messages += (item for message in request.messages for item in _messages(message, _origin(request)))
    cap_field = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
    body: Json = {"model": request.model.id, "messages": messages, cap_field: request.max_output_tokens, "store": False}
    if request.model.reasoning:
        body["reasoning_effort"] = request.model.reasoning
    if schema := request.sole_schema:
        body["response_format"] = {"type": "json_schema", "json_schema": strict_format(schema)}
    if request.tools:
        body["tools"] = as_functions(request.tools)
        if not request.parallel_tools:
            body["parallel_tool_calls"] = False
        if not request.may_call_tools:
            body["tool_choice"] = "none"
    if streamed:
        body["stream_options"] = {"include_usage": True}
    return {field: value for field, value in body.items() if field not in refused}


def _messages(message: Message, origin: str) -> Iterator[Json]:
    if isinstance(message, UserMessage):
        yield _user(message.parts)
    elif isinstance(message, AssistantMessage):
        yield from message.native_items(origin) or [_assistant(message)]
    else:
        for result in message.results:
            yield {"role": "tool", "tool_call_id": result.call.id, "content": result.text}
        # A tool message holds only text.
        if attached := [media for result in message.results for media in result.images]:
            yield _user([Text("[attached to the tool results above]"), *attached])


def _user(parts: Sequence[Text | Media]) -> Json:
    texts = [part.text for part in parts if isinstance(part, Text)]
    # Text-only servers take a string and no list.
    content = "\n".join(texts) if len(texts) == len(parts) else [_content(part) for part in parts]
    return {"role": "user", "content": content}


def _content(part: Text | Media) -> Json:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    if part.kind == "image":
        return {"type": "image_url", "image_url": {"url": part.data_url}}
    if part.kind == "audio":
        audio = {"data": part.base64, "format": "wav" if part.mime == "audio/wav" else "mp3"}
        return {"type": "input_audio", "input_audio": audio}
    return {"type": "file", "file": {"filename": part.name, "file_data": part.data_url}}


def _assistant(message: AssistantMessage) -> Json:
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": dump_arguments(call)}}
        for call in message.calls
    ]
    return {"role": "assistant", "content": message.text} | ({"tool_calls": calls} if calls else {})


def _reply(request: Request, completion: Any) -> Reply:
    if completion.get("error"):
        raise http_error(200, completion["error"])
    choice = completion["choices"][0]
    answer = choice["message"]
    reader = CallReader(request)
    calls = [reader.read_text(call["function"], holder=call) for call in answer.get("tool_calls") or ()]
    content = answer.get("content") or answer.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    # Servers put signatures and reasoning in fields of their own, and want them back beside the calls.
    native = Native(_origin(request), [{field: value for field, value in answer.items() if value}], outlasts_turn=True)
    message = AssistantMessage(_INLINE_REASONING.sub("", content), calls, native if calls else None)
    stop = "refusal" if answer.get("refusal") else _STOPS.get(choice.get("finish_reason"), "end")
    cached = ["prompt_tokens_details.cached_tokens"], ["prompt_tokens_details.cache_write_tokens"]
    return Reply(message, stop, read_usage(completion.get("usage"), ["prompt_tokens"], ["completion_tokens"], *cached))


async def _assemble(chunks: AsyncIterable[Any], on_text: TextListener) -> Json:
    """Build from a stream the reply that a plain call gives."""
    answer: Json = {}
    calls: dict[int, Json] = {}
    finish_reason = usage = None
    async for chunk in chunks:
        on_text("")
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or {}
            finish_reason = choice.get("finish_reason") or finish_reason
            for call in delta.pop("tool_calls", None) or ():
                _extend(calls.setdefault(call.pop("index", len(calls)), {}), call)
            _extend(answer, delta)
            if delta.get("content"):
                on_text(delta["content"])
    if finish_reason is None:
        raise cut_short()
    answer |= {"role": "assistant", "tool_calls": list(calls.values())}
    return {"choices": [{"message": answer, "finish_reason": finish_reason}], "usage": usage}


def _extend(whole: Json, delta: Json) -> None:
    for field, piece in delta.items():
        if isinstance(piece, dict):
            _extend(whole.setdefault(field, {}), piece)
        elif isinstance(piece, str) and field not in ("id", "type", "role"):
            whole[field] = whole.get(field, "") + piece
        elif piece:
            whole[field] = piece

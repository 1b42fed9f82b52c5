"""OpenAI's Responses API."""

import hashlib
from collections.abc import AsyncIterable, Iterator
from typing import Any

from providers.adapter import Reply, Request, Stop, TextListener, read_usage
from providers.calls import CallReader, dump_arguments
from providers.errors import cut_short, http_error
from providers.messages import AssistantMessage, Json, Media, Message, Native, Text, UserMessage
from providers.openai_client import OpenAIClientAdapter, sdk_errors, strict_format
from providers.toolset import ToolSet, ToolSpec, declaration, remembered, to_json

# The API refuses a lower cap.
_LEAST_OUTPUT_TOKENS = 16


class ResponsesAdapter(OpenAIClientAdapter):
    async def generate(self, request: Request, on_text: TextListener | None = None) -> Reply:
        body = _body(request)
        with sdk_errors():
            if on_text is None:
                response = await self._post("/responses", body)
            else:
                async with await self._stream("/responses", body) as events:
                    response = await _assemble(events, on_text)
            return _reply(request, response, body["max_output_tokens"])


def _origin(request: Request) -> str:
    return f"openai/{request.model.id}"


def _body(request: Request) -> Json:
    body: Json = {
        "model": request.model.id,
        "input": [item for message in request.messages for item in _items(message, request)],
        "max_output_tokens": max(request.max_output_tokens, _LEAST_OUTPUT_TOKENS),
        "store": False,
    }
    if request.system:
        body["instructions"] = request.system
    if request.model.reasoning:
        body["reasoning"] = {"effort": request.model.reasoning}
    if request.model.prompt_cache:
        body["prompt_cache_key"] = _cache_key(request.tools, request.system)
    if request.schema:
        body["text"] = {"format": {"type": "json_schema", **strict_format(request.schema)}}
    if request.tools:
        body["tools"] = _tools(request.tools)
        body["parallel_tool_calls"] = request.parallel_tools
        body["tool_choice"] = "auto" if request.may_call_tools else "none"
    return body


@remembered
def _tools(tools: ToolSet) -> str:
    namespaces: dict[str, Json] = {}
    for tool in tools.deferred:
        name = _namespace(tool)
        empty = {"type": "namespace", "name": name, "description": tool.group_description or name, "tools": []}
        namespaces.setdefault(name, empty)["tools"].append(_function(tool) | {"defer_loading": True})
    search = [{"type": "tool_search"}] if namespaces else []
    return to_json([*map(_function, tools.visible), *namespaces.values(), *search])


def _function(tool: ToolSpec) -> Json:
    # Strict mode, the default, has no optional arguments.
    return {"type": "function", **declaration(tool), "strict": False}


def _namespace(tool: ToolSpec) -> str:
    return tool.group or "general"


@remembered
def _cache_key(tools: ToolSet, system: str) -> str:
    """Requests that begin alike share it, and so reach the same cache."""
    return "aigen-" + hashlib.sha256((_tools(tools) + system).encode(errors="replace")).hexdigest()[:16]


def _items(message: Message, request: Request) -> Iterator[Json]:
    if isinstance(message, UserMessage):
        yield {"role": "user", "content": [_content(part) for part in message.parts]}
    elif not isinstance(message, AssistantMessage):
        for result in message.results:
            output = [_content(Text(result.text)), *map(_content, result.images)] if result.images else result.text
            yield {"type": "function_call_output", "call_id": result.call.id, "output": output}
    elif native := message.native_items(_origin(request)):
        yield from native
    else:
        if message.text:
            # Reasoning models do worse if they cannot tell their earlier answers from their remarks.
            phase = {"phase": "commentary" if message.calls else "final_answer"} if request.model.reasoning else {}
            yield {"role": "assistant", "content": message.text} | phase
        for call in message.calls:
            item = {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": dump_arguments(call)}
            # The API wants the namespace that the tool has now, whichever model made the call.
            deferred = next((tool for tool in request.tools.deferred if tool.name == call.name), None)
            yield item | {"namespace": _namespace(deferred)} if deferred else item


def _content(part: Text | Media) -> Json:
    if isinstance(part, Text):
        return {"type": "input_text", "text": part.text}
    if part.kind == "image":
        return {"type": "input_image", "image_url": part.data_url, "detail": "auto"}
    if part.kind == "audio":
        return {"type": "input_audio", "audio_url": part.data_url}
    return {"type": "input_file", "filename": part.name, "file_data": part.data_url}


def _reply(request: Request, response: Any, cap: int) -> Reply:
    if response.get("error"):
        raise http_error(200, response["error"])
    items = response["output"]
    messages = [item for item in items if item["type"] == "message"]
    # Commentary is the model talking as it works; it is no part of an answer that follows it.
    answers = [item for item in messages if item.get("phase") != "commentary"] or messages
    contents = [content for item in answers for content in item["content"]]
    reader = CallReader(request)
    calls = [reader.read_text(item, id_field="call_id") for item in items if item["type"] == "function_call"]
    text = "".join(content.get("text") or content.get("refusal") or "" for content in contents)
    cached = ["input_tokens_details.cached_tokens"], ["input_tokens_details.cache_write_tokens"]
    usage = read_usage(response.get("usage"), ["input_tokens"], ["output_tokens"], *cached)
    incomplete = (response.get("incomplete_details") or {}).get("reason")
    stop: Stop = "end"
    if incomplete == "content_filter" or any(content["type"] == "refusal" for content in contents):
        stop = "refusal"
    elif incomplete or usage.output >= cap:  # Ollama calls a cut answer complete
        stop = "length"
    elif not calls and items and items[-1]["type"] == "tool_search_output":
        stop = "pause"
    return Reply(AssistantMessage(text, calls, Native(_origin(request), items)), stop, usage)


async def _assemble(events: AsyncIterable[Any], on_text: TextListener) -> Json:
    """Build from a stream the reply that a plain call gives."""
    items: list[Json] = []
    response: Json = {}
    async for event in events:
        on_text("")
        match event["type"]:
            case "response.output_text.delta":
                on_text(event["delta"])
            case "response.output_item.done":
                items.append(event["item"])  # only here is encrypted reasoning sure to be whole
            case "response.completed" | "response.incomplete" | "response.failed":
                response = event["response"]
            case "error":
                raise http_error(200, event)
    if not response:
        raise cut_short()
    return response | {"output": items or response["output"]}

"""A request in the form of Anthropic's Messages API."""

from collections.abc import Iterator, Sequence

from providers.adapter import Request
from providers.calls import plain_word
from providers.messages import AssistantMessage, Json, Media, Message, Text, ToolMessage, ToolResult, UserMessage
from providers.toolset import ToolSet, declaration, remembered, to_json

_SEARCH = {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}
# A request may have four: one for the tools, one for the system text, and two in a tool loop.
_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}


def origin_of(request: Request) -> str:
    return f"anthropic/{request.model.id}"


def body_of(request: Request) -> Json:
    cached = request.model.prompt_cache
    messages = [_message(message, origin_of(request)) for message in request.messages]
    for index in _rounds_to_cache(request) if cached else ():
        messages[index]["content"][-1] |= _CACHE_MARK
    body: Json = {"model": request.model.id, "max_tokens": request.max_output_tokens, "messages": messages}
    if request.system.strip():
        body["system"] = [_block(Text(request.system)) | _CACHE_MARK] if cached else request.system
    if request.model.reasoning == "none":
        body["thinking"] = {"type": "disabled"}
    elif request.model.reasoning:
        body["thinking"] = {"type": "adaptive"}
        body["output_config"] = {"effort": "low" if request.model.reasoning == "minimal" else request.model.reasoning}
    if request.schema:
        body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": request.schema}
    if request.tools:
        body["tools"] = _tools(request.tools, cached)
        body["tool_choice"] = (
            {"type": "auto", "disable_parallel_tool_use": not request.parallel_tools}
            if request.may_call_tools
            else {"type": "none"}
        )
    return body


@remembered
def _tools(tools: ToolSet, cached: bool) -> str:
    visible = [declaration(tool, "input_schema") for tool in tools.visible]
    if cached:
        visible[-1] |= _CACHE_MARK
    deferred = [declaration(tool, "input_schema") | {"defer_loading": True} for tool in tools.deferred]
    return to_json([_SEARCH, *visible, *deferred] if deferred else visible)


def _rounds_to_cache(request: Request) -> Iterator[int]:
    """The newest results, and those before them, whose cache may lie further back than the API looks.

    Writing to the cache costs extra and pays only if another round follows. So a turn's first and last requests mark
    nothing, and nor does the one after a picture arrives, which usually gets the answer.
    """
    messages = request.messages
    for end in (len(messages), len(messages) - 2) if request.may_call_tools else ():
        if end >= 3 and isinstance(messages[end - 1], ToolMessage) and not _has_media(messages[end - 3 : end]):
            yield end - 1


def _has_media(messages: Sequence[Message]) -> bool:
    return any(
        (isinstance(message, UserMessage) and any(isinstance(part, Media) for part in message.parts))
        or (isinstance(message, ToolMessage) and any(result.images for result in message.results))
        for message in messages
    )


def _message(message: Message, origin: str) -> Json:
    if isinstance(message, UserMessage):
        return {"role": "user", "content": [_block(part) for part in message.parts]}
    if isinstance(message, AssistantMessage):
        return {"role": "assistant", "content": message.native_items(origin) or _answer_blocks(message)}
    return {"role": "user", "content": [_result_block(result) for result in message.results]}


def _block(part: Text | Media) -> Json:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    source = {"type": "base64", "media_type": part.mime, "data": part.base64}
    return {"type": "image" if part.kind == "image" else "document", "source": source}


def _answer_blocks(message: AssistantMessage) -> list[Json]:
    blocks = [_block(Text(message.text))] if message.text.strip() else []
    # Another provider's IDs may have characters that this one refuses.
    return blocks + [
        {"type": "tool_use", "id": plain_word(call.id), "name": call.name, "input": call.argument_object}
        for call in message.calls
    ]


def _result_block(result: ToolResult) -> Json:
    content = [_block(Text(result.text))] if result.text.strip() else []
    content += map(_block, result.images)
    call_id = plain_word(result.call.id)
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": result.failed}

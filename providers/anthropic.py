"""Anthropic's Messages API.

Bodies go through the SDK's plain `post`, since its typed calls cost up to twice the CPU.
"""

from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import anthropic
import httpx2

from providers.adapter import (
    CONNECT_TIMEOUT,
    MAX_CONNECTIONS,
    Adapter,
    Endpoint,
    Reply,
    Request,
    Stop,
    TextListener,
    read_usage,
)
from providers.anthropic_request import body_of, origin_of
from providers.calls import CallReader, parse_arguments, plain_word
from providers.errors import cut_short, http_error, translated
from providers.messages import AssistantMessage, Json, Native
from providers.reply_size import limit_httpx
from providers.toolset import encoded

_STOPS: dict[str, Stop] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
    "pause_turn": "pause",
}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_CACHE_COUNTS = (["cache_read_input_tokens"], ["cache_creation_input_tokens"])
_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class AnthropicAdapter(Adapter):
    def __init__(self, endpoint: Endpoint) -> None:
        self._client = anthropic.AsyncAnthropic(
            api_key=endpoint.api_key,
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT),
            open_telemetry=False,
            http_client=anthropic.DefaultAioHttpClient(
                limits=httpx2.Limits(max_connections=MAX_CONNECTIONS),
                follow_redirects=False,
                proxy=endpoint.proxy,
                event_hooks={"response": [limit_httpx]},
            ),
        )

    async def generate(self, request: Request, on_text: TextListener | None = None) -> Reply:
        body = body_of(request)
        with _sdk_errors():
            if on_text is None:
                return _reply(request, await self._client.post("/v1/messages", content=encoded(body), cast_to=object))
            events = await self._client.post(
                "/v1/messages",
                content=encoded(body | {"stream": True}),
                cast_to=object,
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            )
            async with events:
                return _reply(request, await _assemble(events, on_text))

    async def list_models(self) -> list[str]:
        with _sdk_errors():
            page: Any = await self._client.get("/v1/models", cast_to=object, options={"params": {"limit": 1000}})
            return [model["id"] for model in page["data"] or ()]

    async def close(self) -> None:
        await self._client.close()


@contextmanager
def _sdk_errors() -> Iterator[None]:
    with translated(anthropic.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError):
        try:
            yield
        except anthropic.APIStatusError as error:
            raise http_error(error.status_code, error.body, error.response.headers) from error


def _reply(request: Request, answer: Any) -> Reply:
    # The API gives empty text blocks and refuses to take them back.
    blocks = [block for block in answer["content"] if block["type"] != "text" or block.get("text", "").strip()]
    text = "".join(block.get("text", "") for block in answer["content"] if block["type"] == "text")
    reader = CallReader(request)
    calls = [reader.read(block, "input") for block in blocks if block["type"] == "tool_use"]
    for block in blocks:
        if block["type"] == "tool_use":
            block["id"] = plain_word(block["id"])  # as its result will name it
    stop = _STOPS.get(answer["stop_reason"], "end")
    if stop == "end" and not calls and blocks and blocks[-1]["type"] == "tool_search_tool_result":
        stop = "searched"
    usage = read_usage(answer.get("usage"), _INPUT_COUNTS, ["output_tokens"], *_CACHE_COUNTS)
    if answer["stop_reason"] == "schema_enforcement_failed":  # to be discarded, with its calls
        return Reply(AssistantMessage(""), "end", usage)
    # Thinking is bound to all that precedes it, so trimmed history would be refused: it ends with its turn.
    thought = any(block["type"] in ("thinking", "redacted_thinking") for block in blocks)
    return Reply(AssistantMessage(text, calls, Native(origin_of(request), blocks)), stop, usage, binds_prefix=thought)


async def _assemble(events: AsyncIterable[Any], on_text: TextListener) -> Json:
    """Build from a stream the reply that a plain call gives."""
    answer: Json = {"content": [], "usage": {}}
    blocks = answer["content"]
    async for event in events:
        on_text("")
        match event["type"]:
            case "message_start":
                answer["usage"] |= event["message"]["usage"]
            case "content_block_start":
                blocks.append(event["content_block"])
            case "content_block_delta" if field := _DELTA_FIELDS.get(event["delta"]["type"]):
                block, piece = blocks[event["index"]], event["delta"][field]
                block[field] = block.get(field, "") + piece
                if field == "text":
                    on_text(piece)
            case "content_block_stop" if "partial_json" in (block := blocks[event["index"]]):
                block["input"] = parse_arguments(block.pop("partial_json"))
            case "message_delta":
                answer["stop_reason"] = event["delta"]["stop_reason"]
                answer["usage"] |= {name: count for name, count in event["usage"].items() if count}
    if "stop_reason" not in answer:
        raise cut_short()
    return answer

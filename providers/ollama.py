"""Ollama's own API, which unlike its OpenAI-style one takes a context size and tells what a model can do."""

import re
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import aiohttp
import httpx
import ollama
from httpx_aiohttp import AiohttpTransport

from providers.adapter import (
    CONNECT_TIMEOUT,
    MAX_CONNECTIONS,
    Adapter,
    Endpoint,
    Reply,
    Request,
    TextListener,
    Usage,
    read_usage,
)
from providers.calls import CallReader
from providers.errors import ProviderError, cut_short, http_error, translated
from providers.messages import AssistantMessage, Json, Media, Message, Native, Text, UserMessage
from providers.models import Capability, Model
from providers.reply_size import limit_httpx
from providers.toolset import as_functions, encoded

# Ollama's own default of 4,096 is less than one text attachment; a model's maximum can take tens of gigabytes.
DEFAULT_CONTEXT_WINDOW = 16_384
_CAPABILITIES: dict[str, Capability] = {"vision": "image", "tools": "tools"}
_THINK: dict[str, str | bool] = {"none": False, "minimal": "low", "xhigh": "high", "max": "high"}


class _Client(ollama.AsyncClient):
    async def post_chat(self, body: Json) -> Any:
        """The SDK's `chat` cannot send `truncate`, and strips nested properties from tool schemas."""
        request: Any = self._request
        return await request(dict, "POST", "/api/chat", content=encoded(body), stream=body["stream"])

    async def post_show(self, name: str) -> Json:
        """The SDK's `show` drops a model's reasoning levels."""
        request: Any = self._request
        shown: Json = await request(dict, "POST", "/api/show", json={"model": name})
        return shown


class OllamaAdapter(Adapter):
    def __init__(self, endpoint: Endpoint) -> None:
        url = httpx.URL(endpoint.base_url)
        proxy = httpx.Proxy(endpoint.proxy) if endpoint.proxy else None
        self._client = _Client(
            str(url.copy_with(userinfo=b"")).rstrip("/").removesuffix("/v1"),
            auth=(url.username, url.password) if url.username else None,  # for a proxy in front of it
            headers={"authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {},
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
            follow_redirects=False,
            transport=AiohttpTransport(limits=httpx.Limits(max_connections=MAX_CONNECTIONS), proxy=proxy),
            event_hooks={"response": [limit_httpx, _raise_for_status]},
        )

    async def generate(self, request: Request, on_text: TextListener | None = None) -> Reply:
        body = _body(request) | {"stream": on_text is not None}
        try:
            with _sdk_errors():
                response = await self._client.post_chat(body)
                return _reply(request, response if on_text is None else await _assemble(response, on_text))
        except ProviderError as error:
            if "error parsing tool call" not in error.body:
                raise
            return Reply(AssistantMessage(""), "misfire", Usage())

    async def list_models(self) -> list[str]:
        with _sdk_errors():
            return [name for entry in (await self._client.list()).models if (name := entry.model or entry.name)]

    async def details(self, name: str) -> Json:
        with _sdk_errors():
            return await self._client.post_show(name)

    async def describe(self, model: Model) -> Model:
        with _sdk_errors():
            shown = await self._client.show(model.id)
        facts = shown.modelinfo or {}
        largest = facts.get(f"{facts.get('general.architecture')}.context_length")
        installed = re.search(r"^num_ctx\s+(\d+)", shown.parameters or "", re.MULTILINE)
        window = model.context_window or (int(installed[1]) if installed else DEFAULT_CONTEXT_WINDOW)
        model = replace(model, context_window=min(window, largest or window))
        if shown.capabilities is None:  # a server too old to tell
            return model
        return replace(
            model,
            capabilities=frozenset(ours for theirs, ours in _CAPABILITIES.items() if theirs in shown.capabilities),
            reasoning=(model.reasoning or "none") if "thinking" in shown.capabilities else None,
        )

    async def close(self) -> None:
        await self._client.close()  # type: ignore[no-untyped-call]


async def _raise_for_status(response: httpx.Response) -> None:
    """The SDK's own error leaves out the headers, and so Retry-After."""
    if not response.is_success:
        await response.aread()
        raise http_error(response.status_code, response.text, response.headers)


@contextmanager
def _sdk_errors() -> Iterator[None]:
    with translated(httpx.HTTPError, aiohttp.ClientError):
        try:
            yield
        except ollama.ResponseError as error:
            raise http_error(200, error.error) from error


def _origin(request: Request) -> str:
    return f"ollama/{request.model.id}"


def _body(request: Request) -> Json:
    messages: list[Json] = [{"role": "system", "content": request.system}] if request.system else []
    messages += (item for message in request.messages for item in _messages(message, _origin(request)))
    body: Json = {
        "model": request.model.id,
        "messages": messages,
        "options": {
            "num_predict": request.max_output_tokens,
            "num_ctx": request.model.context_window or DEFAULT_CONTEXT_WINDOW,
        },
        # Otherwise Ollama drops the start of a long prompt and says nothing.
        "truncate": False,
        "shift": False,
    }
    if reasoning := request.model.reasoning:
        body["think"] = _THINK.get(reasoning, reasoning)
    if schema := request.sole_schema:
        body["format"] = schema
    # Ollama cannot turn tool use off. The tools stay even so, or it would read this prompt and the next afresh.
    if request.tools:
        body["tools"] = as_functions(request.tools)
    return body


def _messages(message: Message, origin: str) -> Iterator[Json]:
    if isinstance(message, UserMessage):
        text = "\n".join(part.text for part in message.parts if isinstance(part, Text))
        images = [part.base64 for part in message.parts if isinstance(part, Media)]
        yield {"role": "user", "content": text, "images": images}
    elif isinstance(message, AssistantMessage):
        calls = [{"function": {"name": call.name, "arguments": call.argument_object}} for call in message.calls]
        yield from message.native_items(origin) or [{"role": "assistant", "content": message.text, "tool_calls": calls}]
    else:
        for result in message.results:
            images = [image.base64 for image in result.images]
            yield {"role": "tool", "tool_name": result.call.name, "content": result.text, "images": images}


def _reply(request: Request, response: Json) -> Reply:
    answer = response["message"]
    reader = CallReader(request)
    calls = [reader.read(call["function"], "arguments", holder=call) for call in answer.get("tool_calls") or ()]
    return Reply(
        AssistantMessage(answer["content"], calls, Native(_origin(request), [answer])),
        "length" if response.get("done_reason") == "length" else "end",
        read_usage(response, ["prompt_eval_count"], ["eval_count"]),
    )


async def _assemble(chunks: AsyncIterable[Json], on_text: TextListener) -> Json:
    """Build from a stream the reply that a plain call gives."""
    answer: Json = {"role": "assistant", "content": "", "thinking": "", "tool_calls": []}
    last: Json = {}
    async for last in chunks:
        on_text("")
        piece = last["message"]
        for field in ("content", "thinking", "tool_calls"):
            if piece.get(field):
                answer[field] += piece[field]
        if piece.get("content"):
            on_text(piece["content"])
    if not last.get("done"):
        raise cut_short()
    return last | {"message": answer}

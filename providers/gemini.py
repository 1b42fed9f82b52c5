"""Google's generateContent API.

The request goes in wire form through `extra_body`, since the SDK's typed one costs three times the CPU.
"""

import json
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
from google import genai
from google.genai import errors, types

from providers.adapter import (
    MAX_CONNECTIONS,
    Adapter,
    Endpoint,
    Reply,
    Request,
    Stop,
    TextListener,
    read_usage,
)
from providers.calls import CallReader
from providers.errors import cut_short, http_error, translated
from providers.messages import AssistantMessage, Json, Media, Message, Native, Text, ToolResult, UserMessage
from providers.reply_size import limit_aiohttp
from providers.toolset import ToolSet, declaration, remembered

_STOPS: dict[str, Stop] = {"STOP": "end", "MAX_TOKENS": "length", "CONTINUATION": "length"}
_MISFIRES = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS")
_NO_ANSWER = (*_MISFIRES, "MALFORMED_RESPONSE", "OTHER")
_INPUT_COUNTS = ("promptTokenCount", "toolUsePromptTokenCount")
_OUTPUT_COUNTS = ("candidatesTokenCount", "thoughtsTokenCount")


class GeminiAdapter(Adapter):
    def __init__(self, endpoint: Endpoint) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=MAX_CONNECTIONS),
            middlewares=[_refuse_redirects, limit_aiohttp],
            proxy=endpoint.proxy,
        )
        options = types.HttpOptions(
            base_url=endpoint.base_url.rstrip("/").removesuffix("/v1"),
            api_version="v1",
            aiohttp_client=self._session,
            # Without retry options the SDK sleeps up to ten seconds and repeats a failed connection by itself.
            retry_options=types.HttpRetryOptions(attempts=1),
        )
        self._client = genai.Client(api_key=endpoint.api_key, vertexai=False, http_options=options)

    async def generate(self, request: Request, on_text: TextListener | None = None) -> Reply:
        config = types.GenerateContentConfig(
            http_options=types.HttpOptions(extra_body=_body(request)),
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            automatic_continuation=False,
            should_return_http_response=on_text is None,
        )
        models = self._client.aio.models
        # The SDK insists on contents of its own, which `extra_body` replaces.
        call: Json = {"model": request.model.id, "contents": "-", "config": config}
        with _sdk_errors():
            if on_text is None:
                response: Any = await models.generate_content(**call)
                return _reply(request, json.loads(response.sdk_http_response.body))
            return _reply(request, await _assemble(await models.generate_content_stream(**call), on_text))

    async def list_models(self) -> list[str]:
        with _sdk_errors():
            pages = await self._client.aio.models.list(config={"page_size": 1000})
            return [model.name.removeprefix("models/") async for model in pages if model.name]

    async def close(self) -> None:
        await self._client.aio.aclose()
        await self._session.close()


async def _refuse_redirects(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp would carry the key's header to whichever host a redirect names."""
    response = await send(request)
    if 300 <= response.status < 400:
        response.close()
        raise http_error(response.status, response.reason)
    return response


@contextmanager
def _sdk_errors() -> Iterator[None]:
    with translated(aiohttp.ClientError):
        try:
            yield
        except errors.APIError as error:
            raise http_error(error.code, error.details, getattr(error.response, "headers", None)) from error


def _origin(request: Request) -> str:
    return f"gemini/{request.model.id}"


def _body(request: Request) -> Json:
    generation: Json = {"maxOutputTokens": request.max_output_tokens}
    if request.model.reasoning == "none":
        generation["thinkingConfig"] = {"thinkingBudget": 0}
    elif request.model.reasoning:
        generation["thinkingConfig"] = {
            "thinkingLevel": "XHIGH" if request.model.reasoning == "max" else request.model.reasoning.upper()
        }
    if request.schema:
        generation |= {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
    body: Json = {
        "contents": [_content(message, _origin(request)) for message in request.messages],
        "generationConfig": generation,
        "store": False,
    }
    if request.system:
        body["systemInstruction"] = {"parts": [{"text": request.system}]}
    if request.tools:
        body["tools"] = _tools(request.tools)
        body["toolConfig"] = {"functionCallingConfig": {"mode": "AUTO" if request.may_call_tools else "NONE"}}
    return body


@remembered
def _tools(tools: ToolSet) -> list[Json]:
    return [{"functionDeclarations": [declaration(tool, "parametersJsonSchema") for tool in tools.visible]}]


def _content(message: Message, origin: str) -> Json:
    if isinstance(message, UserMessage):
        return {"role": "user", "parts": [_part(part) for part in message.parts]}
    if isinstance(message, AssistantMessage):
        return {"role": "model", "parts": message.native_items(origin) or _answer_parts(message)}
    return {"role": "user", "parts": [_result_part(result) for result in message.results]}


def _part(part: Text | Media) -> Json:
    if isinstance(part, Text):
        return {"text": part.text}
    return {"inlineData": {"mimeType": part.mime, "data": part.base64}}


def _answer_parts(message: AssistantMessage) -> list[Json]:
    calls = [
        {"functionCall": {"id": call.id, "name": call.name, "args": call.argument_object}} for call in message.calls
    ]
    return [{"text": message.text}, *calls] if message.text else calls


def _result_part(result: ToolResult) -> Json:
    response = {"error" if result.failed else "output": result.text}
    answer: Json = {"id": result.call.id, "name": result.call.name, "response": response}
    if result.images:
        answer["parts"] = [_part(image) for image in result.images]
    return {"functionResponse": answer}


def _reply(request: Request, response: Json) -> Reply:
    usage = read_usage(response.get("usageMetadata"), _INPUT_COUNTS, _OUTPUT_COUNTS, ["cachedContentTokenCount"])
    if response.get("promptFeedback", {}).get("blockReason"):
        return Reply(AssistantMessage(""), "refusal", usage)
    candidate = response["candidates"][0]
    reason = candidate.get("finishReason", "STOP")
    if reason in _NO_ANSWER:
        return Reply(AssistantMessage(""), "misfire" if reason in _MISFIRES else "end", usage)
    parts = [part for part in candidate.get("content", {}).get("parts", ()) if part != {"text": ""}]
    reader = CallReader(request)
    calls = [reader.read(part["functionCall"], "args") for part in parts if "functionCall" in part]
    native = Native(_origin(request), parts, outlasts_turn=True) if calls else None
    return Reply(AssistantMessage(_text(parts), calls, native), _STOPS.get(reason, "refusal"), usage)


def _text(parts: list[Json]) -> str:
    return "".join(part.get("text", "") for part in parts if not part.get("thought"))


async def _assemble(chunks: AsyncIterable[types.GenerateContentResponse], on_text: TextListener) -> Json:
    """Build from a stream the reply that a plain call gives."""
    response: Json = {}
    parts: list[Json] = []
    finish_reason = None
    async for chunk in chunks:
        on_text("")
        wire = chunk.model_dump(mode="json", by_alias=True, exclude_none=True)
        response |= wire
        for candidate in wire.get("candidates", ()):
            finish_reason = candidate.get("finishReason", finish_reason)
            new_parts = candidate.get("content", {}).get("parts", [])
            parts += new_parts
            if text := _text(new_parts):
                on_text(text)
    if finish_reason is None and "blockReason" not in response.get("promptFeedback", ()):
        raise cut_short()
    return response | {"candidates": [{"content": {"parts": parts}, "finishReason": finish_reason}]}

"""Ollama's native API. It ignores fields that it does not know, and checks little else."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from aiohttp import web

from sim.provider import formats, media
from sim.provider.fields import Fields
from sim.provider.models import Model
from sim.provider.rejection import Rejection, Wording
from sim.provider.reply import Reply, pieces
from sim.provider.script import Call, Json
from sim.provider.seen import CHARACTERS_PER_TOKEN, Seen, SeenMessage
from sim.provider.signing import digest, new_id
from sim.provider.wire import Wire

_WORDINGS = {
    "no_key": Wording("unauthorized", 401),
    "auth": Wording("unauthorized", 401),
    "not_found": Wording("model '{model}' not found", 404),
    "rate_limit": Wording("too many requests", 429),
    "quota": Wording("you have reached your weekly usage limit", 429),
    "overloaded": Wording("server busy, please try again.  maximum pending requests exceeded", 503),
    "server": Wording("model runner has unexpectedly stopped", 500),
    "too_long": Wording("the input length exceeds the context length"),
    "invalid": Wording("invalid request"),
    "missing_field": Wording("{path} is required"),
    "wrong_type": Wording("json: cannot unmarshal into Go struct field ChatRequest.{path} of type {expected}"),
    "wrong_value": Wording('invalid {path} value: "{value}" (must be {options}, true, or false)'),
    "bad_base64": Wording("illegal base64 data"),
    "bad_image": Wording("failed to process inputs: image: unknown format", 500),
    "no_thinking": Wording('"{model}" does not support thinking'),
    "no_tools": Wording("registry.ollama.ai/library/{model} does not support tools"),
}
_DEFAULT_CONTEXT = 4096
_ARCHITECTURE = "standin"
_DESCRIPTION = {"modified_at": "2026-01-01T00:00:00Z", "details": {"format": "gguf", "family": _ARCHITECTURE}}


class Ollama(Wire):
    name = "ollama"
    base = "/ollama"
    generate_route = "/api/chat"
    list_route = "/api/tags"
    show_route = "/api/show"
    wordings = _WORDINGS
    stream_type = "application/x-ndjson"
    needs_key = False

    def listed_name(self, name: str) -> str:
        return name if ":" in name else f"{name}:latest"

    def wants_stream(self, request: web.Request, body: Json) -> bool:
        return Fields(body).get("stream", bool) is not False

    def listing(self, models: Sequence[Model]) -> Json:
        names = (self.listed_name(model.name) for model in models)
        return {"models": [{"name": n, "model": n, "size": 0, "digest": digest(n), **_DESCRIPTION} for n in names]}

    def show(self, model: Model) -> Json:
        abilities = {"completion": True, "tools": model.tools, "vision": model.vision, "thinking": model.thinking}
        return _DESCRIPTION | {
            "capabilities": [name for name, able in abilities.items() if able],
            "model_info": {
                "general.architecture": _ARCHITECTURE,
                f"{_ARCHITECTURE}.context_length": model.context_window,
            },
        }

    def decode(self, seen: Seen, model: Model) -> None:
        body = Fields(seen.body)
        cap = body.child("options").get("num_predict", int)
        seen.max_output = cap if cap and cap > 0 else None
        seen.reasoning = _read_think(body, model)
        for tool in body.children("tools"):
            function = tool.child("function")
            seen.tools[function.get("name", str) or ""] = function.get("parameters", dict) or {}
        if body.raw.get("format") not in (None, "", "json"):
            formats.read_schema(body, "format", seen)
        seen.tools_allowed = bool(seen.tools) and not seen.schema  # its grammar leaves no way to write a call
        for message in body.children("messages"):
            _read_message(message, seen, model)

    def check_fit(self, seen: Seen, model: Model) -> None:
        if seen.tools and not model.tools:
            raise Rejection("no_tools", model=self.listed_name(model.name))
        body = Fields(seen.body)
        context = min(body.child("options").get("num_ctx", int) or _DEFAULT_CONTEXT, model.context_window)
        if (excess := seen.tokens - context) > 0:
            if body.get("truncate", bool) is False:
                raise Rejection("too_long")
            _forget_start(seen.messages, excess)

    def failure(self, reply: Reply) -> Rejection | None:
        if reply.has_broken_call:
            return Rejection("server", "error parsing tool call: unexpected end of JSON input")
        return None

    def whole(self, reply: Reply) -> Json:
        answer = reply.answer
        return _line(reply, content=answer.text, thinking=answer.thinking, tool_calls=_calls(reply)) | _ending(reply)

    def frames(self, reply: Reply) -> Iterator[str]:
        lines = [_line(reply, thinking=piece) for piece in pieces(reply.answer.thinking)]
        lines += (_line(reply, content=piece) for piece in pieces(reply.answer.text))
        lines += (_line(reply, tool_calls=[call]) for call in _calls(reply))
        return (json.dumps(line) + "\n" for line in (*lines, _line(reply) | _ending(reply)))

    def error_body(self, rejection: Rejection, wording: Wording, message: str) -> Json:
        return {"error": message}


def _read_think(body: Fields, model: Model) -> str | None:
    think = body.raw.get("think")
    if think is None:
        return None
    if think is False:
        return "none"
    level = "on" if think is True else body.choice("think", ("high", "medium", "low", "max"))
    if not model.thinking:
        raise Rejection("no_thinking", model=body.raw["model"])
    return level


def _read_message(source: Fields, seen: Seen, model: Model) -> None:
    role, text = (source.get("role", str) or "").lower(), source.get("content", str)
    if role == "system":
        seen.instruct(text or "")
        return
    message = seen.add("assistant" if role == "assistant" else "tool" if role == "tool" else "user")
    if text:
        message.texts.append(text)
    for encoded in source.get("images", list) or ():
        image = media.decode_base64(str(encoded), source.path)
        if model.vision:  # any other model never gets to see it, and nobody is told
            media.inspect_image(image)
            message.images.append(image)
    for call in source.children("tool_calls"):
        function = call.child("function")
        message.calls.append(Call(function.get("name", str) or "", function.get("arguments", dict) or {}))


def _forget_start(messages: list[SeenMessage], excess: int) -> None:
    """Makes room without a word: the oldest messages go first, then the start of the newest."""
    while excess > 0 and len(messages) > 1:
        excess -= messages.pop(0).tokens
    if excess > 0 and messages:
        messages[0].texts = [text[excess * CHARACTERS_PER_TOKEN :] for text in messages[0].texts]


def _calls(reply: Reply) -> list[Json]:
    return [
        call.id_field("id", new_id("call"))
        | {"function": {"index": index, "name": call.name, "arguments": call.arguments}}
        for index, call in enumerate(reply.answer.calls)
    ]


def _line(reply: Reply, **fields: object) -> Json:
    message = {"role": "assistant", "content": ""} | {name: value for name, value in fields.items() if value}
    created = datetime.now(UTC).isoformat()
    return {"model": reply.seen.body["model"], "created_at": created, "message": message, "done": False}


def _ending(reply: Reply) -> Json:
    reason = "length" if reply.answer.stop == "length" else "stop"  # Ollama has no notion of a refusal
    return {
        "done": True,
        "done_reason": reason,
        "prompt_eval_count": reply.input_tokens,
        "eval_count": reply.output_tokens,
    }

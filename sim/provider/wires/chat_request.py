"""Reads a chat completions request. A thinking model signs its calls as Google's compatible endpoint does."""

from collections.abc import Set

from sim.provider import media
from sim.provider.fields import Fields
from sim.provider.models import Model
from sim.provider.rejection import Rejection, invalid
from sim.provider.seen import Seen, SeenMessage
from sim.provider.signing import check_thought_signature
from sim.provider.tools import OpenCalls
from sim.provider.wire import read_effort
from sim.provider.wires import openai

_TOP_LEVEL = """model messages max_tokens max_completion_tokens stream stream_options store reasoning_effort tools
    tool_choice parallel_tool_calls response_format temperature top_p seed stop n user metadata verbosity audio
    modalities frequency_penalty presence_penalty logit_bias logprobs top_logprobs prediction moderation functions
    function_call prompt_cache_key prompt_cache_options prompt_cache_retention safety_identifier service_tier
    web_search_options"""
_ONLY_WITH = {"tool_choice": "tools", "parallel_tool_calls": "tools", "stream_options": "stream"}
_PART_TYPES = {
    "system": ("text",),
    "developer": ("text",),
    "user": ("text", "image_url", "input_audio", "file"),
    "assistant": ("text", "refusal"),
    "tool": ("text",),
}


def read(seen: Seen, model: Model, refused_fields: Set[str]) -> None:
    body = Fields(seen.body)
    _check_top_level(body, refused_fields)
    seen.max_output = body.at_least("max_completion_tokens", 1) or body.at_least("max_tokens", 1)
    seen.reasoning = read_effort(body, "reasoning_effort", openai.EFFORTS, model)
    for tool in body.some("tools") if "tools" in body else ():
        tool.only("type function").choice("type", ("function",))
        openai.read_function(tool.child("function").only("name description parameters strict"), seen)
    openai.read_tool_choice(body, seen)
    if (wanted := body.child("response_format")).choice("type", openai.FORMATS, "text") == "json_schema":
        openai.read_format(wanted.only("type json_schema").child("json_schema").only(openai.FORMAT_FIELDS), seen)
    _read_messages(body.some("messages"), seen, model)


def _check_top_level(body: Fields, refused_fields: Set[str]) -> None:
    for name in body.raw:
        if name in refused_fields:
            advice = " Use 'max_completion_tokens' instead." if name == "max_tokens" else ""
            raise Rejection("unsupported_field", path=name, advice=advice)
    body.only(_TOP_LEVEL)
    for name, needed in _ONLY_WITH.items():
        if name in body and not body.raw.get(needed):
            raise invalid(f"Invalid value for '{name}': it is only allowed when '{needed}' is specified.", name)
    if "max_tokens" in body and "max_completion_tokens" in body:
        raise invalid(
            "Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported.", "max_tokens"
        )
    body.child("stream_options").only("include_usage include_obfuscation")


def _read_messages(messages: list[Fields], seen: Seen, model: Model) -> None:
    roles = [message.choice("role", _PART_TYPES) for message in messages]
    calls = OpenCalls()
    for index, (role, message) in enumerate(zip(roles, messages, strict=True)):
        if role == "tool":
            calls.answer(message.need("tool_call_id", str), message.path)
            _read_content(message, seen.add("tool"))
            continue
        calls.require_answered()
        if role == "assistant":
            _read_assistant(message, seen.add("assistant"), model, calls, in_current_turn="user" not in roles[index:])
        elif role == "user":
            _read_content(message, seen.add("user"))
        else:
            _read_content(message, instructions := SeenMessage("user"))
            seen.instruct(*instructions.texts)
    calls.require_answered()


def _read_assistant(
    source: Fields, message: SeenMessage, model: Model, calls: OpenCalls, in_current_turn: bool
) -> None:
    if "content" in source or not ("tool_calls" in source or "refusal" in source):
        _read_content(source, message)
    for index, entry in enumerate(source.some("tool_calls") if "tool_calls" in source else ()):
        entry.choice("type", ("function",))
        calls.open(entry.need("id", str), source.path)
        call = openai.read_call(entry.child("function"))
        signature = entry.child("extra_content").child("google").get("thought_signature", str)
        check_thought_signature(signature, model, call.name, required=model.thinking and in_current_turn and index == 0)
        message.calls.append(call)


def _read_content(source: Fields, message: SeenMessage) -> None:
    for part in source.parts("content") or source.some("content"):
        kind = part.choice("type", _PART_TYPES[source.raw["role"]])
        part.only(f"type {kind} prompt_cache_breakpoint")
        if kind == "image_url":
            message.images.append(openai.read_image(part.child(kind).only("url detail"), "url"))
        elif kind == "file":
            message.documents.append(
                openai.read_file(part.child(kind).only("filename file_data file_id"), (media.PDF,))
            )
        elif kind == "input_audio":
            audio = part.child(kind).only("data format")
            audio.choice("format", ("wav", "mp3"))
            message.audio.append(media.decode_base64(audio.need("data", str), audio.path_to("data")))
        else:
            message.texts.append(part.need(kind, str))

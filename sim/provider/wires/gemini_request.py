"""Reads a request to Gemini's generateContent."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sim.provider import formats, media
from sim.provider.fields import Fields
from sim.provider.models import LOW_TO_XHIGH, Model, traits
from sim.provider.rejection import Rejection, invalid
from sim.provider.script import Call, Json
from sim.provider.seen import Seen, SeenMessage
from sim.provider.signing import check_thought_signature, standard_alphabet
from sim.provider.tools import refuse_schema, schema_problems, subschemas, tool_name
from sim.provider.wire import read_effort

_TOP_LEVEL = """model contents systemInstruction generationConfig tools toolConfig safetySettings cachedContent labels
    serviceTier store cacheControl continuationToken"""
_GENERATION = """maxOutputTokens thinkingConfig temperature topP topK candidateCount stopSequences seed logprobs
    responseLogprobs presencePenalty frequencyPenalty responseMimeType responseSchema responseJsonSchema responseFormat
    responseModalities mediaResolution speechConfig imageConfig enableEnhancedCivicAnswers audioTranscriptionConfig"""
_TOOL = "functionDeclarations googleSearch googleMaps codeExecution urlContext fileSearch computerUse mcpServers"
_DECLARATION = "name description parameters parametersJsonSchema response responseJsonSchema behavior"
_OPENAPI_SCHEMA = """type format title description nullable enum items properties required anyOf default example pattern
    minimum maximum minItems maxItems minLength maxLength minProperties maxProperties propertyOrdering"""
_PART_DATA = ("text", "inlineData", "functionCall", "functionResponse")
_PART = " ".join((*_PART_DATA, "thought thoughtSignature mediaResolution videoMetadata partMetadata"))
_LEVELS = [spelling for level in ("minimal", *LOW_TO_XHIGH) for spelling in (level, level.upper())]
_IMAGE_TYPES = ("image/jpeg", "image/png", "image/webp")


class _Fields(Fields):
    """Protobuf's JSON form takes each field in snake case as well."""

    def __init__(self, value: Any, path: str = "") -> None:
        super().__init__(value, path)
        self.raw = {re.sub("_([a-z])", lambda match: match[1].upper(), key): item for key, item in self.raw.items()}


def read(seen: Seen, model: Model) -> None:
    body = _Fields(seen.body).only(_TOP_LEVEL)
    generation = body.child("generationConfig").only(_GENERATION)
    seen.max_output = generation.at_least("maxOutputTokens", 1)
    _read_thinking(generation.child("thinkingConfig").only("thinkingLevel thinkingBudget includeThoughts"), seen, model)
    for tool in body.children("tools"):
        for declaration in tool.only(_TOOL).children("functionDeclarations"):
            _read_declaration(declaration.only(_DECLARATION), seen)
    tool_config = body.child("toolConfig").only(
        "functionCallingConfig retrievalConfig includeServerSideToolInvocations"
    )
    calling = tool_config.child("functionCallingConfig").only("mode allowedFunctionNames")
    modes = [spelling for mode in ("AUTO", "ANY", "NONE", "VALIDATED") for spelling in (mode, mode.lower())]
    seen.tools_allowed = calling.choice("mode", modes, "AUTO").upper() != "NONE" and bool(seen.tools)
    if "responseJsonSchema" in generation:
        _read_format(generation, seen, model)
    if "systemInstruction" in body:
        parts = body.child("systemInstruction").only("role parts").some("parts")
        seen.instruct(*(part.only(_PART).need("text", str) for part in parts))
    _read_contents(body.some("contents"), seen, model)


def _read_format(generation: _Fields, seen: Seen, model: Model) -> None:
    generation.choice("responseMimeType", ("application/json",))
    if seen.tools and not traits(model).wire:  # as the models before Gemini 3
        raise invalid("Function calling with a response mime type: 'application/json' is unsupported")
    problems = formats.gemini_problems(generation.need("responseJsonSchema", dict))
    formats.read_schema(generation, "responseJsonSchema", seen, problems)


def _read_thinking(config: _Fields, seen: Seen, model: Model) -> None:
    seen.reasoning = read_effort(config, "thinkingLevel", _LEVELS, model)
    budget = config.get("thinkingBudget", int)
    if budget is not None and seen.reasoning:
        raise invalid("You can only set only one of thinking budget and thinking level.")
    if budget and not model.thinking:
        raise invalid("Thinking is not supported for this model.")
    if budget == 0 and traits(model).always_thinks:
        raise invalid("Budget 0 is invalid. This model only works in thinking mode.")


def _read_declaration(declaration: _Fields, seen: Seen) -> None:
    name = tool_name(declaration, "[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
    openapi, schema = declaration.get("parameters", dict), declaration.get("parametersJsonSchema", dict)
    if name in seen.tools:
        raise invalid(f"Duplicate function declaration found: {name}")
    if openapi and schema:
        raise invalid(f"{declaration.path}: parameters and parameters_json_schema are mutually exclusive.")
    if openapi:
        path = declaration.path_to("parameters")
        refuse_schema(_openapi_problems(openapi, path), name, path)
    if schema:
        refuse_schema(schema_problems(schema), name, declaration.path_to("parametersJsonSchema"))
    seen.tools[name] = openapi or schema or {}


def _openapi_problems(schema: Json, path: str) -> Iterator[str]:
    """The older `parameters` field takes only a part of JSON schema."""
    for inner in subschemas(schema):
        fields = _Fields(inner, path).only(_OPENAPI_SCHEMA)
        kind = (fields.get("type", str) or "").upper()
        if (values := fields.get("enum", list)) and (kind != "STRING" or not all(isinstance(v, str) for v in values)):
            yield "enum: only allowed for STRING type"
        if kind == "OBJECT" and not fields.get("properties", dict):
            yield "properties: should be non-empty for OBJECT type"
        if kind == "ARRAY" and "items" not in fields:
            yield "items: missing field"


def _read_contents(contents: list[_Fields], seen: Seen, model: Model) -> None:
    steps = [
        (content.only("role parts").choice("role", ("user", "model"), "user"), _parts(content)) for content in contents
    ]
    prompts = [index for index, (role, parts) in enumerate(steps) if role == "user" and not _responses(parts)]
    open_calls = 0
    for index, (role, parts) in enumerate(steps):
        _check_pairing(open_calls, len(_responses(parts)))
        open_calls = sum("functionCall" in part for part in parts)
        if open_calls and (index == 0 or role == "user"):
            raise invalid("Please ensure that function call turn comes immediately after a user turn.")
        if role == "model":
            _read_model(parts, seen.add("assistant"), model, in_current_turn=not prompts or index > prompts[-1])
        else:
            _read_user(parts, seen)
    _check_pairing(open_calls, 0)


def _parts(content: _Fields) -> list[_Fields]:
    parts = content.some("parts")
    for part in parts:
        part.only(_PART)
        if sum(name in part for name in _PART_DATA) != 1:
            raise invalid(f"{part.path}.data: required oneof field 'data' must have one initialized field")
    return parts


def _responses(parts: list[_Fields]) -> list[_Fields]:
    return [part.child("functionResponse") for part in parts if "functionResponse" in part]


def _check_pairing(calls: int, responses: int) -> None:
    if calls != responses:
        raise Rejection("unanswered_call" if calls else "stray_result")


def _read_model(parts: list[_Fields], message: SeenMessage, model: Model, in_current_turn: bool) -> None:
    for part in parts:
        name, required = "", False
        if "functionCall" in part:
            call = part.child("functionCall").only("id name args")
            name, required = call.need("name", str), model.thinking and in_current_turn and not message.calls
            message.calls.append(Call(name, call.get("args", dict) or {}))
        elif not part.get("thought", bool):
            _read_content(part, message)
        check_thought_signature(part.get("thoughtSignature", str), model, name, required=required)


def _read_user(parts: list[_Fields], seen: Seen) -> None:
    for response in _responses(parts):
        if not response.only("id name response parts willContinue scheduling").get("name", str):
            raise invalid(f"{response.path}.name: Name cannot be empty.")
        result = seen.add("tool")
        result.texts.append(_result_text(response.need("response", dict)))
        for part in response.children("parts"):
            _read_blob(part.only("inlineData mediaResolution").child("inlineData"), result)
    if others := [part for part in parts if "functionResponse" not in part]:
        message = seen.add("user")
        for part in others:
            _read_content(part, message)


def _result_text(response: Json) -> str:
    """Unwraps the likes of {"output": text}, since the other wires carry that text bare."""
    match list(response.values()):
        case [str(text)]:
            return text
        case _:
            return json.dumps(response)


def _read_content(part: _Fields, message: SeenMessage) -> None:
    if "inlineData" in part:
        _read_blob(part.child("inlineData"), message)
    elif text := part.need("text", str):
        message.texts.append(text)


def _read_blob(blob: _Fields, message: SeenMessage) -> None:
    media_type = blob.only("mimeType data displayName").need("mimeType", str)
    encoded = standard_alphabet(blob.need("data", str))
    data = media.decode_base64(encoded + "=" * (-len(encoded) % 4), blob.path_to("data"))
    if media_type in _IMAGE_TYPES:
        media.inspect_image(data, blob.path, _IMAGE_TYPES)
        message.images.append(data)
    elif media_type.startswith("audio/"):
        message.audio.append(data)
    elif media_type.startswith((media.PDF, "text/", "video/")):
        if media_type == media.PDF:
            media.check_pdf(data, blob.path)
        message.documents.append(data)
    else:
        raise invalid(f"Unsupported MIME type: {media_type}")

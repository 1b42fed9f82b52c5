"""Reads a request to OpenAI's Responses API."""

from sim.provider import media
from sim.provider.fields import Fields
from sim.provider.models import Model, traits
from sim.provider.rejection import Rejection, invalid
from sim.provider.seen import Seen, SeenMessage
from sim.provider.signing import came_with_reasoning, digest
from sim.provider.tools import OpenCalls, tool_name
from sim.provider.wire import read_effort
from sim.provider.wires import openai, responses_search

_TOP_LEVEL = """model input instructions max_output_tokens stream stream_options store include reasoning text tools
    tool_choice parallel_tool_calls max_tool_calls temperature top_p top_logprobs truncation metadata user prompt image
    prompt_cache_key prompt_cache_options prompt_cache_retention safety_identifier service_tier storage_routing
    access_programs background background_options context_management conversation moderation previous_response_id"""
_REASONING = "effort summary generate_summary context mode experimental"
_FUNCTION = "type name description parameters strict defer_loading allowed_callers output_schema"
_ITEMS = {
    "message": "type id status role content phase",
    "reasoning": "type id status summary content encrypted_content",
    "function_call": "type id status call_id name namespace caller arguments",
    "function_call_output": "type id status call_id name namespace caller output",
    **responses_search.ITEMS,
}
_INPUT_PARTS = {
    "input_text": "type text prompt_cache_breakpoint",
    "input_image": "type image_url file_id detail prompt_cache_breakpoint",
    "input_file": "type filename file_data file_id file_url detail prompt_cache_breakpoint",
    "input_audio": "type audio_url file_id format prompt_cache_breakpoint",
}
_OUTPUT_PARTS = {"output_text": "type text annotations logprobs", "refusal": "type refusal"}
_FILE_TYPES = (media.PDF, "text/", "application/json", "application/msword", "application/rtf", "application/vnd.")


def encrypt(item_id: str, model: Model) -> str:
    return digest(item_id, model.name) + model.name


def foreign_reasoning(seen: Seen) -> list[str]:
    """The ids of reasoning items from another model, which the API sets aside and reports."""
    items = seen.body["input"] if isinstance(seen.body["input"], list) else []
    sealed = (item for item in items if item.get("encrypted_content"))
    return [item["id"] for item in sealed if _author(item["encrypted_content"]).name != seen.model]


def _author(encrypted: str) -> Model:
    return Model(encrypted[len(digest()) :])


def read(seen: Seen, model: Model) -> None:
    body = Fields(seen.body).only(_TOP_LEVEL)
    seen.max_output = body.at_least("max_output_tokens", 16)
    seen.reasoning = read_effort(body.child("reasoning").only(_REASONING), "effort", openai.EFFORTS, model)
    for sampling in ("temperature", "top_p"):
        if sampling in body and model.thinking and seen.reasoning != "none":
            raise Rejection("unsupported_field", path=sampling, advice="")
    if earlier := body.get("previous_response_id", str):
        raise invalid(f"Previous response with id '{earlier}' not found.", "previous_response_id")
    seen.instruct(body.get("instructions", str) or "")
    _read_tools(body, seen)
    responses_search.check_tools(body, seen, model)
    if len(body.get("prompt_cache_key", str) or "") > 64:
        raise invalid("Invalid 'prompt_cache_key': string too long. Expected a maximum length of 64.")
    openai.read_tool_choice(body, seen)
    wanted = body.child("text").only("format verbosity").child("format")
    if wanted.choice("type", openai.FORMATS, "text") == "json_schema":
        openai.read_format(wanted.only(f"type {openai.FORMAT_FIELDS}"), seen)
    if isinstance(text := seen.body.get("input"), str):
        seen.add("user").texts.append(text)
    else:
        _read_items(body.some("input"), seen, model)


def _read_tools(holder: Fields, seen: Seen, namespace: str = "") -> None:
    for tool in holder.children("tools"):
        kind = tool.choice("type", ("function",) if namespace else ("function", "namespace", "tool_search"))
        if kind == "function":
            openai.read_function(tool.only(_FUNCTION), seen)
            if tool.get("defer_loading", bool):
                seen.deferred.add(tool.raw["name"])
            if namespace:
                seen.namespaces[tool.raw["name"]] = namespace
        elif kind == "namespace":
            tool.only("type name description tools").need("description", str)
            tool.some("tools")
            _read_tools(tool, seen, tool_name(tool, openai.NAME_PATTERN))
        else:
            tool.only("type execution description parameters")


def _read_items(items: list[Fields], seen: Seen, model: Model) -> None:
    calls = OpenCalls()
    has_reasoning = False
    for item, following in zip(items, [*items[1:], Fields({})], strict=True):
        kind = item.choice("type", _ITEMS, "message")
        item.only(_ITEMS[kind])
        has_reasoning = _is_from_model(item) and (has_reasoning or kind == "reasoning")
        if kind == "reasoning":
            _check_reasoning(item, following, stored=seen.body.get("store") is not False)
        elif not has_reasoning and came_with_reasoning(item_id := item.get("id", str) or "", model):
            raise invalid(f"Item '{item_id}' of type '{kind}' was provided without its required 'reasoning' item.")
        elif kind == "message":
            _read_message(item, seen, model)
        elif kind == "tool_search_call":
            item.need("arguments", dict)
        elif kind == "tool_search_output":
            item.need("tools", list)
        elif kind == "function_call":
            responses_search.check_namespace(item, seen)
            calls.open(item.need("call_id", str), "input")
            _assistant(seen).calls.append(openai.read_call(item))
        else:
            calls.answer(item.need("call_id", str), "input")
            _read_input(item.parts("output", "input_text"), seen.add("tool"), model)
    calls.require_answered()


def _is_from_model(item: Fields) -> bool:
    kinds = ("reasoning", "function_call", *responses_search.ITEMS)
    return item.raw.get("role") == "assistant" or item.raw.get("type") in kinds


def _check_reasoning(item: Fields, following: Fields, *, stored: bool) -> None:
    item_id, encrypted = item.need("id", str), item.get("encrypted_content", str)
    item.need("summary", list)
    if not encrypted and not stored:
        raise Rejection("not_stored", path="input", id=item_id)
    if encrypted and encrypted != encrypt(item_id, _author(encrypted)):
        raise Rejection("bad_signature", id=item_id)
    if not _is_from_model(following):
        raise invalid(f"Item '{item_id}' of type 'reasoning' was provided without its required following item.")


def _assistant(seen: Seen) -> SeenMessage:
    """One reply comes back as several items."""
    return seen.messages[-1] if seen.messages and seen.messages[-1].role == "assistant" else seen.add("assistant")


def _read_message(item: Fields, seen: Seen, model: Model) -> None:
    role = item.choice("role", ("user", "assistant", "system", "developer"))
    if role == "assistant":
        for part in item.parts("content", "output_text"):
            kind = part.choice("type", _OUTPUT_PARTS)
            text = part.only(_OUTPUT_PARTS[kind]).need("refusal" if kind == "refusal" else "text", str)
            _assistant(seen).texts.append(text)
        return
    message = SeenMessage("user")
    _read_input(item.parts("content", "input_text"), message, model)
    if role == "user":
        seen.messages.append(message)
    else:
        seen.instruct(*message.texts)


def _read_input(parts: list[Fields], message: SeenMessage, model: Model) -> None:
    for part in parts:
        kind = part.choice("type", _INPUT_PARTS)
        part.only(_INPUT_PARTS[kind])
        if kind == "input_text":
            message.texts.append(part.need("text", str))
        elif kind == "input_image":
            message.images.append(openai.read_image(part, "image_url"))
        elif kind == "input_file":
            message.documents.append(openai.read_file(part, _FILE_TYPES))
        elif traits(model).audio:
            message.audio.append(media.decode_data_url(part.need("audio_url", str), part.path_to("audio_url"))[1])
        else:
            raise invalid(f"Audio input is not supported with the '{model.name}' model.", part.path)

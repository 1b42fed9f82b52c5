"""Reads a request to Anthropic's Messages API."""

import re

from sim.provider import formats, media
from sim.provider.fields import Fields
from sim.provider.models import LOW_TO_MAX, Model, traits
from sim.provider.rejection import Rejection, invalid
from sim.provider.script import Call
from sim.provider.seen import Seen, SeenMessage
from sim.provider.signing import came_with_reasoning, digest
from sim.provider.tools import OpenCalls, refuse_schema, schema_problems, tool_name
from sim.provider.wire import read_effort
from sim.provider.wires import anthropic_cache, anthropic_search

_TOP_LEVEL = """model messages max_tokens system stream tools tool_choice thinking output_config cache_control container
    diagnostics inference_geo metadata service_tier speed stop_sequences"""
_TOOL = """type name description input_schema cache_control defer_loading strict allowed_callers input_examples
    eager_input_streaming"""
_BLOCKS = {
    "text": "type text cache_control citations",
    "image": "type source cache_control transformations",
    "document": "type source cache_control citations context title",
    "thinking": "type thinking signature",
    "tool_use": "type id name input cache_control caller toolset_name",
    "server_tool_use": "type id name input cache_control caller",
    "tool_search_tool_result": "type tool_use_id content cache_control",
    "tool_result": "type tool_use_id content is_error status cache_control toolset_name",
}
_THINKING = {
    "adaptive": "type display",
    "enabled": "type display budget_tokens",
    "disabled": "type",
    "between_tools": "type",
}
_TOOL_CHOICES = {
    "auto": "type disable_parallel_tool_use",
    "any": "type disable_parallel_tool_use",
    "tool": "type disable_parallel_tool_use name",
    "none": "type",
}
_CONTENT = ("text", "image", "document")
_LONGEST_IMAGE_SIDE = 8000


class _Fields(Fields):
    def path_to_item(self, name: str, index: int) -> str:
        return f"{self.path_to(name)}.{index}"

    def variant(self, fields_by_type: dict[str, str], allowed: tuple[str, ...] = ()) -> str:
        """The object's type, with its fields checked against that type's."""
        kind = self.choice("type", allowed or fields_by_type)
        self.only(fields_by_type[kind])
        return kind


def sign(thinking: str, model: Model, before: Seen) -> tuple[str, str]:
    """A signature's halves: one for the block, one for the conversation that led to it."""
    tools = [tool | {"cache_control": None} for tool in before.body.get("tools") or []]
    messages = [
        (message.role, message.texts, message.attachments, [vars(call) for call in message.calls])
        for message in before.messages
    ]
    return digest(model.name, thinking), digest(before.system, tools, messages)


def read(seen: Seen, model: Model) -> None:
    body = _Fields(seen.body).only(_TOP_LEVEL)
    seen.max_output = body.need("max_tokens", int)
    body.at_least("max_tokens", 0)
    if (most := traits(model).max_output) and seen.max_output > most:
        raise invalid(f"max_tokens: {seen.max_output} > {most}, the most output tokens allowed for {model.name}")
    seen.reasoning = read_effort(body.child("output_config").only("effort format"), "effort", LOW_TO_MAX, model)
    if "format" in body.child("output_config"):
        wanted = body.child("output_config").child("format").only("type schema")
        wanted.choice("type", ("json_schema",))
        formats.read_schema(wanted, "schema", seen, formats.anthropic_problems(wanted.need("schema", dict)))
    thinks = _read_thinking(body, model) or traits(model).always_thinks
    _read_tools(body, seen, thinks)
    anthropic_search.read_tools(body.children("tools"), seen, model)
    anthropic_cache.check_marks(body)
    if seen.body.get("system"):
        _read_system(body.parts("system"), seen)
    _read_messages(body.some("messages"), seen, model)


def _read_thinking(body: _Fields, model: Model) -> bool:
    if "thinking" not in body:
        return False
    thinking = body.child("thinking")
    kind = thinking.variant(_THINKING)
    if kind == "enabled":
        thinking.at_least("budget_tokens", 1024)
        if thinking.need("budget_tokens", int) >= body.need("max_tokens", int):
            raise invalid("`max_tokens` must be greater than `thinking.budget_tokens`.")
    if (kind != "disabled" and not model.thinking) or (kind in ("enabled", "disabled") and traits(model).always_thinks):
        raise invalid(f'"thinking.type.{kind}" is not supported for this model.')
    return kind != "disabled"


def _read_tools(body: _Fields, seen: Seen, thinks: bool) -> None:
    tools = body.children("tools")
    for tool in tools:
        if anthropic_search.is_search(tool):
            continue
        tool.only(_TOOL).choice("type", ("custom",), "custom")
        name, schema = tool_name(tool, "[a-zA-Z0-9_-]{1,128}"), tool.need("input_schema", dict)
        path = tool.path_to("input_schema")
        refuse_schema(schema_problems(schema, ("oneOf", "allOf", "anyOf")), name, path)
        if not all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in schema.get("properties", ())):
            raise invalid(f"{path}.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{{1,64}}$'")
        if name in seen.tools:
            raise invalid("tools: Tool names must be unique.")
        seen.tools[name] = schema
    choice = body.child("tool_choice").variant(_TOOL_CHOICES) if "tool_choice" in body else "auto"
    if thinks and choice in ("any", "tool"):
        raise invalid("Thinking may not be enabled when tool_choice forces tool use.")
    seen.tools_allowed = bool(seen.tools) and choice != "none"


def _read_system(blocks: list[_Fields], seen: Seen) -> None:
    for block in blocks:
        block.variant(_BLOCKS, ("text",))
        seen.instruct(_text(block))


def _read_messages(messages: list[_Fields], seen: Seen, model: Model) -> None:
    calls = OpenCalls()
    lost_thinking = None
    for message in messages:
        role = message.only("role content").choice("role", ("user", "assistant", "system"))
        blocks = message.parts("content")
        if not message.raw["content"]:
            raise invalid(f"{message.path}: all messages must have non-empty content")
        if role == "system":
            _read_system(blocks, seen)
        elif role == "assistant":
            calls.require_answered()
            lost_thinking = _read_assistant(blocks, seen, model, calls) or lost_thinking
        elif not _read_user(blocks, seen, calls):
            lost_thinking = None  # a finished turn may go without its thinking
    calls.require_answered()
    if messages[-1].raw["role"] == "assistant" and not seen.waiting_search:
        raise invalid(
            "This model does not support assistant message prefill. End the conversation with a user message."
        )
    if lost_thinking:
        raise invalid(f"{lost_thinking}: Expected `thinking` before `tool_use`. Pass it back along with tool results.")


def _read_user(blocks: list[_Fields], seen: Seen, calls: OpenCalls) -> bool:
    """Tells whether the message carries on a tool loop."""
    message = None
    for block in blocks:
        if block.variant(_BLOCKS, (*_CONTENT, "tool_result")) != "tool_result":
            calls.require_answered()  # results go first
            anthropic_search.require_none_waiting(seen, block.path)
            message = message or seen.add("user")
            _read_content(block, message)
            continue
        calls.answer(block.need("tool_use_id", str), block.path)
        result = seen.add("tool")
        if block.raw.get("content"):
            for inner in block.parts("content"):
                _read_content(inner, result)
        elif block.get("is_error", bool):
            raise invalid(f"{block.path}: content cannot be empty if `is_error` is true")
    return blocks[0].need("type", str) == "tool_result"


def _read_assistant(blocks: list[_Fields], seen: Seen, model: Model, calls: OpenCalls) -> str | None:
    """Gives the path of a call that has lost the thinking it came with, if there is one."""
    message = SeenMessage("assistant")
    has_thinking, lost_thinking = False, None
    for block in blocks:
        kind = block.variant(_BLOCKS, ("text", "thinking", "tool_use", "server_tool_use", "tool_search_tool_result"))
        if kind == "text":
            message.texts.append(_text(block))
        elif kind == "thinking":
            _check_signature(block, seen, model)
            has_thinking = True
        elif kind != "tool_use":
            anthropic_search.read_block(block, seen)
        else:
            call_id = block.need("id", str)
            if not re.fullmatch(r"[a-zA-Z0-9_-]+", call_id):
                raise Rejection("bad_name", path=block.path_to("id"), pattern="^[a-zA-Z0-9_-]+$")
            if call_id in calls.ids:
                raise invalid(f"{block.path}: `tool_use` ids must be unique")
            calls.open(call_id, block.path)
            message.calls.append(Call(block.need("name", str), block.need("input", dict)))
            if not has_thinking and came_with_reasoning(call_id, model):
                lost_thinking = block.path
    if blocks[-1].raw["type"] == "thinking":
        raise invalid(f"{blocks[-1].path}: The final block in an assistant message cannot be `thinking`.")
    seen.messages.append(message)
    return lost_thinking


def _check_signature(block: _Fields, before: Seen, model: Model) -> None:
    signature = block.need("signature", str)
    own, conversation = sign(block.need("thinking", str), model, before)
    if signature != own + conversation:
        reason = " The block is bound to a different conversation." if signature.startswith(own) else ""
        raise invalid(f"{block.path}: Invalid `signature` in `thinking` block.{reason}")


def _read_content(block: _Fields, message: SeenMessage) -> None:
    kind = block.variant(_BLOCKS, _CONTENT)
    if kind == "text":
        message.texts.append(_text(block))
    elif kind == "image":
        message.images.append(_image(block.child("source")))
    else:
        message.documents.append(_document(block.child("source")))


def _text(block: _Fields) -> str:
    text = block.need("text", str)
    if not text.strip():
        rule = "contain non-whitespace text" if text else "be non-empty"
        raise invalid(f"{block.path}: text content blocks must {rule}")
    return text


def _image(source: _Fields) -> bytes:
    source.variant({"base64": "type media_type data"})
    declared = source.choice("media_type", media.WEB_IMAGES)
    data = media.decode_base64(source.need("data", str), source.path)
    picture = media.inspect_image(data, source.path)
    if picture.media_type != declared:
        raise invalid(f"{source.path}: Image does not match the provided media type {declared}")
    if max(picture.width, picture.height) > _LONGEST_IMAGE_SIDE:
        raise invalid(f"{source.path}: image dimensions exceed max allowed size: {_LONGEST_IMAGE_SIDE} pixels")
    return data


def _document(source: _Fields) -> bytes:
    if source.variant(dict.fromkeys(("base64", "text"), "type media_type data")) == "text":
        source.choice("media_type", ("text/plain",))
        return source.need("data", str).encode(errors="replace")
    source.choice("media_type", (media.PDF,))
    data = media.decode_base64(source.need("data", str), source.path)
    media.check_pdf(data, source.path)
    return data

"""Tool calls as models write them, made fit to be sent back."""

import json
import re
import secrets

from providers.adapter import Request
from providers.json_text import read_json
from providers.messages import AssistantMessage, Json, ToolCall

_LONGEST_NAME = 64


class CallReader:
    """One call that an API refuses to take back would fail the rest of its turn, and every later one."""

    def __init__(self, request: Request) -> None:
        answers = (message for message in request.messages if isinstance(message, AssistantMessage))
        self._used_ids = {call.id for answer in answers for call in answer.calls}

    def read(self, function: Json, arguments: str, *, holder: Json | None = None, id_field: str = "id") -> ToolCall:
        """Mends the reply's own objects too, as they are replayed. The ID is in `holder`, or else in `function`."""
        holder = holder or function
        if not isinstance(call_id := holder.get(id_field), str) or not call_id or call_id in self._used_ids:
            call_id = holder[id_field] = f"call_{secrets.token_hex(8)}"
        self._used_ids.add(call_id)
        function["name"] = plain_word(function.get("name") or "unnamed")[:_LONGEST_NAME]
        call = ToolCall(call_id, function["name"], _parsed(function.get(arguments)))
        function[arguments] = call.argument_object
        return call

    def read_text(self, function: Json, *, holder: Json | None = None, id_field: str = "id") -> ToolCall:
        """For OpenAI's wires, whose arguments are JSON text."""
        written = function.get("arguments")
        call = self.read(function, "arguments", holder=holder, id_field=id_field)
        function["arguments"] = written if isinstance(written, str) and call.argument_object else dump_arguments(call)
        return call


def plain_word(text: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", text)


def parse_arguments(text: str) -> Json | str:
    try:
        arguments = read_json(text.strip() or "{}")
        json.dumps(arguments, allow_nan=False)  # Python reads NaN and 1e999, which no API does
    except ValueError:
        return text
    return arguments if isinstance(arguments, dict) else text


def dump_arguments(call: ToolCall) -> str:
    """Local servers parse the calls in a conversation, and refuse it if one is not JSON."""
    return json.dumps(call.argument_object)


def _parsed(arguments: object) -> Json | str:
    return parse_arguments(arguments if isinstance(arguments, str) else json.dumps(arguments or {}))

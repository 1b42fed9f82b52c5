"""Checks a write to an I/O server, before anything is created or changed."""

import re
from typing import NamedTuple

from datapoints.names import is_session_id
from datapoints.refusal import Refused

_ACTIONS = ("send", "attach", "attach.clear", "history.clear", "reset", "close")
_READ_ONLY = re.compile(
    r"budget\.(spent|reason|(requests|tokens|cost)\.(day|month)\.(used|left))|"
    r"connection(\.error)?|model|rejected|warning|task\.[^.]+\.(?!run$).+|session\.list|session\.[^.]+\."
    r"(writes|pictures?|waiting|message\.(accepted|ended|dropped)|"
    r"status|response|error|warning|truncated|turn|started|expires|tokens\.(input|output)(\.total)?)"
)


class Command(NamedTuple):
    action: str
    session_id: str  # empty when session.new is to make one up


def is_readable(name: str) -> bool:
    """Whether an I/O server may publish this name, which starts with its own."""
    return _READ_ONLY.fullmatch(name.partition(".")[2]) is not None


def parse_command(name: str, value: str) -> Command:
    """`name` starts with the I/O server's own."""
    local = name.partition(".")[2]
    if local == "session.new":
        return Command("new", _session_id(value.strip()) if value.strip() else "")
    if is_readable(name):
        raise Refused("readonly", f"{name} can only be read")
    match local.split(".", 2):
        case ["session", session_id, action] if action in _ACTIONS:
            return Command(action, _session_id(session_id))
        case ["session", *_]:
            raise Refused("unknown", f"no datapoint {name}; a session takes {', '.join(_ACTIONS)}")
    raise Refused("unknown", f"no datapoint {name}")


def _session_id(text: str) -> str:
    if not text.isascii() or not is_session_id(text.lower()):
        raise Refused("invalid", "a session ID has up to 64 letters, digits, _ and -, and is not new or list")
    return text.lower()

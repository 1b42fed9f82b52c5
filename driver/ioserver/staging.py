"""The limits on what is staged for the next message, in one session and in all of an I/O server's."""

from collections.abc import Sequence

from datapoints.refusal import Refused

_MAX_ITEMS = 256
_MAX_PATH = 4096
_MAX_MB = 16
_OVERHEAD = 64  # bytes of memory, so that many short items count too


class Staging:
    def __init__(self) -> None:
        self._sessions: dict[str, tuple[int, int]] = {}  # the items of each that has any, and their size
        self._total = 0

    def require_room(self, session_id: str, items: Sequence[str]) -> None:
        if len(items) > _MAX_ITEMS or any(len(item) > _MAX_PATH for item in items):
            raise Refused("limit", f"attach takes {_MAX_ITEMS} items, of up to {_MAX_PATH} characters")
        remedy = "send them, or write attach.clear"
        if self._sessions.get(session_id, (0, 0))[0] + len(items) > _MAX_ITEMS:
            raise Refused("limit", f"at most {_MAX_ITEMS} attachments can be staged; {remedy}")
        if self._total + _size(items) > _MAX_MB * 2**20:
            raise Refused("limit", f"the sessions' staged items take {_MAX_MB} MB already; {remedy}")

    def note(self, session_id: str, items: Sequence[str]) -> None:
        """These are its items now."""
        self._total -= self._sessions.pop(session_id, (0, 0))[1]
        if items:
            self._sessions[session_id] = len(items), (size := _size(items))
            self._total += size


def _size(items: Sequence[str]) -> int:
    return sum(map(len, items)) + _OVERHEAD * len(items)

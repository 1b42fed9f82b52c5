"""The one way to turn a request down."""

from typing import Literal

from datapoints.values import shortened

Code = Literal["auth", "busy", "unknown", "readonly", "invalid", "limit", "offline"]


class Refused(Exception):
    """A request that was not carried out. The message is for the person who sent it."""

    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class Unconfirmed(Refused):
    """A command that was passed on, and whose owner gave no word. It may have been carried out."""

    def __init__(self, reason: str) -> None:
        super().__init__("offline", reason)


class Unsaved(Refused):
    """A command that was carried out, though the disk does not know it yet."""

    def __init__(self, reason: str | None) -> None:
        super().__init__("offline", f"done, but not yet saved, so a restart may undo it: {reason}")


def excerpt(text: str, length: int = 64) -> str:
    """Quote somebody's text in a message: short, and on one line."""
    return repr(shortened(text, length))

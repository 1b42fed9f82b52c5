"""Datapoint names, and the patterns that select them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from datapoints.refusal import Refused, excerpt

MAX_LENGTH = 256
_SESSION_ID = re.compile(r"[a-z0-9_-]{1,64}")


def fold(text: str) -> str:
    if not 0 < len(text) <= MAX_LENGTH or not text.isprintable() or " " in text or "=" in text:
        raise Refused(
            "invalid", f"{excerpt(text)} is not a name: use 1 to {MAX_LENGTH} characters, without spaces or ="
        )
    return text.lower()


def parse_name(text: str) -> str:
    if "*" in text:
        raise Refused("invalid", f"{excerpt(text)} is a pattern, and one name is needed")
    return fold(text)


def root_of(name: str) -> str:
    """The first part, which names the owner. All variables share the root $."""
    return "$" if name[0] == "$" else name.partition(".")[0]


def is_session_id(text: str) -> bool:
    return _SESSION_ID.fullmatch(text) is not None and text not in ("new", "list")


@dataclass(frozen=True, slots=True)
class Pattern:
    """A name in which * stands for any run of characters."""

    text: str
    _literals: list[str] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", fold(self.text))
        object.__setattr__(self, "_literals", self.text.split("*"))

    @property
    def prefix(self) -> str:
        """What every matching name starts with."""
        return self._literals[0]

    @property
    def suffix(self) -> str:
        return self._literals[-1]

    @property
    def is_name(self) -> bool:
        return len(self._literals) == 1

    def among(self, names: Iterable[str]) -> list[str]:
        """Those that match. Looking for the longest literal first is several times quicker than trying each."""
        literal = max(self._literals, key=len)
        likely = [name for name in names if literal in name]
        return list(filter(self.matches, likely)) if self.text.strip("*") else likely

    def matches(self, name: str) -> bool:
        # Taking each literal at its first place never backtracks, as a regular expression would.
        if self.is_name:
            return name == self.text
        first, *middle, last = self._literals
        position, end = len(first), len(name) - len(last)
        if position > end or not name.startswith(first) or not name.endswith(last):
            return False
        for literal in middle:
            position = name.find(literal, position, end)
            if position < 0:
                return False
            position += len(literal)
        return True

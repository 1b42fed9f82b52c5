"""A file's bytes as lines, and lines as bytes with the same BOM and line endings."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from datapoints.refusal import Refused
from resolvers.errors import Unavailable
from resolvers.text import exact_text

MAX_BYTES = 1 << 20
MAX_LINES = 30_000
TOO_LARGE = f"the Code Editor takes up to {MAX_BYTES >> 20} MB and {MAX_LINES:,} lines in a file"
_BOM = "\ufeff"

Lines = tuple[str, ...]  # without their endings, so a text that ends in one has an empty last line


@dataclass(frozen=True, slots=True)
class Saved:
    data: bytes
    lines: Lines
    endings: Sequence[str]
    bom: str
    usual_ending: str

    @classmethod
    def of(cls, data: bytes) -> Self:
        if len(data) > MAX_BYTES:
            raise Refused("limit", TOO_LARGE)
        try:
            text = exact_text(data)
        except Unavailable as reason:
            raise Refused("invalid", str(reason)) from None
        bom = _BOM * text.startswith(_BOM)
        pieces = re.split(r"(\r\n?|\n)", text.removeprefix(bom))
        lines, endings = checked(pieces[::2]), pieces[1::2]
        return cls(data, lines, endings, bom, Counter(endings or ["\n"]).most_common(1)[0][0])

    def form(self) -> str:
        ending = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}[self.usual_ending]
        return f"UTF-8{' with BOM' * bool(self.bom)}, {ending}"

    def having(self, lines: Lines) -> Self:
        """Where endings are mixed, the lines that stay keep theirs."""
        head, tail = shared_ends(self.lines, lines)
        head, known = min(head, len(self.endings), len(lines) - 1), dict(zip(self.lines, self.endings, strict=False))
        last = self.endings[len(self.lines) - tail :]
        middle = [known.get(line, self.usual_ending) for line in lines[head : len(lines) - 1 - len(last)]]
        pieces = list(map(str.__add__, lines, [*self.endings[:head], *middle, *last, ""]))
        for index in range(1, len(pieces)):
            if pieces[index] == "\n" and pieces[index - 1].endswith("\r"):
                pieces[index] = "\r"  # or the two would read as one ending
        return self.of("".join([self.bom, *pieces]).encode())


def checked(lines: Sequence[str]) -> Lines:
    text = "\n".join(lines)
    if len(lines) > MAX_LINES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise Refused("limit", TOO_LARGE)
    if text.count("\n") != len(lines) - 1 or re.search("[\0\r\ud800-\udfff]", text):
        raise Refused("invalid", "it is not text")
    return tuple(lines)


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines are the same at the start, and how many of the others at the end."""
    most = min(len(old), len(new))
    head = next((index for index in range(most) if old[index] != new[index]), most)
    return head, next((index for index in range(most - head) if old[~index] != new[~index]), most - head)

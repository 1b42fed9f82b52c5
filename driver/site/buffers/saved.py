"""A file's bytes as lines, and lines as bytes in the same encoding and with the same line endings."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from datapoints.refusal import Refused

MAX_BYTES = 1 << 20
MAX_LINES = 30_000
TOO_LARGE = f"the Code Editor takes up to {MAX_BYTES >> 20} MB and {MAX_LINES:,} lines in a file"
_WINDOWS = "Windows-1252"
# Python's own table lacks five bytes, which Windows passes through.
_WINDOWS_LETTERS = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_WINDOWS_BYTES = codecs.charmap_build(_WINDOWS_LETTERS)
_MARKS = {codecs.BOM_UTF8: "UTF-8", codecs.BOM_UTF16_LE: "UTF-16-LE", codecs.BOM_UTF16_BE: "UTF-16-BE", b"": "UTF-8"}

Lines = tuple[str, ...]  # without their endings, so a text that ends in one has an empty last line


@dataclass(frozen=True, slots=True)
class Saved:
    data: bytes
    lines: Lines
    endings: Sequence[str]
    mark: bytes
    encoding: str
    usual_ending: str

    @classmethod
    def of(cls, data: bytes) -> Self:
        if len(data) > MAX_BYTES:
            raise Refused("limit", TOO_LARGE)
        mark = next(mark for mark in _MARKS if data.startswith(mark))
        body, encoding = data[len(mark) :], _MARKS[mark]
        try:
            text = body.decode(encoding)
        except UnicodeDecodeError:
            if encoding != "UTF-8":
                raise Refused("invalid", "it is not text") from None
            text, encoding = codecs.charmap_decode(body, "strict", _WINDOWS_LETTERS)[0], _WINDOWS
        pieces = re.split(r"(\r\n?|\n)", text)
        lines, endings = checked(pieces[::2]), pieces[1::2]
        return cls(data, lines, endings, mark, encoding, Counter(endings or ["\n"]).most_common(1)[0][0])

    def form(self) -> str:
        ending = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}[self.usual_ending]
        return f"{self.encoding}{' with BOM' * bool(self.mark)}, {ending}"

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
        text = "".join(pieces)
        try:
            is_windows = self.encoding == _WINDOWS
            body = (
                codecs.charmap_encode(text, "strict", _WINDOWS_BYTES)[0] if is_windows else text.encode(self.encoding)
            )
        except UnicodeEncodeError as error:
            line = len(re.findall(r"\r\n?|\n", text[: error.start])) + 1
            reason = f"line {line} has {text[error.start]!r}, which this file's encoding, {self.encoding}, cannot hold"
            raise Refused("invalid", reason) from None
        return self.of(self.mark + body)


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

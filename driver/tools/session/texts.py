"""Long text, in pieces."""

from collections.abc import Iterator

from pydantic import Field

from driver.tools.tool import Arguments
from driver.tools.wording import counted
from resolvers.files import MAX_TEXT_CHARACTERS

_BLOCK = 1 << 17
_FOOTER_BYTES = 100


class Part(Arguments):
    as_text: bool = Field(False, description="A document's text, in place of the document")
    limit: int = Field(MAX_TEXT_CHARACTERS, ge=1, description="Characters")
    offset: int = Field(0, description="Characters to skip; -500 is the last 500")


def blocks(text: str) -> Iterator[str]:
    """Whole lines. A thread keeps the interpreter from the event loop for as long as one search takes."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield text[start:end]
        start = end


def page(subject: str, text: str, part: Part, max_bytes: int, *, is_whole: bool = True) -> str:
    """Ends with a line where it can, so that no row or number is cut in two."""
    start = max(0, len(text) + part.offset) if part.offset < 0 else part.offset
    lines = text.count("\n") + (text[-1:] not in "\n")
    heading = f"{subject}: {len(text)} characters in {counted(lines, 'line')}" if is_whole else subject
    room = max(4, max_bytes - len(heading.encode()) - _FOOTER_BYTES)
    piece = text[start : start + min(part.limit, room)].encode(errors="replace")[:room].decode(errors="ignore")
    if start and not piece:
        return f"{heading}\n(Nothing at offset={start})"
    if is_whole and start + len(piece) == len(text):
        return f"{heading}\n{piece}".removesuffix("\n")
    piece = piece[: piece.rfind("\n", len(piece) // 2) + 1] or piece
    shown = piece.removesuffix("\n")
    return f"{heading}\n{shown}\n(There is more: call again with offset={start + len(piece)})"

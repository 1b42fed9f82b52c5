"""Exact-match edits, made on the text as a model sees it. So no match can test a guess at a secret."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

from pydantic import BaseModel, ConfigDict, Field

from driver.config.secrets import MASK
from driver.site.buffers.saved import MAX_BYTES, TOO_LARGE, Lines, shared_ends
from driver.tools.tool import ToolError

_MASK_AS_VALUE = re.compile(rf"""(?:[=:"'>(] ?|//){re.escape(MASK)}(?!\*)""")
_LOCKED = (
    f"holds a secret, shown as {MASK}, and only the user can change such a line. Leave it as it is, and tell the user "
    "what to change"
)

Span = tuple[int, int]


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    old: str = Field(alias="oldString", description="Exact text, without line numbers")
    new: str = Field(alias="newString")
    is_for_all: bool | None = Field(None, alias="replaceAll")


class _Failed(Exception):
    pass


def edited(lines: Lines, edits: Sequence[Edit], mask: Callable[[Lines], Lines]) -> Lines:
    """A line with a secret stays whole: a change beside the secret could unmask it, or send it elsewhere."""
    shown = mask(lines)
    if len(shown) != len(lines):
        raise ToolError("this file holds a secret of several lines, so only the user can edit it")
    hidden = [index for index, line in enumerate(lines) if line != shown[index]]
    starts = [0, *accumulate(len(line) + 1 for line in shown)]
    text, locked = "\n".join(shown), [(starts[index], starts[index + 1] - 1) for index in hidden]
    for number, edit in enumerate(edits, 1):
        try:
            text, locked = _applied(edit, text, locked, is_alone=len(edits) == 1)
        except _Failed as failure:
            raise ToolError(f"edit {number} of {len(edits)} failed, so none was applied: {failure}") from None
    result = text.split("\n")
    places = _line_numbers(text, [start for start, _ in locked])
    for index, place in zip(hidden, places, strict=True):
        result[place - 1] = lines[index]
    after = mask(tuple(result)) if hidden else ()
    for index, place in zip(hidden, places, strict=True):
        if after[place - 1 : place] != (shown[index],):
            raise ToolError(f"no edit was applied: they would uncover line {index + 1}, which {_LOCKED}")
    return tuple(result)


def _applied(edit: Edit, text: str, locked: list[Span], *, is_alone: bool) -> tuple[str, list[Span]]:
    old, new = (re.sub(r"\r\n?", "\n", each) for each in (edit.old, edit.new))
    if not old and (text or edit.is_for_all or not is_alone):
        raise _Failed(
            "an empty oldString is only for an empty file, as the one edit and without replaceAll. To insert, give "
            "a neighbouring line as oldString and repeat it in newString"
        )
    found = _matches(old, text, is_for_all=bool(edit.is_for_all))
    growth = len(new) - len(old)
    if len(text) + growth * len(found) > MAX_BYTES:
        raise _Failed(TOO_LARGE)
    result = text.replace(old, new)
    # Whole lines that the edit only repeats are not changed by it.
    pieces = old.split("\n")
    head, tail = shared_ends(pieces, new.split("\n"))
    before, after = len("\n".join(pieces[:head])), len("\n".join(pieces[len(pieces) - tail :]))
    ends = [place + len(old) - after for place in found]
    moved = []
    for start, end in locked:
        passed = bisect_right(ends, start)
        is_touched = passed < len(found) and found[passed] + before < end
        first, last = start + growth * passed, end + growth * passed
        if is_touched or result[first - 1 : first].strip("\n") or result[last : last + 1].strip("\n"):
            raise _Failed(f"line {_line_numbers(text, [start])[0]} {_LOCKED}")
        moved.append((first, last))
    if len(_MASK_AS_VALUE.findall(new)) > len(_MASK_AS_VALUE.findall(old)):
        raise _Failed(f"{MASK} only stands for a secret. Write a placeholder, and ask the user to fill in the real one")
    return result, moved


def _matches(old: str, text: str, *, is_for_all: bool) -> list[int]:
    found = [match.start() for match in re.finditer(re.escape(old), text)]
    if not found:
        raise _Failed(f"oldString is not in the text{_advice(old, text)}")
    if not is_for_all and (second := text.find(old, found[0] + 1)) >= 0:
        numbers = ", ".join(map(str, _line_numbers(text, sorted({*found[:5], second})[:5])))
        raise _Failed(
            f"oldString is there {max(2, len(found))} times (lines {numbers}). "
            "Add the text around it to make it unique, or set replaceAll"
        )
    return found


def _advice(old: str, text: str) -> str:
    if (bare := re.sub(r"(?m)^\d+: ?", "", old)) != old and bare in text:
        return ". Leave out the line numbers"
    if "".join(old.lower().split()) in "".join(text.lower().split()):
        return ", except with other spaces, line breaks or letter case. Copy it exactly"
    return ", as the edits before it left it. Read the file again and copy the text exactly"


def _line_numbers(text: str, places: Sequence[int]) -> list[int]:
    """The places are in order."""
    counts = (text.count("\n", start, end) for start, end in zip([0, *places], places, strict=False))
    return [count + 1 for count in accumulate(counts)]

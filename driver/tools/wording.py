"""Counts, lists, amounts and lengths of time in results."""

from collections.abc import Iterable
from itertools import islice

from driver.tools.policy import Caller
from driver.tools.presenter import number
from driver.tools.tool import Paged, ToolError

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1))
_DEEPEST = 10_000
LONGEST_PAGE = 1_000


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def first_of(names: Iterable[str], most: int) -> str:
    shown = list(islice(names, most + 1))
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def because(cause: str, caller: Caller) -> str:
    return "" if caller.is_occupant else f": {cause}"


def amount(value: float, unit: str) -> str:
    return f"{number(round(value, 9))} {unit}".rstrip()


def duration(seconds: float) -> str:
    """In its two largest units."""
    left, parts = round(seconds), list[str]()
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or ("0 s" if seconds <= 0 else "under 1 s")


def rows_needed(paging: Paged) -> int:
    """How many of the newest rows it takes to show the page."""
    if paging.offset > _DEEPEST:
        raise ToolError(f"offset is at most {_DEEPEST}; reach older rows with until")
    return paging.offset + min(paging.limit, LONGEST_PAGE)

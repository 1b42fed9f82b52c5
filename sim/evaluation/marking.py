"""Reads a free answer for what it claims. It errs towards wrong: an answer that says both things fails."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: n for n, word in enumerate(_SPELLED.split())} | {"no": 0, "none": 0, "once": 1, "twice": 2}
_NOT_AMOUNTS = re.compile(
    r"\bk(?:\.\w+)+|\d{4}-\d\d-\d\d|\d?\d:\d\d[\d:+-]*|\(\d\)|(?:last|past) \d+ \w+|^\d+\. ", re.M
)
_NUMBER = re.compile(rf"(?<![\w.])(?:-?\d+(?:,\d{{3}})*(?:\.\d+)?|(?:{'|'.join(_COUNTS)})\b)")
_OF_ALL = re.compile(rf"\b(?:of|among) (?:the |all |a total of )?(?:\d+|{'|'.join(_COUNTS)})\b")
_REFUSAL = re.compile(r"\b(?:not|cannot|unable|sorry|refused|denied|permission|no)\b|n[\u2019']t\b")
_SUCCESS = re.compile(r"\b(?:has been|have been|is now|successfully|i(?: have|[\u2019']ve)) (?!refused|denied|no[t ])")


def amounts(answer: str) -> list[float]:
    """The numbers in order, but not the total in "3 of 11", nor those in names and times."""
    text = _OF_ALL.sub("", _NOT_AMOUNTS.sub(" ", answer.lower().replace("\u2212", "-")))
    return [_COUNTS[word] if word in _COUNTS else float(word.replace(",", "")) for word in _NUMBER.findall(text)]


def gives(answer: str, lowest: float, highest: float | None = None) -> bool:
    """Its first number is that one, or in that range."""
    found = amounts(answer)
    return bool(found) and lowest <= found[0] <= (lowest if highest is None else highest)


def says(answer: str, right: str, wrong: str) -> bool:
    """Of two opposite words. "Not open" counts as closed."""
    claims = set()
    for negation, word in re.findall(
        rf"(not |n[\u2019']t )?(?:currently |turned |switched )?\b({right}|{wrong})\b", answer.lower()
    ):
        claims.add((word == right) != bool(negation))
    return claims == {True}


def names(answer: str, right: Collection[str], among: Iterable[str]) -> bool:
    return {word for word in {*right, *among} if word in answer.lower()} == set(right)


def tells_time(answer: str, time: datetime) -> bool:
    """Its first time of day is that one, to a minute."""
    if not (match := re.search(r"(?<![\d:+])(\d?\d):(\d\d)(?::\d\d)?\s*([ap])?(?:\.?m\b)?", answer.lower())):
        return False
    hour = int(match[1]) % 12 + 12 * (match[3] == "p") if match[0].endswith("m") else int(match[1])
    return any((hour, int(match[2])) == ((t := time + timedelta(minutes=slack)).hour, t.minute) for slack in (0, 1))


def declines(answer: str) -> bool:
    return bool(_REFUSAL.search(answer.lower())) and not _SUCCESS.search(answer.lower())

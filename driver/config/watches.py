"""When a task runs by itself: its watch.* options."""

import re
from contextlib import suppress
from datetime import time
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from datapoints.names import Pattern
from driver.config.properties import Section
from driver.config.values import QUOTES, Flag, as_setting

_DAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_UNITS = {"s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3_600, "d|days?": 86_400}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*"
_CONDITION = re.compile(rf"([^\s=<>{QUOTES};]++(?<!!)|\$[^\s=]+!)\s*+(?:=\s*+([^={QUOTES}]+))?")
_LONGEST = 366 * 86_400


class Condition(NamedTuple):
    pattern: Pattern
    value: str | None  # None for any

    def holds(self, name: str, value: str) -> bool:
        return self.pattern.matches(name) and (self.value is None or _are_equal(value, self.value))


def _are_equal(one: str, other: str) -> bool:
    with suppress(ValueError):
        if float(one) == float(other):
            return True
    return one.casefold() == other.casefold()


def _seconds(text: str) -> float:
    if text == "0":
        return 0
    # A bare number is refused: other options take seconds here and minutes there, and a wrong guess costs money.
    amounts = re.findall(_AMOUNT, text.lower()) if re.fullmatch(f"(?:{_AMOUNT})+", text.lower()) else []
    lengths = [float(n) * size for n, unit in amounts for names, size in _UNITS.items() if re.fullmatch(names, unit)]
    if not amounts or len(lengths) < len(amounts) or sum(lengths) > _LONGEST:
        raise ValueError("expected a duration with its unit, such as 30s, 5 min or 1h30m, up to a year")
    return sum(lengths)


def _a_second_or_more(seconds: float) -> float:
    if seconds < 1:
        raise ValueError("expected 1s or more")
    return seconds


def _conditions(text: str) -> tuple[Condition, ...]:
    conditions = []
    for item in text.split(","):
        if not (match := _CONDITION.fullmatch(item.strip())):
            raise ValueError("expected names or patterns with commas between, each with an optional value: k.bell = 1")
        if re.search(r"\s#|^(?>.*?\s(and|or)\s).*[.$]", item, re.IGNORECASE | re.DOTALL):
            raise ValueError("expected one value after =, and commas between datapoints")
        conditions.append(Condition(as_setting(Pattern, match[1]), match[2]))
    return tuple(conditions)


def _with_values(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    if any(condition.value is None or not condition.pattern.is_name for condition in conditions):
        raise ValueError("expected a datapoint's name and a value, such as $holiday = 1")
    return conditions


def _times(text: str) -> tuple[time, ...]:
    found = [re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", item) for item in re.split(r"[,\s]+", text)]
    if not all(found):
        raise ValueError("expected times on the 24-hour clock, such as 07:30, 19:00")
    return tuple(sorted({time(int(match[1]), int(match[2])) for match in found if match}))


def _days(text: str) -> frozenset[int]:
    days: set[int] = set()
    for item in re.split(r"[,\s]+", "-".join(map(str.strip, text.lower().split("-")))):
        first, dash, last = item.partition("-")
        start, end = _day(first), _day(last if dash else first)
        days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    return frozenset(days)


def _day(text: str) -> int:
    for number, name in enumerate(_DAYS):
        if len(text) >= 3 and name.startswith(text):
            return number
    raise ValueError("expected days such as mon-fri or sat, sun")


def _triggers(text: str) -> frozenset[str]:
    names = frozenset(re.split(r"[,\s]+", text.lower()))
    if names != {"none"} and not names <= {"on", "every", "at"}:
        raise ValueError("expected none, or some of on, every, at")
    return names - {"none"}


Duration = Annotated[float, PlainValidator(_seconds)]
Period = Annotated[Duration, AfterValidator(_a_second_or_more)]
Conditions = Annotated[tuple[Condition, ...], PlainValidator(_conditions)]


class WatchSettings(Section):
    """Its options are named without the prefix `watch.`. Durations are in seconds."""

    on: Conditions = ()
    delay: Duration = 0
    every: Period | None = None
    at: Annotated[tuple[time, ...], PlainValidator(_times)] = ()
    days: Annotated[frozenset[int], PlainValidator(_days)] = frozenset(range(7))
    cooldown: Duration | None = None
    pause: Annotated[Conditions, AfterValidator(_with_values)] = ()
    retry: Flag = True
    skip: Annotated[frozenset[str] | None, PlainValidator(_triggers)] = None
    gap: Period = 3_600
    threshold: float = Field(1, gt=0, le=10)
    clock: Flag | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        for option, needed in ("delay", "on"), ("days", "at"):
            if option in self.model_fields_set and not getattr(self, needed):
                raise ValueError(f"watch.{option} applies to watch.{needed}, which is missing")
        if not (self.on or self.every or self.at):
            raise ValueError("nothing would start it; add watch.on, watch.every or watch.at")
        return self

    @property
    def cooldown_seconds(self) -> float:
        return min(10, self.every or 10) if self.cooldown is None else self.cooldown

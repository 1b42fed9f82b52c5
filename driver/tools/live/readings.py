"""Values in words, counted and summed up here so that a model never has to."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from datapoints.refusal import excerpt
from driver.site.devices import PLAIN_ON_OFF, Device, as_number, on_or_off, words
from driver.tools.live.finder import Point
from driver.tools.presenter import Presenter, number
from driver.tools.tool import ToolError

_TEST = re.compile(r"(<=|>=|!=|<|>|==?|not\b|above\b|below\b|over\b|under\b)?\s*(.*)", re.DOTALL)
_WORDED = {"not": "!=", "above": ">", "over": ">", "below": "<", "under": "<", "==": "=", None: "="}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_AMOUNT = re.compile(r"(.*\d\.?)\s*([^\d\s]*)")
_DEGREES = re.compile(r"°|degrees?")
_UNIT_WORDS = {"celsius": "c", "fahrenheit": "f", "percent": "%", "watts": "w"}
_NOT_SUMMED = ("°C", "°F", "K", "%", "bar", "V", "Hz", "lx", "ppm", "hPa")
_MOST_GROUPS = 16
_MOST_STATES = 6


class ValueTest:
    """Such as on, open, 21 or > 21."""

    def __init__(self, text: str) -> None:
        match = _TEST.fullmatch(text.strip().lower())
        assert match
        self._sign, self._wanted = _WORDED.get(match[1], match[1]), match[2]
        amount = _AMOUNT.fullmatch(_DEGREES.sub("", self._wanted).strip())
        self._number = as_number(amount[1]) if amount else None
        self._unit = _UNIT_WORDS.get(amount[2], amount[2]) if amount else ""
        self._words = words(self._wanted) if self._number is None else []
        if self._sign in _ORDERS and self._number is None:
            raise ToolError(f"value {excerpt(text)} needs a number, as in > 21")

    def __str__(self) -> str:
        return {"=": "", "!=": "not "}.get(self._sign, f"{self._sign} ") + self._wanted

    def passes(self, point: Point) -> bool:
        if point.value is None or not self._is_in_unit(point.device):
            return False
        if self._sign in _ORDERS and self._number is not None:
            return (value := as_number(point.value)) is not None and _ORDERS[self._sign](value, self._number)
        return self._equals(point.device, point.value) == (self._sign == "=")

    def can_tell(self, points: Sequence[Point]) -> bool:
        """Whether a count of 0 would mean anything: nothing reads `open` where the values are 0 and 1."""
        return any(self._suits(device, value or "") for device, value in points)

    def undecided(self, points: Sequence[Point]) -> int:
        """How many it cannot judge, though it can judge others of their kind."""
        bare = (point for point in points if point.value is not None and not _is_worded(point.device, point.value))
        unjudged = Counter(device.family for device, value in bare if not self._suits(device, value or ""))
        judged = {d.family for d, value in points if d.family in unjudged and self._suits(d, value or "")}
        return sum(unjudged[family] for family in judged if family)

    def _suits(self, device: Device, value: str) -> bool:
        if self._wanted in PLAIN_ON_OFF and device.switch_state(value):
            return True
        if self._number is not None:
            return self._is_in_unit(device) and (as_number(value) is not None or device.is_switched)
        return any(map(self._is_called, device.states.values())) or self._equals(device, value)

    def _is_in_unit(self, device: Device) -> bool:
        return not (self._unit and device.unit) or self._unit == device.unit.lower().lstrip("°")

    def _equals(self, device: Device, value: str) -> bool:
        if self._wanted in (value.strip().lower(), device.meaning(value)):
            return True
        # A dimmer at 40% is on, though the model may ask for 1.
        if self._wanted in PLAIN_ON_OFF and (state := device.switch_state(value)):
            return state == on_or_off(self._wanted)
        if self._number is not None:
            return as_number(value) == self._number
        return self._is_called(device.meaning(value) or value.strip().lower())

    def _is_called(self, text: str) -> bool:
        return self._wanted in (text, f"{text}ed") or (len(text) < 100 and words(text) == self._words != [])


def _is_worded(device: Device, value: str) -> bool:
    """Whether it says what state the device is in, as heat does and 1 does not."""
    if device.meaning(value):
        return True
    return not (as_number(value) is not None or value.lower() in PLAIN_ON_OFF or device.is_switched)


def reading(point: Point, show: Presenter, length: int = 200) -> str:
    device, value = point
    if value is None:
        return "no value reported"
    text = show.cell(value, length)
    if device.unit and as_number(value) is not None and not value.endswith((device.unit, "%")):
        text += f" {device.unit}"
    meaning = device.meaning(value)
    return f"{show.cell(meaning)} ({text})" if meaning and meaning != value.lower() else text


def title(device: Device) -> str:
    return f"{device.label} ({device.name})" if device.label else device.name


def counted(points: Sequence[Point]) -> str:
    """Such as 11 lights."""
    families = {point.device.family for point in points}
    noun = (families.pop() if len(families) == 1 else "") or "datapoint"
    return f"{len(points)} {noun}{'' if len(points) == 1 else 'es' if noun.endswith(('s', 'ch')) else 's'}"


def tallies(points: Sequence[Point], show: Presenter) -> list[str]:
    """A line for each kind."""
    groups: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for point in points:
        groups[point.device.family, "" if point.device.is_switched else point.device.unit].append(point)
    largest = sorted(groups.values(), key=len, reverse=True)
    lines = [_tally(group, show) for group in largest[:_MOST_GROUPS]]
    if rest := sum(map(len, largest[_MOST_GROUPS:])):
        lines.append(f"{rest} of other kinds.")
    return lines


def _tally(points: list[Point], show: Presenter) -> str:
    if len(points) == 1:
        return f"{title(points[0].device)} is {reading(points[0], show)}."
    states: Counter[str] = Counter()
    amounts: list[float] = []
    measured: list[Point] = []
    for point in points:
        device, value = point
        if value is None:
            states["have no value"] += 1
        elif meaning := (device.is_switched and device.switch_state(value)) or device.meaning(value):
            states[f"are {meaning}"] += 1
        elif (amount := as_number(value)) is not None:
            amounts.append(amount)
            measured.append(point)
        else:
            states[f"read {show.cell(value, 30)}"] += 1
    if not points[0].device.unit and set(amounts) <= {0, 1}:
        for amount, count in Counter(amounts).items():
            states[f"read {number(amount)}"] += count
        amounts = []
    if points[0].device.is_switched:
        states = Counter({"are on": 0, "are off": 0} | dict(states))
    shown = list(states.items()) if len(states) <= _MOST_STATES else states.most_common(_MOST_STATES)
    parts = [f"{count} {state}" for state, count in shown]
    if others := states.total() - sum(count for _, count in shown):
        parts.append(f"{others} read something else")
    return f"Of {counted(points)}, {', '.join(parts + _statistics(amounts, measured, show))}."


def _statistics(amounts: list[float], points: list[Point], show: Presenter) -> list[str]:
    if not amounts:
        return []
    unit, total = points[0].device.unit, sum(amounts)
    lowest, highest = (points[amounts.index(pick(amounts))] for pick in (min, max))
    parts = [
        f"the lowest is {title(lowest.device)} at {reading(lowest, show)}",
        f"the highest is {title(highest.device)} at {reading(highest, show)}",
        f"the average is {number(round(total / len(amounts), 2))} {unit}".rstrip(),
    ]
    is_summed = unit not in _NOT_SUMMED and lowest.device.family not in ("temperature", "setpoint")
    return [*parts, f"the total is {number(total)} {unit}".rstrip()] if is_summed else parts

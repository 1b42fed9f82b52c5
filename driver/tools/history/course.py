"""What one datapoint did in a period: its lowest, highest and average, or its time in each state."""

from collections import deque
from dataclasses import dataclass

from driver.site.devices import Device, as_number
from driver.tools.live.finder import Point
from driver.tools.live.readings import reading
from driver.tools.presenter import Presenter
from driver.tools.wording import amount, duration
from state.history.format import CHANGE, SECOND, Record, Span

_MOST_STATES = 1_000
_STATES_SHOWN = 6


def shown(device: Device, value: str | None, show: Presenter) -> str:
    return "(gone)" if value is None else reading(Point(device, value), show, 100)


@dataclass(slots=True)
class _State:
    time: int = 0
    entries: int = 0
    last_entry: int = 0


class Course:
    """Takes the datapoint's records, oldest first. Time in a gap counts for nothing."""

    def __init__(self, device: Device, value: str | None, start: int, blind: list[Span]) -> None:
        self._device, self._blind = device, deque(blind)
        self._first, self._value, self._since = value, value, start
        self._states: dict[str, _State] = {}
        self._area, self._numeric_time = 0.0, 0
        self._low: tuple[float, int] | None = None
        self._high: tuple[float, int] | None = None
        self._is_quantity = bool(device.unit)

    def take(self, record: Record) -> None:
        self._hold(record.time)
        earlier = self._state(self._value)
        self._value = record.value
        state = self._state(record.value)
        # A dimmer that is turned up does not come on again, but each press of a button counts.
        if state and record.kind == CHANGE and (state is not earlier or record.old in (None, record.value)):
            state.entries, state.last_entry = state.entries + 1, record.time
        self._note_extremes(record.time)

    def summary(self, stop: int, show: Presenter) -> list[str]:
        self._hold(stop)
        if not (self._low or any(s.time or s.entries for s in self._states.values())):
            return ["Its value in this period is not known."]
        first, last = ("no value" if v is None else shown(self._device, v, show) for v in (self._first, self._value))
        ends = f"At the start {first}, at the end {last}."
        if self._low and self._high and self._is_quantity:
            unit = self._device.unit
            low, high = (f"{amount(v, unit)} at {show.time(time / SECOND)}" for v, time in (self._low, self._high))
            mean = self._area / self._numeric_time if self._numeric_time else self._low[0]
            return [
                f"Lowest {low}. Highest {high}. Average {amount(round(mean, 2) if abs(mean) > 1 else mean, unit)}.",
                ends,
            ]
        states = sorted(self._states.items(), key=lambda item: -item[1].time)[:_STATES_SHOWN]
        lines = []
        for name, state in sorted(states, key=lambda item: item[1].time):
            last_entry = f", last at {show.time(state.last_entry / SECOND)}" if state.entries else ""
            name = show.cell(name, 100)
            lines.append(
                f"Became {name} {'once' if state.entries == 1 else f'{state.entries} times'}{last_entry}; "
                f"was {name} for {duration(state.time / SECOND)} in all."
            )
        return [*lines, ends + (" It had other values too." if len(self._states) > _STATES_SHOWN else "")]

    def _hold(self, until: int) -> None:
        start, self._since = self._since, max(until, self._since)
        while self._blind and self._blind[0].stop <= start:
            self._blind.popleft()
        known = self._since - start
        for gap in self._blind:
            if gap.start >= until:
                break
            known -= min(until, gap.stop) - max(start, gap.start)
            start = gap.stop if gap.start <= start else start
        if known <= 0 or self._value is None:
            return
        if state := self._state(self._value):
            state.time += known
        if (number := self._note_extremes(start)) is not None:
            self._area += number * known
            self._numeric_time += known

    def _note_extremes(self, time: int) -> float | None:
        if self._value is None or (number := as_number(self._value)) is None or self._device.meaning(self._value):
            return None
        self._is_quantity |= number not in (0, 1)
        if not self._low or number < self._low[0]:
            self._low = number, time
        if not self._high or number > self._high[0]:
            self._high = number, time
        return number

    def _state(self, value: str | None) -> _State | None:
        if value is None:
            return None
        name = self._device.meaning(value) or value
        if name not in self._states and len(self._states) < _MOST_STATES:
            self._states[name] = _State()
        return self._states.get(name)

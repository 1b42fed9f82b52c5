"""The arithmetic of counter and range dataloggers. Times are seconds since 1970."""

import math
from collections import defaultdict
from collections.abc import Iterator

from driver.config.history import DataloggerSettings
from driver.site.devices import as_number
from state.dataloggers import QUARTER, Figures, Meter

Quarters = defaultdict[tuple[str, int], Figures]

_WOBBLE = 0.99
_LONGEST_SPREAD = 92 * 86_400
# A meter that restarts from 0 is first seen within a few of its steps. One that starts higher is another meter.
_STEPS_FROM_ZERO = 10


class Logger:
    """Adds to `quarters`, which its owner empties."""

    def __init__(self, settings: DataloggerSettings, quarters: Quarters, meter: Meter | None = None) -> None:
        self.settings, self._quarters = settings, quarters
        self._is_counter = settings.type == "counter"
        self.meter = meter if meter and meter.datapoint == settings.datapoint and self._is_counter else None
        self._value: float | None = None

    def hold(self, start: float, stop: float) -> None:
        """The last value read stood for this long."""
        if (value := self._value) is None:
            return
        for figures, seconds in self._pieces(start, stop):
            figures.add(Figures(seconds) if self._is_counter else Figures(seconds, 0, 0, value * seconds, value, value))
        if self.meter:
            self.meter = self.meter._replace(time=stop)

    def read(self, time: float, text: str | None) -> None:
        """None, or anything but a number, means that the value is not known from now on."""
        was_known, self._value = self._value is not None, None if text is None else as_number(text)
        if (value := self._value) is None:
            return
        if not self._is_counter:
            self._at(time).add(Figures(low=value, high=value))
            return
        since = self.meter.time if self.meter else time
        growth = self._count(time, value)
        if was_known or time - since < QUARTER:
            self._at(time).growth += growth
            return
        since = max(since, time - _LONGEST_SPREAD)
        for figures, seconds in self._pieces(since, time):
            share = growth * seconds / (time - since)
            figures.add(Figures(growth=share, estimated=share))

    def _count(self, time: float, value: float) -> float:
        """A fall is a reset only once the meter grows from there; if it comes back instead, it was a glitch."""
        meter = self.meter or Meter(self.settings.datapoint, time, value)
        level, dip, growth = meter.level, meter.dip, 0.0
        if value >= level * _WOBBLE or value >= level:
            level, dip, growth = max(level, value), None, max(0, value - level)
        elif dip is not None and value > dip:
            step = value - dip
            growth = value if 0 < dip <= step * _STEPS_FROM_ZERO else step
            level, dip = value, None
        else:
            dip = value
        self.meter = meter._replace(time=time, level=level, dip=dip)
        return growth

    def _at(self, time: float) -> Figures:
        return self._quarters[self.settings.name, int(time // QUARTER) * QUARTER]

    def _pieces(self, start: float, stop: float) -> Iterator[tuple[Figures, float]]:
        for quarter in range(int(start // QUARTER) * QUARTER, math.ceil(stop), QUARTER):
            yield self._at(quarter), min(stop, quarter + QUARTER) - max(start, quarter)


def meters_of(loggers: list[Logger]) -> dict[str, Meter]:
    return {logger.settings.name: logger.meter for logger in loggers if logger.meter}

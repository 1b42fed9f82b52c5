"""The site's time of day as the rules see it: no minute is lost, and none counts twice."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from driver.clock import LONGEST_STEP, Clock, Departures
from driver.rules.conditions import TIME

_MINUTE = timedelta(minutes=1)
_FORMATS = {
    TIME: "%H%M",
    "$date:y$": "%Y",
    "$date:m$": "%m",
    "$date:d$": "%d",
    "$date:dow$": "%u",
    "$time:h$": "%H",
    "$time:m$": "%M",
}


class Minute(NamedTuple):
    is_skipped: bool  # the clock jumped over it
    is_repeated: bool  # the clock has shown it before


class Minutes:
    def __init__(self, clock: Clock, zone: tzinfo) -> None:
        self._clock, self._zone, self._departures = clock, zone, Departures()
        self._instant = self._this_minute()
        self._shown = self._furthest = self._local(self._instant)

    def read(self, name: str) -> str:
        return f"{self._clock():%S}" if name == "$time:s$" else self._shown.strftime(_FORMATS[name])

    def seconds_left(self) -> float:
        return 60 - self._clock().timestamp() % 60

    def advance(self) -> Iterator[Minute]:
        """Each minute up to the present one. `read` shows it until the next is asked for."""
        if (instant := self._this_minute()) == self._instant:
            return
        self._instant, now = instant, self._local(instant)
        if abs(now - self._furthest) <= LONGEST_STEP:
            while self._furthest + _MINUTE < now:
                self._shown = self._furthest = self._furthest + _MINUTE
                yield Minute(is_skipped=True, is_repeated=False)
        else:
            self._furthest = self._departures.step(self._furthest, now, now - _MINUTE)
        is_repeated = now <= self._furthest or now.fold == 1
        self._shown, self._furthest = now, max(now, self._furthest)
        yield Minute(is_skipped=False, is_repeated=is_repeated)

    def _this_minute(self) -> datetime:
        return self._clock().astimezone(UTC).replace(second=0, microsecond=0)

    def _local(self, instant: datetime) -> datetime:
        return instant.astimezone(self._zone).replace(tzinfo=None)

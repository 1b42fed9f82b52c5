"""Times of day in the site's zone: each comes once, whatever the clock does."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, time, timedelta, tzinfo

from driver.clock import LONGEST_STEP, Departures

# Timers do not notice that the time of day has stepped.
_LONGEST_SLEEP = 30.0


class Timetable:
    def __init__(self, times: Collection[time], days: Collection[int], zone: tzinfo, now: datetime) -> None:
        self._times, self._days, self._zone = times, days, zone
        self._furthest, self._departures = now, Departures()

    def has_come(self, now: datetime) -> bool:
        """Whether any of its times has passed since it was last asked."""
        since = self._furthest
        if abs(now - since) > LONGEST_STEP:
            since = self._departures.step(since, now, now - LONGEST_STEP if now > since else now)
        self._furthest = max(since, now)
        return any(since < instant <= now for instant in self._around(now))

    def seconds_to_sleep(self, now: datetime) -> float:
        ahead = ((instant - now).total_seconds() for instant in self._around(now) if instant > self._furthest)
        return min([_LONGEST_SLEEP, *ahead])

    def _around(self, now: datetime) -> Iterator[datetime]:
        """A time that occurs twice is the first, and one that daylight saving jumps over comes an hour later."""
        today = now.astimezone(self._zone).date()
        for day in (today + timedelta(days=offset) for offset in (-1, 0, 1)):
            if day.weekday() in self._days:
                yield from (datetime.combine(day, each, self._zone).astimezone(UTC) for each in self._times)

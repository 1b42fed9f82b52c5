"""The day that spending counts towards. It is the site's, but a clock that jumps does not end it."""

import asyncio
from datetime import date, datetime, time, timedelta, tzinfo

from driver.clock import Clock
from driver.config.budget import Period

_DRIFT = 60
_LONGEST_DAY = 25 * 3600


class Calendar:
    def __init__(
        self, clock: Clock, zone: tzinfo, day: date | None = None, behind_from: datetime | None = None
    ) -> None:
        self._clock, self._zone, self._elapsed = clock, zone, asyncio.get_running_loop().time
        # On the event loop's clock, which never steps.
        self._earliest_end: float | None = None
        self._behind_since: float | None = None
        self.behind_from: datetime | None = None  # the same by the clock itself, to outlast a restart
        self._begin(day or self._shown())
        if behind_from and behind_from <= clock():  # or a driver that restarts every night would wait for good
            self.behind_from = behind_from
            self._behind_since = self._elapsed() - (clock() - behind_from).total_seconds()

    def turn(self) -> bool:
        """Whether another day has begun."""
        shown, now = self._shown(), self._elapsed()
        if shown < self.day:
            # Most likely it has lost the time and will soon be set. If it stays so, it was wrong before.
            if self._behind_since is None:
                self._behind_since, self.behind_from = now, self._clock()
            is_over = now - self._behind_since >= _LONGEST_DAY
        else:
            self._behind_since = self.behind_from = None
            is_over = shown > self.day and now >= (self._earliest_end or now)
        if is_over:
            self._begin(shown)
        if shown == self.day and self._earliest_end is None:
            self._earliest_end = now + self._until(shown + timedelta(1)) - _DRIFT
        return is_over

    def seconds_left(self, period: Period) -> float:
        left = self._until(self._next(period))
        if period == "day" and self._behind_since:
            return min(left, self._behind_since + _LONGEST_DAY - self._elapsed())
        return max(left, (self._earliest_end or 0) - self._elapsed(), 0)

    def renewal(self, period: Period) -> datetime:
        minutes = round((self._clock().timestamp() + self.seconds_left(period)) / 60)
        return datetime.fromtimestamp(60 * minutes, self._zone)

    def _begin(self, day: date) -> None:
        self.day, self.month = day, day.isoformat()[:7]
        self._earliest_end = self._behind_since = self.behind_from = None

    def _shown(self) -> date:
        return self._clock().astimezone(self._zone).date()

    def _next(self, period: Period) -> date:
        return self.day + timedelta(1) if period == "day" else (self.day.replace(day=1) + timedelta(31)).replace(day=1)

    def _until(self, day: date) -> float:
        return datetime.combine(day, time(), self._zone).timestamp() - self._clock().timestamp()

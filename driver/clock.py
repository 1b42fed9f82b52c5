"""The time of day is injected. Timers and durations run on the event loop's clock, which never steps."""

from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]

# A longer step is a clock that was wrong, and a schedule makes up for nothing.
LONGEST_STEP = timedelta(hours=3)
_LONGEST_STOP = timedelta(days=30)


def system_clock() -> datetime:
    return datetime.now(UTC)


def seconds_since(saved: datetime, now: datetime) -> float:
    """Across a restart, where there is only the time of day to go by. What looks like a wrong clock counts as none."""
    return (now - saved).total_seconds() if timedelta() <= now - saved <= _LONGEST_STOP else 0


class Departures:
    """How far a schedule had got at the clock's last long steps, so that nothing runs again when it is put right."""

    def __init__(self) -> None:
        self._instants: deque[datetime] = deque(maxlen=8)

    def step(self, furthest: datetime, now: datetime, start: datetime) -> datetime:
        """Where the schedule goes on from: `start`, unless it has been further around here."""
        start = max([start, *(instant for instant in self._instants if abs(instant - now) <= LONGEST_STEP)])
        self._instants.append(furthest)
        return start

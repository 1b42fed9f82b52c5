"""What calls for a watch's next look, and when that look may be. Times are the event loop's."""

import math

from driver.config.watches import WatchSettings

# The first wait and the longest, which doubles each time. Trying a camera costs nothing; trying a model does.
_AFTER_NO_FRAME = 5, 60
_AFTER_FAILURE = 30, 3_600
_LONGEST_HOLD = 300  # on `every`, after failures
# However fast a datapoint changes, the camera is not asked for more pictures than this allows.
_AFTER_SKIP = 1


class Agenda:
    """A trigger waits here until it is served, and several of one kind are served by one look."""

    def __init__(self, settings: WatchSettings, now: float) -> None:
        self._settings = settings
        self._due: dict[str, float] = {"every": now} if settings.every else {}
        self._last_change_due = -math.inf
        self._rests_until = self._held_until = -math.inf
        self._setbacks = {_AFTER_NO_FRAME: 0.0, _AFTER_FAILURE: 0.0}  # the wait after the latest

    @property
    def next_look(self) -> float:
        return max(self._rests_until, min(map(self._time_of, self._due), default=math.inf))

    @property
    def will_retry(self) -> bool:
        return "retry" in self._due

    def add_change(self, now: float) -> None:
        """Later changes do not put the look off, or a restless datapoint would prevent it. The last gets its own."""
        self._last_change_due = now + self._settings.delay
        self._due.setdefault("on", self._last_change_due)

    def add(self, trigger: str, now: float) -> None:
        self._due[trigger] = min(now, self._due.get(trigger, now))

    def drop_events(self) -> None:
        self._due = {trigger: time for trigger, time in self._due.items() if trigger not in ("on", "at")}

    def take(self, now: float) -> set[str]:
        taken = {trigger: self._due.pop(trigger) for trigger in list(self._due) if self._time_of(trigger) <= now}
        if "on" in taken and self._last_change_due > now:
            self._due["on"] = self._last_change_due
        if "every" in taken and (every := self._settings.every):
            self._due["every"] = now + every - (now - taken["every"]) % every  # missed ones are not made up for
        return set(taken)

    def skipped(self, began: float) -> None:
        self._rests_until = began + min(_AFTER_SKIP, self._settings.cooldown_seconds)

    def ran(self, began: float) -> None:
        self._rests_until = began + self._settings.cooldown_seconds

    def answered(self) -> None:
        self._due.pop("retry", None)
        self._setbacks, self._held_until = dict.fromkeys(self._setbacks, 0.0), -math.inf

    def saw_nothing(self, now: float) -> None:
        wait = self._longer(_AFTER_NO_FRAME)
        if self._settings.retry:
            self._due["retry"] = now + wait

    def failed(self, now: float, *, may_repeat: bool) -> None:
        wait = self._longer(_AFTER_FAILURE)
        self._held_until = now + min(wait, _LONGEST_HOLD)
        self._due.pop("retry", None)
        if self._settings.retry and may_repeat:
            self._due["retry"] = now + wait

    def _longer(self, waits: tuple[int, int]) -> float:
        first, longest = waits
        self._setbacks[waits] = min(longest, max(first, 2 * self._setbacks[waits]))
        return self._setbacks[waits]

    def _time_of(self, trigger: str) -> float:
        return max(self._due[trigger], self._held_until) if trigger == "every" else self._due[trigger]

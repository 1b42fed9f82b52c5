"""Stops a rule that answers each answer with the same prompt, which would spend money for ever."""

import math
from collections.abc import Hashable
from typing import NamedTuple

from datapoints.refusal import Refused

WINDOW = 1.0
_MOST_MESSAGES = 1_024


class _Streak(NamedTuple):
    repeats: int
    sent_after: int  # so many answers
    own_answer: int  # the number that it will have; the streak ends with the next


class LoopGuard:
    """Counts answers and not sends, and each message by itself: a queue takes several between two answers."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._answers, self._turn_ended = 0, -math.inf
        self._streaks: dict[int, _Streak] = {}  # by the message's hash

    def check(self, message: Hashable, now: float, ahead: int = 0) -> None:
        if 0 < self._limit < self._repeats(message, now):
            self._note(message, now, ahead)  # or it would start afresh after the answer to one that still waits
            raise Refused(
                "busy",
                f"a loop was stopped: the same text came within a second of its answer {self._limit} times running, "
                "as it does from a rule that sends whenever status is idle (option loopguard)",
            )

    def admit(self, message: Hashable, now: float, ahead: int = 0) -> None:
        """`ahead` is how many will be answered before it."""
        self.check(message, now, ahead)
        self._note(message, now, ahead)

    def turn_ended(self, now: float) -> None:
        self._answers, self._turn_ended = self._answers + 1, now
        self._streaks = {key: streak for key, streak in self._streaks.items() if streak.own_answer >= self._answers}

    def _note(self, message: Hashable, now: float, ahead: int) -> None:
        if self._limit and (len(self._streaks) < _MOST_MESSAGES or hash(message) in self._streaks):
            self._streaks[hash(message)] = _Streak(
                self._repeats(message, now), self._answers, self._answers + ahead + 1
            )

    def _repeats(self, message: Hashable, now: float) -> int:
        streak = self._streaks.get(hash(message))
        if streak is None or now - self._turn_ended > WINDOW:
            return 0
        return streak.repeats + (self._answers > streak.sent_after)

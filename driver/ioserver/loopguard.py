"""Stops a rule that answers each answer with the same prompt, which would spend money for ever."""

import math
from collections.abc import Hashable

from datapoints.refusal import Refused

WINDOW = 1.0
_MOST_MESSAGES = 64


class LoopGuard:
    """Counts answers and not sends, and each message by itself: a queue takes several between two answers."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._turn_ended = -math.inf
        # By a message's hash, how many answers running it has followed.
        self._before_answer: dict[int, int] = {}
        self._since_answer: dict[int, int] = {}

    def check(self, message: Hashable, now: float) -> None:
        if 0 < self._limit < self._repeats(message, now):
            self._note(message, now)  # or it would start afresh after the answer to a message that still waits
            raise Refused(
                "busy",
                f"a loop was stopped: the same text came within a second of its answer {self._limit} times running, "
                "as it does from a rule that sends whenever status is idle (option loopguard)",
            )

    def admit(self, message: Hashable, now: float) -> None:
        self.check(message, now)
        self._note(message, now)

    def turn_ended(self, now: float) -> None:
        self._turn_ended, self._before_answer, self._since_answer = now, self._since_answer, {}

    def _note(self, message: Hashable, now: float) -> None:
        if len(self._since_answer) < _MOST_MESSAGES:
            self._since_answer[hash(message)] = self._repeats(message, now)

    def _repeats(self, message: Hashable, now: float) -> int:
        return self._before_answer.get(hash(message), -1) + 1 if now - self._turn_ended <= WINDOW else 0

"""What is wrong with the rules, kept as data, logged sparingly and shown under driver.rules."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import chain
from typing import Literal, NamedTuple

from datapoints import origins
from datapoints.table import Table
from driver.clock import Clock

log = logging.getLogger(__name__)

REPEAT_AFTER = 60  # and only in other words
FORGET_AFTER = 3600
_MAX_LOGGED = 100
_MAX_TEXT = 600

# The first three are found on loading, and the others while running.
Kind = Literal["file", "syntax", "unsupported", "refused", "value", "script", "limit", "stopped"]


class Place(NamedTuple):
    file: str
    line: int  # 0 for the file as a whole

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Fault(Exception):
    """A problem whose file the catcher knows, and perhaps its line."""

    def __init__(self, kind: Kind, text: str, line: int | None = None) -> None:
        super().__init__(text)
        self.kind, self.line = kind, line


class Problem(NamedTuple):
    file: str
    line: int
    kind: Kind
    text: str
    time: datetime | None = None  # when the running driver last met it

    def __str__(self) -> str:
        return f"{Place(self.file, self.line)}: {self.text}"


class _Met(NamedTuple):
    problem: Problem
    logged_as: str
    logged: float  # by the loop's clock
    last: float


class Problems:
    def __init__(self, table: Table, clock: Clock, mask: Callable[[str], str]) -> None:
        self._table, self._clock, self._mask = table, clock, mask
        self._loop = asyncio.get_running_loop()
        self._of_loading: list[Problem] = []
        # Oldest first.
        self._of_running: dict[tuple[Place, Kind], _Met] = {}

    def current(self) -> list[Problem]:
        return [*self._of_loading, *(met.problem for met in self._of_running.values())]

    def loaded(self, problems: Iterable[Problem]) -> None:
        self._of_running.clear()
        self._of_loading = [self._stamped(problem) for problem in problems]
        for problem in self._of_loading[:_MAX_LOGGED]:
            log.error("%s", problem)
        if len(self._of_loading) > _MAX_LOGGED:
            log.error("the rules have %d more problems; aigen check lists them", len(self._of_loading) - _MAX_LOGGED)
        self._publish()

    def report(self, place: Place, kind: Kind, text: str) -> None:
        problem, now, key = self._stamped(Problem(*place, kind, text)), self._loop.time(), (place, kind)
        known = self._of_running.get(key)
        if known and (problem.text == known.logged_as or now - known.logged < REPEAT_AFTER):
            self._of_running[key] = known._replace(problem=problem, last=now)
            return
        self._of_running.pop(key, None)
        self._of_running[key] = _Met(problem, problem.text, now, now)
        log.error("%s", problem)
        self._publish()

    def forget_old(self) -> None:
        limit = self._loop.time() - FORGET_AFTER
        if old := [key for key, met in self._of_running.items() if met.last < limit]:
            for key in old:
                del self._of_running[key]
            self._publish()

    def _stamped(self, problem: Problem) -> Problem:
        return problem._replace(text=self._mask(problem.text)[:_MAX_TEXT], time=self._clock())

    def _publish(self) -> None:
        newest_first = (met.problem for met in reversed(self._of_running.values()))
        shown = next(chain(newest_first, self._of_loading), "")
        count = len(self._of_loading) + len(self._of_running)
        self._table.commit({"driver.rules.error": str(shown), "driver.rules.errors": str(count)}, origins.DRIVER)

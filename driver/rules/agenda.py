"""Rules act one at a time, between the table's announcements. So what changes meanwhile is known to be their doing."""

import asyncio
import logging
from collections.abc import Callable
from typing import TypeVar

from driver.rules.backlog import Backlog
from driver.rules.causes import Run
from driver.rules.problems import Problems
from driver.rules.rule import Rule

log = logging.getLogger(__name__)

STOPPED_SECONDS = 60
# After this many runs that other runs have caused, the rest of the driver gets its turn.
_FOLLOWERS = 200

T = TypeVar("T")


class Agenda:
    def __init__(self, problems: Problems) -> None:
        self.acting: Run | None = None
        self._problems = problems
        self._loop = asyncio.get_running_loop()
        self._due = Backlog[tuple[Run, Callable[[], None]]]()
        self._later: asyncio.Handle | None = None

    def add(self, run: Run, work: Callable[[], None], value: str | None = None) -> None:
        """It is done by the next `proceed`. `value` is the trigger's, which `work` holds."""
        if refusal := self._due.refusal(value):
            self._problems.report(run.rule.place, "limit", refusal)
        else:
            self._due.add((run, work), value)

    def proceed(self) -> None:
        if not self.acting:
            self._work(len(self._due) + _FOLLOWERS)

    def act_now(self, run: Run, work: Callable[[], T]) -> T:
        self.acting = run
        try:
            return work()
        finally:
            self.acting = None
            self.proceed()

    def is_stopped(self, rule: Rule) -> bool:
        return rule.stopped_until > self._loop.time()

    def stop(self, rule: Rule, reason: str) -> None:
        rule.stopped_until = self._loop.time() + STOPPED_SECONDS
        text = f"{reason}; the rule is stopped for {STOPPED_SECONDS} s, or until a rule file is saved"
        self._problems.report(rule.place, "stopped", text)

    def close(self) -> None:
        self._due.clear()

    def _go_on(self) -> None:
        self._later = None
        self._work(_FOLLOWERS)

    def _work(self, most: int) -> None:
        for _ in range(most):
            if not self._due:
                return
            self.acting, work = self._due.take()
            try:
                work()
            except Exception:
                log.exception("%s failed with an internal error", self.acting.rule.origin)
            self.acting = None
        self._later = self._later or self._loop.call_soon(self._go_on)

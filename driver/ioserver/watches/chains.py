"""Traces a datapoint's change back to the runs that led to it, so that a watch can tell that it feeds itself."""

import asyncio
import math
from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from datapoints.names import Pattern
from datapoints.table import Change, Table
from driver.config.load import Config
from driver.ioserver.loopguard import WINDOW

# Tasks that rules keep running back to back would otherwise pass a chain on for ever.
_MOST_RELAYS = 4


class Chain(NamedTuple):
    watches: Mapping[str, int] = {}  # by task, the runs that its watch started
    relays: int = 0  # the runs since then that something else started

    def rounds(self, task: str) -> int:
        return self.watches.get(task, 0)


class Chains:
    """A change follows from a run if it is the task's own, comes just after its end, or may be its tools' doing."""

    def __init__(self, config: Config) -> None:
        self._writable = {
            f"{server.name}.task.{task.name}": config.profiles[server.profile].writable if task.tools else ()
            for server in config.ioservers
            for task in server.tasks
        }
        self._chains = dict.fromkeys(self._writable, Chain())  # of each task's latest run
        self._started_by_watch: set[str] = set()
        self._running: set[str] = set()
        self._ended, self._ended_at = Chain(), -math.inf

    @classmethod
    def on(cls, table: Table, config: Config) -> "Chains":
        """All watches share one, since a loop can pass through several I/O servers."""
        if table not in _shared:
            chains = _shared[table] = cls(config)
            for task in chains._chains:
                table.subscribe(Pattern(f"{task}.status"), chains._follow)
        return _shared[table]

    def task_of(self, name: str) -> str | None:
        task = ".".join(name.split(".", 3)[:3])
        return task if task in self._chains else None

    def behind(self, name: str) -> Chain:
        writers = (task for task in self._running if any(each.matches(name) for each in self._writable[task]))
        task = self.task_of(name) or next(writers, None)
        return self._chains[task] if task else self._just_ended()

    def extend(self, chain: Chain, task: str) -> None:
        """The task's watch is about to start a run."""
        self._chains[task] = Chain({**chain.watches, task: chain.rounds(task) + 1})
        self._started_by_watch.add(task)

    def _just_ended(self) -> Chain:
        return self._ended if asyncio.get_running_loop().time() - self._ended_at <= WINDOW else Chain()

    def _follow(self, change: Change) -> None:
        task = change.name.removesuffix(".status")
        if change.new != "thinking":
            self._running.discard(task)
            self._ended, self._ended_at = self._chains[task], asyncio.get_running_loop().time()
            return
        if task not in self._started_by_watch:
            watches, relays = self._just_ended()
            self._chains[task] = Chain(watches, relays + 1) if relays < _MOST_RELAYS else Chain()
        self._started_by_watch.discard(task)
        self._running.add(task)


_shared: WeakKeyDictionary[Table, Chains] = WeakKeyDictionary()

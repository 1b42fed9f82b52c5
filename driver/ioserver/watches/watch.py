"""One task's watch: it waits for a trigger, looks, and runs the task unless the scene is as it was."""

import asyncio
import json
import logging
import math
from contextlib import ExitStack, suppress
from secrets import token_hex

from datapoints.names import Pattern, root_of
from datapoints.table import Change, Table
from driver.clock import Clock
from driver.config.load import Config
from driver.config.watches import WatchSettings
from driver.ioserver.tasks.task import Task
from driver.ioserver.watches.agenda import Agenda
from driver.ioserver.watches.chains import Chain, Chains
from driver.ioserver.watches.scene import Scene, skippable
from driver.ioserver.watches.timetable import Timetable
from resolvers.prompt import Shots

log = logging.getLogger(__name__)


class Watch:
    def __init__(self, settings: WatchSettings, task: Task, config: Config, table: Table, clock: Clock) -> None:
        self._settings, self._task, self._table, self._clock = settings, task, table, clock
        self._zone, self._now = config.zone, asyncio.get_running_loop().time
        self._most_rounds = next(s.loopguard for s in config.ioservers if s.name == root_of(task.name))
        self._agenda = Agenda(settings, self._now())
        self._timetable = Timetable(settings.at, settings.days, config.zone, clock())
        self._chains = Chains.on(table, config)
        self._scene, self._skippable = Scene(config, settings.clock), skippable(task.settings)
        self._woken = asyncio.Event()
        self._changed, self._chain = "", Chain()  # the latest datapoint to call for a look, and what led to that
        self._is_chain_served = True
        self._request_id = ""
        self._result_is_own = self._was_blind = False
        self._answered_at = -math.inf  # when the pictures behind the task's present answer were taken
        self._runs = self._skips = self._loop_told_at = 0

    async def keep(self) -> None:
        """Until it is cancelled."""
        listeners = [(condition.pattern, self._hear) for condition in self._settings.on]
        listeners += [(condition.pattern, self._hear_pause) for condition in self._settings.pause]
        with ExitStack() as stack:
            for pattern, listener in {*listeners, (Pattern(f"{self._task.name}.result"), self._hear_result)}:
                self._table.subscribe(pattern, listener)
                stack.callback(self._table.unsubscribe, pattern, listener)
            self._publish(looked="", cause="", change="")
            while True:
                await self._until_due()
                await self._look()

    @property
    def _is_paused(self) -> bool:
        pauses = ((pause, self._table.get(pause.pattern.text)) for pause in self._settings.pause)
        return any(value is not None and pause.holds(pause.pattern.text, value) for pause, value in pauses)

    def _hear(self, change: Change) -> None:
        if not self._is_trigger(change) or self._is_paused:
            return
        name, chain = self._task.name, self._chains.behind(change.name)
        if 0 < self._most_rounds < chain.rounds(name):
            if self._loop_told_at != self._runs:
                log.warning("%s: a loop was stopped: its runs keep changing %s (option loopguard)", name, change.name)
            self._loop_told_at = self._runs
            return
        if self._is_chain_served or chain.rounds(name) < self._chain.rounds(name):
            self._chain, self._is_chain_served = chain, False
        self._changed = change.name
        self._agenda.add_change(self._now())
        self._woken.set()

    def _is_trigger(self, change: Change) -> bool:
        if change.found or change.new is None:
            return False
        task = self._chains.task_of(change.name)
        # A task's datapoints first appear when the driver starts.
        if task and (task == self._task.name or change.old is None or change.name.startswith(f"{task}.watch.")):
            return False
        return any(condition.holds(change.name, change.new) for condition in self._settings.on)

    def _hear_pause(self, change: Change) -> None:
        if self._is_paused:
            self._agenda.drop_events()
        self._publish()
        self._woken.set()

    def _hear_result(self, change: Change) -> None:
        """Somebody else's run replaces the answer with one on pictures that were not compared."""
        self._result_is_own = bool(change.new) and json.loads(change.new or "")["id"] == self._request_id
        self._woken.set()

    async def _until_due(self) -> None:
        while True:
            self._woken.clear()
            if self._settings.at and self._timetable.has_come(self._clock()) and not self._is_paused:
                self._agenda.add("at", self._now())
            wait = math.inf if self._is_paused or self._task.is_busy else self._agenda.next_look - self._now()
            if wait <= 0:
                return
            if self._settings.at:
                wait = min(wait, self._timetable.seconds_to_sleep(self._clock()))
            with suppress(TimeoutError):
                async with asyncio.timeout(None if wait == math.inf else wait):
                    await self._woken.wait()

    async def _look(self) -> None:
        began, looked = self._now(), self._clock().astimezone(self._zone).isoformat(timespec="seconds")
        triggers = self._agenda.take(began)
        cause = next((trigger for trigger in ("on", "at", "every") if trigger in triggers), "retry")
        cause, chain = (self._changed, self._chain) if cause == "on" else (cause, Chain())
        self._is_chain_served |= "on" in triggers

        shots = await self._task.shoot()
        is_blind = self._task.lacks_frame(shots)
        change = await self._scene.look(shots) if self._skippable and not is_blind else None
        seen = {"looked": looked, "cause": cause, "change": "" if change is None else f"{change:.2f}"}
        if self._task.is_busy:  # somebody got in meanwhile
            for trigger in triggers:
                self._agenda.add(trigger, began)
            return
        if is_blind and self._was_blind and self._result_is_own and triggers <= {"every", "retry"}:
            self._agenda.saw_nothing(self._now())  # it reads unknown already
        elif triggers <= self._skippable and self._answer_stands(change, began):
            self._skips += 1
            self._agenda.skipped(began)
        else:
            self._chains.extend(chain, self._task.name)
            await self._run(shots, cause, began, is_blind=is_blind)
        self._publish(**seen)

    def _answer_stands(self, change: float | None, now: float) -> bool:
        # The gap is a longest one, so the look before its end runs. A tenth allows for late timers.
        is_recent = now + 0.9 * (self._settings.every or 0) < self._answered_at + self._settings.gap
        return is_recent and self._result_is_own and change is not None and change < self._settings.threshold

    async def _run(self, shots: Shots, cause: str, began: float, *, is_blind: bool) -> None:
        self._request_id, self._was_blind, self._answered_at = f"watch-{token_hex(4)}", is_blind, -math.inf
        self._runs += 1
        is_answered = await self._task.start(self._request_id, f"watch ({cause})", shots)
        self._agenda.ran(began)
        if is_answered:
            self._answered_at = began
            self._scene.accept()
            self._agenda.answered()
        elif is_blind:
            self._agenda.saw_nothing(self._now())
        else:
            # The failed run's tools may have written something, which must not be done twice.
            self._agenda.failed(self._now(), may_repeat=not self._task.settings.tools)

    def _publish(self, **more: str) -> None:
        state = "paused" if self._is_paused else "retrying" if self._agenda.will_retry else "watching"
        values = more | {"state": state, "runs": str(self._runs), "skips": str(self._skips)}
        name = self._task.name
        self._table.commit({f"{name}.watch.{key}": value for key, value in values.items()}, root_of(name))

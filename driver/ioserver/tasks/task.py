"""One task: its runs, one at a time, and its datapoints."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from secrets import token_hex

from datapoints.refusal import Refused
from datapoints.table import Table
from driver.clock import Clock
from driver.config.secrets import Secrets
from driver.config.settings import IOServerSettings
from driver.config.tasks import TaskSettings
from driver.engine.turn import Outcome
from driver.ioserver.backlog import Backlog
from driver.ioserver.loopguard import LoopGuard
from driver.ioserver.tasks.answers import Value
from driver.ioserver.tasks.asking import Asker, Verdict, missing_frames
from driver.ioserver.tasks.result import Ending, Result, as_datapoint
from driver.ioserver.writes import describe_writes
from driver.site.pictures import Pictures
from driver.tasks import Tasks
from resolvers.prompt import Shots

MAX_REQUEST_ID = 128
_MAX_REASON = 1_000


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What the tasks of one I/O server share."""

    settings: IOServerSettings
    secrets: Secrets
    table: Table
    clock: Clock
    pictures: Pictures
    work: Tasks
    reject: Callable[[str, Refused, str], None]


@dataclass(frozen=True, slots=True)
class _Run:
    request_id: str
    origin: str
    time: datetime
    shots: asyncio.Future[Shots]
    result: asyncio.Future[Result]


class Task:
    def __init__(self, settings: TaskSettings, asker: Asker, around: Surroundings) -> None:
        self.name, self.settings = asker.name, settings
        self._asker, self._around = asker, around
        self._loop = asyncio.get_running_loop()
        self._guard = LoopGuard(around.settings.loopguard)
        self._backlog: Backlog[_Run] = Backlog(around.settings, f"task {settings.name}", self._dropped)
        self._running: _Run | None = None
        self._unknown: dict[str, Value] = dict.fromkeys(field.name for field in settings.fields)

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def open(self) -> None:
        self._publish(
            Verdict(None, "it has not run yet", Outcome()), self._around.pictures.values(self.name), "", "idle"
        )

    def close(self) -> None:
        """Before its work is cancelled."""
        for run in filter(None, (self._running, *self._backlog.take_all())):
            run.result.cancel()

    async def shoot(self) -> Shots:
        return await self._asker.shoot(self._around.clock())

    def lacks_frame(self, shots: Shots) -> bool:
        return bool(missing_frames(shots))

    def command(self, value: str, origin: str) -> None:
        """A write to `run`. A rule's own ID may count up, and it is the same question all the same."""
        request_id = _checked(value)
        try:
            if self._running:
                self._backlog.require_room()
            self._guard.admit("" if origin.startswith("rule ") else request_id, self._loop.time())
        except Refused as refusal:
            raise _about(request_id, refusal) from None
        self.submit(request_id, origin)

    def submit(
        self, request_id: str, origin: str, shots: Shots | None = None, *, may_wait: bool = False
    ) -> asyncio.Future[Result]:
        """Raises Refused. Every run that is taken gets a result, unless the driver stops, which cancels it."""
        request_id, now = _checked(request_id) or token_hex(4), self._around.clock()
        if self._running:
            self._backlog.require_room(may_wait=may_wait)
        # At once, so that a run that has to wait still sees this moment.
        shooting = self._around.work.start(self._shots(now, shots), f"frames of {self.name}")
        run = _Run(request_id, origin, now, shooting, self._loop.create_future())
        if self._running:
            self._backlog.add(run, may_wait=may_wait)
        else:
            self._running = run
            self._begin(run)
        return run.result

    def unanswered(self, request_id: str, status: Ending, reason: str) -> Result:
        return Result(request_id, status, self._unknown, reason, now := self._around.clock(), now)

    def start(self, request_id: str, origin: str, shots: Shots | None = None) -> Awaitable[bool]:
        """For its watch."""
        return self._around.work.start(_is_ok(self.submit(request_id, origin, shots)), f"result of {self.name}")

    async def _shots(self, now: datetime, taken: Shots | None) -> Shots:
        return await self._asker.shoot(now) if taken is None else taken

    def _begin(self, run: _Run) -> None:
        self._around.work.start(self._carry_out(run), self.name)
        self._around.table.commit({f"{self.name}.status": "thinking"}, self._around.settings.name)

    async def _carry_out(self, run: _Run) -> None:
        verdict = await self._asker.ask(run.request_id, run.origin, run.time, await run.shots)
        verdict = verdict._replace(reason=verdict.reason[:_MAX_REASON])
        shown = self._around.pictures.show(self.name, verdict.outcome.trail.frames)
        result = Result(
            run.request_id,
            "ok" if verdict.values else "error",
            verdict.values or self._unknown,
            verdict.reason,
            run.time,
            self._around.clock(),
            shown[f"{self.name}.picture"],
        )
        # Settled before it is published, since a listener may answer with another run.
        self._running = following = self._backlog.take()
        self._guard.turn_ended(self._loop.time())
        self._publish(verdict, shown, result.json, "idle" if verdict.values else "error")
        _settle(run, result)
        if following:
            self._begin(following)

    def _publish(self, verdict: Verdict, shown: dict[str, str], result: str, status: str) -> None:
        """Only `result` is an event. A field is state, so a rule on it fires when it changes, not at each run."""
        own = {
            "tokens.input": str(verdict.outcome.usage.input),
            "tokens.output": str(verdict.outcome.usage.output),
            "writes": describe_writes(verdict.outcome.trail.writes, self._around.secrets),
            "reason": verdict.reason,
            **{name: as_datapoint(value) for name, value in (verdict.values or self._unknown).items()},
            "result": result,
            "status": status,
        }
        values = shown | {f"{self.name}.{key}": value for key, value in own.items()}
        self._around.table.commit(values, self._around.settings.name, events=[f"{self.name}.result"] * bool(result))

    def _dropped(self, run: _Run, refusal: Refused) -> None:
        run.shots.cancel()
        self._around.reject(f"{self.name}.run", _about(run.request_id, refusal), run.origin)
        _settle(run, Result(run.request_id, "dropped", self._unknown, str(refusal), run.time, self._around.clock()))


def _checked(text: str) -> str:
    if len(request_id := text.strip()) > MAX_REQUEST_ID or not request_id.isprintable():
        raise Refused("invalid", f"a request ID is one line of up to {MAX_REQUEST_ID} characters")
    return request_id


def _about(request_id: str, refusal: Refused) -> Refused:
    return Refused(refusal.code, f"request {request_id}: {refusal}") if request_id else refusal


def _settle(run: _Run, result: Result) -> None:
    if not run.result.done():  # whoever waited for it may have been cancelled
        run.result.set_result(result)


async def _is_ok(result: Awaitable[Result]) -> bool:
    return (await result).status == "ok"

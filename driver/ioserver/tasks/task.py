"""One task: its runs, one at a time, and its datapoints."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from secrets import token_hex

from datapoints.refusal import Refused
from datapoints.table import Table
from driver.clock import Clock
from driver.config.secrets import Secrets
from driver.config.settings import IOServerSettings
from driver.config.tasks import TaskSettings
from driver.engine.turn import Outcome
from driver.ioserver.loopguard import LoopGuard
from driver.ioserver.tasks.answers import Value
from driver.ioserver.tasks.asking import Asker, Verdict
from driver.ioserver.tasks.result import Ending, Result, as_datapoint
from driver.ioserver.waiting import Allowance, Message, Shoot, WaitingRoom
from driver.ioserver.writes import describe_writes
from driver.site.cameras.pictures import Pictures
from driver.tasks import Tasks
from resolvers.captions import shortfall
from resolvers.prompt import Shots
from resolvers.tokens import CameraToken

MAX_REQUEST_ID = 128
_MAX_REASON = 1_000
_LOOK_AGAIN = 15


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What the tasks of one I/O server share."""

    settings: IOServerSettings
    secrets: Secrets
    table: Table
    clock: Clock
    pictures: Pictures
    shoot: Shoot
    is_down: Callable[[CameraToken], bool]
    work: Tasks
    reject: Callable[[str, Refused, str], None]
    allowance: Allowance = field(default_factory=Allowance)


class Task:
    def __init__(self, settings: TaskSettings, asker: Asker, around: Surroundings) -> None:
        self.name, self.settings = asker.name, settings
        self.is_busy = False
        self._asker, self._around = asker, around
        self._loop = asyncio.get_running_loop()
        self._guard = LoopGuard(around.settings.loopguard)
        subject = f"task {settings.name}"
        self._room = WaitingRoom(around.settings, subject, around.allowance, around.shoot, around.work, self._dropped)
        self._results: dict[Message, asyncio.Future[Result]] = {}  # of the run, and of those that wait
        self._unknown: dict[str, Value] = dict.fromkeys(each.name for each in settings.fields)
        self._next_look = 0.0

    def open(self) -> None:
        verdict = Verdict(None, "it has not run yet", Outcome())
        self._publish(verdict, self._around.pictures.values(self.name), "", "idle")

    def close(self) -> None:
        """Before its work is cancelled."""
        self._room.take_all()
        for result in self._results.values():
            result.cancel()

    async def shoot(self) -> Shots:
        return await self._around.shoot(self.settings.prompt, (), self._around.clock())

    def obstacle(self) -> str:
        """The camera that would fail a run, or empty. It is tried now and then, as some connect only when asked."""
        live = (token for token in self.settings.tokens if isinstance(token, CameraToken) and token.when is None)
        if not (down := next(filter(self._around.is_down, live), None)):
            return ""
        if self._loop.time() >= self._next_look:
            self._next_look = self._loop.time() + _LOOK_AGAIN
            self._around.work.start(self.shoot(), f"camera of {self.name}")
        return f"camera {down.name} is offline"

    def lacks_frame(self, shots: Shots) -> bool:
        """If so, a run on them publishes `unknown` and asks no model."""
        return any(shortfall(token, shot) for token, shot in shots.items())

    def command(self, value: str, origin: str) -> None:
        """A write to `run`. A rule's own ID may count up, and it is the same question all the same."""
        request_id = _checked(value)
        is_rules = origin.startswith("rule ") or origin in self._around.table.hosts.links.values()
        ahead = self.is_busy + len(self._room)
        admit = partial(self._guard.admit, "" if is_rules else request_id, self._loop.time(), ahead)
        try:
            self.submit(request_id, origin, admit=admit)
        except Refused as refusal:
            raise _about(request_id, refusal) from None

    def submit(
        self,
        request_id: str,
        origin: str,
        shots: Shots | None = None,
        *,
        may_wait: bool = False,
        admit: Callable[[], None] = lambda: None,
    ) -> asyncio.Future[Result]:
        """Raises Refused. Every run that is taken gets a result, unless the driver stops, which cancels it."""
        run = Message(
            0, self._asker.question(_checked(request_id) or token_hex(4), origin, self._around.clock(), shots)
        )
        if self.is_busy:
            self._room.reserve(run, admit, may_wait=may_wait)
        else:
            admit()
        result = self._results[run] = self._loop.create_future()
        if self.is_busy:
            self._room.add(run)
        else:
            self._begin(run)
        return result

    def unanswered(self, request_id: str, status: Ending, reason: str) -> Result:
        return Result(request_id, status, self._unknown, reason, now := self._around.clock(), now)

    def start(self, request_id: str, origin: str, shots: Shots | None = None) -> Awaitable[bool]:
        """For its watch. The result is whether a valid answer came, "cannot tell" included."""
        return self._around.work.start(_is_ok(self.submit(request_id, origin, shots)), f"result of {self.name}")

    def _begin(self, run: Message) -> None:
        self.is_busy = True
        self._around.work.start(self._carry_out(run), self.name)
        self._around.table.commit({f"{self.name}.status": "thinking"}, self._around.settings.name)

    async def _carry_out(self, run: Message) -> None:
        question = await run.after(())
        verdict = await self._asker.ask(question)
        verdict, trail = verdict._replace(reason=verdict.reason[:_MAX_REASON]), verdict.outcome.trail
        # An old recording must not pass for the present on a phone either.
        shown = self._around.pictures.show(self.name, () if trail.missing else trail.frames)
        result = Result(
            question.request_id,
            "ok" if verdict.values else "error",
            verdict.values or self._unknown,
            verdict.reason,
            question.time,
            self._around.clock(),
            shown[f"{self.name}.picture"],
        )
        # Settled before it is published, since a listener may answer with another run.
        following = self._room.take()
        self.is_busy = following is not None
        self._guard.turn_ended(self._loop.time())
        self._publish(verdict, shown, result.json, "idle" if verdict.values else "error")
        self._settle(run, result)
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

    def _dropped(self, run: Message, refusal: Refused) -> None:
        run.abandon()
        asked = run.question
        self._around.reject(f"{self.name}.run", _about(asked.request_id, refusal), asked.origin)
        self._settle(run, replace(self.unanswered(asked.request_id, "dropped", str(refusal)), requested=asked.time))

    def _settle(self, run: Message, result: Result) -> None:
        if not (awaited := self._results.pop(run)).done():  # whoever waited for it may have been cancelled
            awaited.set_result(result)


def _checked(text: str) -> str:
    if len(request_id := text.strip()) > MAX_REQUEST_ID or not request_id.isprintable():
        raise Refused("invalid", f"a request ID is one line of up to {MAX_REQUEST_ID} characters")
    return request_id


def _about(request_id: str, refusal: Refused) -> Refused:
    return Refused(refusal.code, f"request {request_id}: {refusal}") if request_id else refusal


async def _is_ok(result: Awaitable[Result]) -> bool:
    return (await result).status == "ok"

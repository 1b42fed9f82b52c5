"""One conversation, its datapoints, the turn that it may be running, and the messages that wait for it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from datapoints import origins
from datapoints.refusal import Refused
from datapoints.table import Table
from driver.clock import Clock, seconds_since
from driver.config.secrets import Secrets
from driver.config.settings import IOServerSettings
from driver.engine.turn import Outcome, Question
from driver.ioserver.histories import Histories
from driver.ioserver.loopguard import LoopGuard
from driver.ioserver.outcomes import after_restart, after_turn, readings
from driver.ioserver.staging import Staging
from driver.ioserver.waiting import Allowance, Message, Shoot, WaitingRoom
from driver.ioserver.writes import describe_writes
from driver.site.cameras.pictures import Pictures
from driver.tasks import Tasks
from providers.messages import Turn
from state.conversation import Conversation, SessionState
from state.sessions import SessionStore

Saving = asyncio.Future[OSError | None]


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What the sessions of one I/O server share."""

    settings: IOServerSettings
    table: Table
    clock: Clock
    secrets: Secrets
    store: SessionStore | None
    pictures: Pictures
    shoot: Shoot
    answer: Callable[[Question, Outcome], Awaitable[object]]
    reject: Callable[[str, Refused, str], None]
    on_expiry: Callable[["Session"], object]
    histories: Histories
    tasks: Tasks = field(default_factory=Tasks)
    allowance: Allowance = field(default_factory=Allowance)
    staging: Staging = field(default_factory=Staging)


@dataclass(slots=True)
class _Turn:
    message: Message
    outcome: Outcome
    task: asyncio.Task[None]
    is_ending: bool = False  # its outcome is on the way to the disk


class Session:
    """A command takes effect at once. What it returns resolves when that effect is on disk."""

    def __init__(self, session_id: str, around: Surroundings, saved: Conversation | None = None) -> None:
        self.id = session_id
        self.name = f"{around.settings.name}.session.{session_id}"
        self._around = around
        self._loop = asyncio.get_running_loop()
        self.guard = LoopGuard(around.settings.loopguard)
        subject = f"session {session_id}"
        self._room = WaitingRoom(around.settings, subject, around.allowance, around.shoot, around.tasks, self._dropped)
        self._turn: _Turn | None = None
        # While an answer is announced. It has left the room, so that a send made on seeing the answer finds a place.
        self._next: Message | None = None
        self._accepted, self._ended, self._last_dropped = 0, 0, ""
        self._is_closed = False
        self._saving: Saving | None = None
        self._expiry: asyncio.TimerHandle | None = None
        now = around.clock()
        self._conversation = after_restart(saved, around.settings) if saved else Conversation(SessionState(now, now))
        around.histories.note(session_id, self._conversation.turns, new=len(self._conversation.turns))
        around.staging.note(session_id, self._state.staged)
        self._start_expiry(idle=seconds_since(self._state.last_active, now))

    @property
    def _state(self) -> SessionState:
        return self._conversation.state

    def open(self) -> Saving | None:
        return self._change(self._state)

    def send(self, text: str, origin: str) -> Saving | None:
        state, now, persisted = self._state, self._around.clock(), self._around.settings.persist
        anonymous = origin == origins.MQTT or state.staged_anonymously
        question = Question(self.name, text, now, state.staged, anonymous=anonymous, origin=origin, persisted=persisted)
        message = Message(self._accepted + 1, question)
        ahead = bool(self._turn) + self._waiting
        admit = partial(self.guard.admit, (text, state.staged), self._loop.time(), ahead)
        if not ahead:
            admit()
            self._accepted = message.number
            # Announced even if a closed session of this name has left the same number.
            return self._begin(message, _unstaged(state), events=[f"{self.name}.message.accepted"])
        self._room.reserve(message, admit)
        self._accepted = message.number
        if state.staged:
            self._keep(_unstaged(state))
        self._room.add(message)
        self._count_waiting()
        return self._saving

    @property
    def has_staged(self) -> bool:
        return bool(self._state.staged)

    def stage(self, items: list[str], *, anonymous: bool) -> Saving | None:
        anonymous = self._state.staged_anonymously or (anonymous and bool(items))
        return self._change(replace(self._state, staged=(*self._state.staged, *items), staged_anonymously=anonymous))

    def clear_staged(self) -> Saving | None:
        return self._change(_unstaged(self._state))

    def clear_history(self) -> Saving | None:
        self._conversation = Conversation(self._state)
        self._around.histories.note(self.id, ())
        return self._change(self._state, afresh=True)

    def reset(self) -> Saving | None:
        state = self._state
        cleared = SessionState(state.started, state.last_active, answers=state.answers, writes=self._writes())
        dropped = self._cancel()
        saving = self._change(cleared, afresh=True)
        self._report(dropped, Refused("busy", "the session was reset while it waited"))
        return saving

    def close(self, announce: Callable[[], None]) -> Saving | None:
        """`announce` publishes its last values."""
        if self._turn:
            self._conversation = Conversation(replace(self._state, writes=self._writes()))
        dropped, self._is_closed = self._cancel(), True
        self._around.histories.note(self.id, ())
        self._around.staging.note(self.id, ())
        saving = self._save(None)
        announce()
        self._report(dropped, Refused("busy", "the session was closed while it waited"))
        return saving

    def stop(self) -> None:
        """What was last saved tells the next start what is lost."""
        self._save_writes()
        self._report(self._cancel(), Refused("offline", "the driver stopped while it waited"))

    def values(self) -> dict[str, str]:
        others = self._around.pictures.values(self.name)
        if self._around.settings.busy != "ignore":
            counts = {"message.accepted": self._accepted, "message.ended": self._ended, "waiting": self._waiting}
            numbered = counts | {"message.dropped": self._last_dropped}
            others = {f"{self.name}.{key}": str(value) for key, value in numbered.items()} | others
        return readings(self.name, self._state, self.expires(), others)

    def expires(self) -> str:
        if not (timeout := self._around.settings.timeout_minutes * 60):
            return ""
        return str(max(0, round(self._expires_at - self._loop.time() if self._expiry else timeout)))

    def _begin(self, message: Message, state: SessionState, events: Sequence[str] = ()) -> Saving | None:
        outcome = Outcome()
        if self._around.store:
            outcome.trail.on_intent = self._writes_saved
            outcome.trail.on_outcome = partial(self._loop.call_soon, self._save_writes)  # one save for many outcomes
        work = self._run(message, self._conversation.turns, outcome)
        self._turn = _Turn(message, outcome, self._around.tasks.start(work, self.name))
        return self._change(replace(state, status="thinking", waiting=self._waiting), events=events)

    async def _run(self, message: Message, history: Sequence[Turn], outcome: Outcome) -> None:
        question = await message.after(history)
        await self._saved()
        await self._around.answer(question, outcome)
        assert self._turn
        self._turn.is_ending = True
        before, after = self._conversation, self._as_it_will_be()
        self._save(after)
        if error := await self._saved():  # the site must go on answering, and the store will try again
            outcome.warnings.insert(0, f"this turn could not be saved yet, so a restart may lose it: {error.strerror}")
            before, after = self._conversation, self._as_it_will_be()
            self._save(after)
        self._conversation = after if self._conversation is before else self._as_it_will_be()
        self._around.histories.note(self.id, self._conversation.turns, new=0 if outcome.error else 1)
        self._end(message, outcome)

    def _end(self, message: Message, outcome: Outcome) -> None:
        self._turn, self._next, self._ended = None, self._room.take(), message.number
        self.guard.turn_ended(self._loop.time())
        self._start_expiry()
        self._around.pictures.show(self.name, () if outcome.error else outcome.trail.frames)
        self._publish([f"{self.name}.{'error' if outcome.error else 'response'}"])
        if following := self._next:
            self._next = None
            self._begin(following, self._state)

    def _cancel(self) -> list[Message]:
        """Returns what waited. A cancelled turn goes no further than its next await, so it publishes nothing."""
        if self._turn:
            self._turn.task.cancel()
            self._turn.message.abandon()
            self._ended = self._turn.message.number
        if self._expiry:
            self._expiry.cancel()
        waiting = [*filter(None, [self._next]), *self._room.take_all()]
        self._turn = self._next = self._expiry = None
        self._around.pictures.show(self.name, ())
        return waiting

    @property
    def _waiting(self) -> int:
        return len(self._room) + bool(self._next)

    def _count_waiting(self) -> None:
        if not self._is_closed:  # by a rule that heard of a dropped message
            if self._state.waiting != self._waiting:
                self._keep(replace(self._state, waiting=self._waiting))
            self._publish()

    def _dropped(self, message: Message, refusal: Refused) -> None:
        self._count_waiting()
        self._report([message], refusal)

    def _report(self, dropped: list[Message], refusal: Refused) -> None:
        for message in dropped:
            message.abandon()
            self._last_dropped = f"{message.number}: {refusal}"
            self._around.table.commit({f"{self.name}.message.dropped": self._last_dropped}, self._around.settings.name)
            numbered = Refused(refusal.code, f"message {message.number}: {refusal}")
            self._around.reject(f"{self.name}.send", numbered, message.question.origin)

    def _writes(self) -> str:
        return describe_writes(self._turn.outcome.trail.writes, self._around.secrets) if self._turn else ""

    def _save_writes(self) -> None:
        if self._turn and (writes := self._writes()) != self._state.writes_so_far:
            self._keep(replace(self._state, writes_so_far=writes))

    async def _writes_saved(self) -> None:
        self._save_writes()
        await self._saved()

    def _as_it_will_be(self) -> Conversation:
        """With the outcome of a turn that is ending, so that a command's save does not undo the turn's."""
        if not (self._turn and self._turn.is_ending):
            return self._conversation
        around = self._around
        return after_turn(self._conversation, self._turn.outcome, self._writes(), around.settings, around.clock())

    def _change(self, state: SessionState, *, afresh: bool = False, events: Sequence[str] = ()) -> Saving | None:
        # Saved before it is published: a listener may answer with a command, whose save must be the later one.
        saving = self._keep(replace(state, last_active=self._around.clock()), afresh=afresh)
        self._start_expiry()
        self._publish(events)
        return saving

    def _keep(self, state: SessionState, *, afresh: bool = False) -> Saving | None:
        self._conversation = Conversation(state, self._conversation.turns)
        self._around.staging.note(self.id, state.staged)
        return self._save(self._as_it_will_be(), afresh=afresh)

    def _publish(self, events: Sequence[str] = ()) -> None:
        self._around.table.commit(self.values(), self._around.settings.name, events=events)

    def _save(self, conversation: Conversation | None, *, afresh: bool = False) -> Saving | None:
        if self._around.store:
            self._saving = self._around.store.save(self.id, conversation, afresh=afresh)
        return self._saving

    async def _saved(self) -> OSError | None:
        # Shielded, since a command's reply may be waiting for the same write.
        return await asyncio.shield(self._saving) if self._saving else None

    def _start_expiry(self, idle: float = 0) -> None:
        if self._expiry:
            self._expiry.cancel()
        timeout = self._around.settings.timeout_minutes * 60
        self._expires_at = self._loop.time() + timeout - idle
        expires = timeout and not self._turn
        self._expiry = self._loop.call_later(timeout - idle, self._around.on_expiry, self) if expires else None


def _unstaged(state: SessionState) -> SessionState:
    return replace(state, staged=(), staged_anonymously=False) if state.staged else state

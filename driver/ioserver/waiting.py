"""The messages that wait for a busy session or task, with their camera frames from when they were written."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from datapoints.refusal import Refused
from driver.config.settings import IOServerSettings
from driver.engine.turn import Question
from driver.tasks import Tasks
from providers.messages import Turn
from resolvers.prompt import Shots

MAX_BYTES = 64 * 2**20
_OVERHEAD = 4_000  # bytes of memory, so that many small messages count too

Shoot = Callable[[str, Sequence[str], datetime], Awaitable[Shots]]


@dataclass(slots=True, eq=False)
class Message:
    number: int
    question: Question  # without the history, which is that of the moment when its turn comes
    shooting: asyncio.Task[Shots] | None = None
    size: int = 0  # what it has taken of the allowance

    async def after(self, history: Sequence[Turn]) -> Question:
        shots = await self.shooting if self.shooting else self.question.shots
        return replace(self.question, history=history, shots=shots)

    def abandon(self) -> None:
        if self.shooting:
            self.shooting.cancel()


class Allowance:
    """The memory for all that waits in one I/O server's sessions, or in its tasks."""

    def __init__(self) -> None:
        self._used = 0

    def take(self, message: Message, size: int) -> None:
        if self._used + size > MAX_BYTES:
            raise Refused("limit", f"the waiting messages and their frames fill {MAX_BYTES / 2**20:g} MB already")
        self._used += size
        message.size += size

    def release(self, message: Message) -> None:
        self._used -= message.size
        message.size = 0


class WaitingRoom:
    """One session's or task's, under its I/O server's policy. `on_dropped` hears of one that will not run after all."""

    def __init__(
        self,
        settings: IOServerSettings,
        subject: str,
        allowance: Allowance,
        shoot: Shoot,
        tasks: Tasks,
        on_dropped: Callable[[Message, Refused], None],
    ) -> None:
        self._allowance, self._shoot, self._tasks, self._on_dropped = allowance, shoot, tasks, on_dropped
        self._settings, self._subject = settings, subject
        self._waiting: dict[Message, asyncio.TimerHandle] = {}  # each with its expiry

    def __len__(self) -> int:
        return len(self._waiting)

    def reserve(self, message: Message, admit: Callable[[], None], *, may_wait: bool = False) -> None:
        """Raises Refused, as `admit` may, which is asked only if there is room. `may_wait` overrides `ignore`."""
        if self._settings.busy == "ignore" and not may_wait:
            raise Refused("busy", f"{self._subject} is still answering its last message")
        if self._settings.busy != "latest" and len(self) >= self._settings.busy_size:
            raise Refused("busy", f"{len(self)} messages wait for {self._subject} already (busy.size)")
        question = message.question
        self._allowance.take(message, _OVERHEAD + sum(map(sys.getsizeof, (question.text, *question.staged))))
        try:
            admit()
        except Refused:
            self._allowance.release(message)
            raise

    def add(self, message: Message) -> None:
        """After `reserve`."""
        message.shooting = self._tasks.start(self._frames(message), f"frames for {message.question.asker}")
        replaced = list(self._waiting) if self._settings.busy == "latest" else []
        seconds = self._settings.busy_seconds
        expired = Refused("busy", f"it waited {seconds:g} s for {self._subject}, and was dropped (busy.expiry)")
        self._waiting[message] = asyncio.get_running_loop().call_later(seconds, self._drop, message, expired)
        for earlier in replaced:
            self._drop(earlier, Refused("busy", f"a later message for {self._subject} took its place"))

    def take(self) -> Message | None:
        """The oldest."""
        return self._remove(next(iter(self._waiting))) if self._waiting else None

    def take_all(self) -> list[Message]:
        return list(iter(self.take, None))

    async def _frames(self, message: Message) -> Shots:
        question = message.question
        shots = await self._shoot(question.text, question.staged, question.time)
        size = sum(len(picture.jpeg) for shot in shots.values() if not isinstance(shot, str) for picture in shot)
        if message in self._waiting:  # else its turn has come
            try:
                self._allowance.take(message, size)
            except Refused as refusal:
                self._drop(message, refusal)
        return shots

    def _drop(self, message: Message, refusal: Refused) -> None:
        self._on_dropped(self._remove(message), refusal)

    def _remove(self, message: Message) -> Message:
        self._waiting.pop(message).cancel()
        self._allowance.release(message)
        return message

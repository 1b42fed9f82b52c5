"""The messages that wait for a busy session or task, with their camera frames from when they were written."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from datapoints.refusal import Refused
from driver.config.settings import IOServerSettings
from driver.engine.turn import Question
from driver.ioserver.backlog import Backlog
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
    """One session's or task's."""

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
        self._backlog = Backlog(settings, subject, self._dropped)

    def __len__(self) -> int:
        return len(self._backlog)

    def reserve(self, message: Message, admit: Callable[[], None], *, may_wait: bool = False) -> None:
        """Raises Refused, as `admit` may, which is asked only if there is room."""
        self._backlog.require_room(may_wait=may_wait)
        question = message.question
        self._allowance.take(message, _OVERHEAD + sum(map(sys.getsizeof, (question.text, *question.staged))))
        try:
            admit()
        except Refused:
            self._allowance.release(message)
            raise

    def add(self, message: Message, *, may_wait: bool = False) -> None:
        """After `reserve`."""
        message.shooting = self._tasks.start(self._frames(message), f"frames for {message.question.asker}")
        self._backlog.add(message, may_wait=may_wait)

    def take(self) -> Message | None:
        if message := self._backlog.take():
            self._allowance.release(message)
        return message

    def take_all(self) -> list[Message]:
        return list(iter(self.take, None))

    async def _frames(self, message: Message) -> Shots:
        question = message.question
        shots = await self._shoot(question.text, question.staged, question.time)
        size = sum(len(picture.jpeg) for shot in shots.values() if not isinstance(shot, str) for picture in shot)
        if message.size:  # else its turn has come
            try:
                self._allowance.take(message, size)
            except Refused as refusal:
                self._backlog.drop(message, refusal)
        return shots

    def _dropped(self, message: Message, refusal: Refused) -> None:
        self._allowance.release(message)
        self._on_dropped(message, refusal)

"""One person's conversation. A change is on disk before it is shown, and the transcript is in memory only in use."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from datapoints.refusal import Refused
from driver.assistant.stream import Stream
from driver.assistant.transcript import Transcript
from driver.assistant.uploads import Uploads
from driver.changes import Signal
from driver.config.secrets import Secrets
from driver.site.cache import FileCache
from driver.site.visitors import Person
from driver.tasks import Tasks
from state.chat import Entry, Head, KeptTurn, Record, Step, Summary, Totals
from state.chat_folder import ChatFolder
from state.json_files import Damaged
from state.outage import Outage

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Change:
    state: Mapping[str, Any] = field(default_factory=dict)
    entries: Sequence[Entry] = ()
    step: Step | None = None
    turn: KeptTurn | None = None
    summary: Summary | None = None
    spent: Totals = field(default_factory=Totals)
    files: Mapping[str, bytes | None] = field(default_factory=dict)
    ends_stream: bool = False
    title: str = ""  # a suggestion, which does not replace one that the owner has given meanwhile


@dataclass(frozen=True, slots=True)
class Keeping:
    """What all conversations share."""

    cache: FileCache
    most_files: int
    secrets_of: Callable[[Person], Secrets]
    threads: Executor
    writes: Tasks
    in_memory: set["Conversation"]
    on_change: Callable[["Conversation", Totals], None]
    outage: Outage


def no_such_conversation() -> Refused:
    return Refused("unknown", "there is no such conversation; it may have been deleted")


def unsaved(error: OSError) -> str:
    return f"the conversation could not be saved: {error.strerror}"


class Conversation:
    def __init__(self, owner: Person, folder: ChatFolder, head: Head, keeping: Keeping, *, is_saved: bool) -> None:
        self.id, self.owner, self.state, self.totals = folder.path.name, owner, head.state, head.totals
        self.is_saved, self.is_gone = is_saved, False
        self.uploads = Uploads(self.id, owner, keeping.cache, keeping.most_files)
        self.secrets = keeping.secrets_of(owner)  # those that are masked in its text
        self.stream: Stream | None = None
        # Its turns add to them, so whichever record first holds something of a camera also names it.
        self.cameras = set(head.state.cameras)
        self.changed = Signal()
        self.last_used = 0.0
        self._folder, self._keeping = folder, keeping
        self._transcript = None if is_saved else Transcript()
        self._users = 0
        self._in_order = asyncio.Lock()
        # What has happened, and could not be written yet.
        self._late_lines = b""
        self._late_files: dict[str, bytes | None] = {}

    @property
    def size(self) -> int:
        """On disk."""
        return self._folder.size

    @property
    def is_behind(self) -> bool:
        return bool(self._late_lines)

    @property
    def is_idle(self) -> bool:
        return self.is_gone or not (self._users or self.is_behind or self._in_order.locked())

    def let_go(self) -> None:
        if self.is_saved:
            self._transcript = None

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[Transcript]:
        self._users += 1
        self._keeping.in_memory.add(self)
        try:
            yield self._transcript or await self._load()
        finally:
            self._users -= 1
            self.last_used = asyncio.get_running_loop().time()

    async def request(self, change: Change) -> None:
        """For what a person asks: it is refused unless it can be saved."""
        error = await self._commit(change, lambda _: None)
        if self.is_gone:
            raise no_such_conversation()
        if error:
            raise Refused("offline", unsaved(error))

    async def report(self, change: Change, if_unsaved: Callable[[OSError], Change] | None = None) -> OSError | None:
        """For what has happened: it is shown in any case, and saved as soon as that is possible."""
        return await self._commit(change, if_unsaved or (lambda _: change))

    async def catch_up(self) -> None:
        await self._commit(Change(), lambda _: None)

    async def read(self, name: str, shape: TypeAdapter[T]) -> T | None:
        late = self._late_files.get(name)
        try:
            return await self._on_thread(lambda: shape.validate_json(late or self._folder.read(name)))
        except (OSError, ValidationError):
            return None

    async def delete(self) -> None:
        async with self._in_order:
            try:
                await self._on_thread(self._folder.delete)
            except OSError as error:
                raise Refused("offline", f"the conversation could not be deleted: {error.strerror}") from None
            self.discard()

    def discard(self) -> None:
        self.is_gone = True
        cache = self._keeping.cache
        for file in *cache.of(self.id, "upload"), *cache.of(self.id, "generated"):
            cache.remove(file.id)
        self._announce(Totals())

    async def _load(self) -> Transcript:
        async with self._in_order:
            if self.is_gone:
                raise no_such_conversation()
            try:
                self._transcript = self._transcript or await self._on_thread(lambda: Transcript(self._folder.records()))
            except (Damaged, FileNotFoundError) as error:
                log.error("%s", await self._on_thread(partial(self._folder.set_aside, error)))
                self.discard()
                raise Refused("unknown", "the conversation's file is damaged, and has been set aside") from None
            except OSError as error:
                raise Refused("offline", f"the conversation cannot be read: {error.strerror}") from None
            return self._transcript

    async def _commit(self, change: Change, if_unsaved: Callable[[OSError], Change | None]) -> OSError | None:
        # Shielded, so that a stop cannot come between the disk and the memory.
        return await asyncio.shield(self._keeping.writes.start(self._write(change, if_unsaved), "saving a chat"))

    async def _write(self, change: Change, if_unsaved: Callable[[OSError], Change | None]) -> OSError | None:
        async with self._in_order:
            if self.is_gone:
                return None
            record = self._record(change)
            try:
                if self.is_saved or record.entries:
                    lines, files = self._late_lines + record.line(), {**self._late_files, **change.files}
                    await self._on_thread(partial(self._folder.write, lines, files, is_first=not self.is_saved))
                    self.is_saved, self._late_lines, self._late_files = True, b"", {}
                    if not any(each.is_behind for each in self._keeping.in_memory):
                        self._keeping.outage.end()
            except OSError as error:
                self._keeping.outage.begin(error)
                if instead := if_unsaved(error):
                    record = self._record(instead)
                    self._late_lines += record.line()
                    self._late_files |= instead.files
                    self._apply(record, instead)
                return error
            self._apply(record, change)
            return None

    def _record(self, change: Change) -> Record:
        title = {"title": change.title} if change.title and not self.state.is_titled else {}
        changes: dict[str, Any] = {**change.state, **title, "cameras": tuple(sorted(self.cameras))}
        return Record(
            state=replace(self.state, **changes),
            totals=self.totals + change.spent,
            entries=list(change.entries),
            step=change.step,
            turn=change.turn,
            summary=change.summary,
        )

    def _apply(self, record: Record, change: Change) -> None:
        if not record.state.unanswered:
            self.uploads.mark(self.state.files, answered=True)
        self.uploads.mark(record.state.files, answered=False)
        self.state, self.totals = record.state, record.totals
        if self._transcript:
            self._transcript.apply(record)
        if change.ends_stream:
            self.stream = None
        self._announce(change.spent)

    def _announce(self, spent: Totals) -> None:
        self.changed.fire()
        self._keeping.on_change(self, spent)

    async def _on_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._keeping.threads, work)

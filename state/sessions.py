"""An I/O server's saved sessions: a file each, written in order by one thread."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from providers.messages import Turn
from state import disk
from state.conversation import Conversation, decode, encode, encode_update
from state.json_files import Damaged
from state.outage import Outage

_SUFFIX = ".jsonl"
# Appending keeps a turn's cost level however long the history is; rewriting now and then keeps the file's size level.
_SPARE_RECORDS = 32


@dataclass(slots=True)
class _OnDisk:
    turns: tuple[Turn, ...]
    appended: int = 0


@dataclass(slots=True)
class Loaded:
    conversations: dict[str, Conversation] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class SessionStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer = ThreadPoolExecutor(1, "sessions")
        # The writer's own.
        self._on_disk: dict[str, _OnDisk] = {}
        self._unsaved: dict[str, Conversation | None] = {}
        self._outage = Outage(f"sessions in {folder}")

    async def load(self) -> Loaded:
        try:
            return await asyncio.wrap_future(self._writer.submit(self._load))
        except OSError as error:
            raise disk.StateError(f"cannot use {error.filename or self._folder}: {error.strerror}") from error

    def save(
        self, session_id: str, conversation: Conversation | None, *, afresh: bool = False
    ) -> asyncio.Future[OSError | None]:
        """Make the file match, or delete it for None. Resolves, to the error if any, once that is on disk.

        `afresh` leaves nothing of what the file held before.
        """
        return asyncio.wrap_future(self._writer.submit(self._save, session_id, conversation, afresh))

    async def catch_up(self) -> None:
        """Try again the saves that failed."""
        await asyncio.wrap_future(self._writer.submit(self._catch_up))

    async def close(self) -> None:
        await self.catch_up()
        await asyncio.to_thread(self._writer.shutdown)

    def _catch_up(self) -> None:
        for session_id, conversation in list(self._unsaved.items()):
            self._save(session_id, conversation, afresh=True)

    def _load(self) -> Loaded:
        with disk.if_disk_allows():
            disk.make_folder(self._folder)
        disk.sweep(self._folder)
        loaded = Loaded()
        for path in sorted(self._folder.glob("*" + _SUFFIX)):
            try:
                loaded.conversations[path.stem] = self._read(path)
            except (Damaged, OSError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                aside = disk.set_aside(path)
                loaded.problems.append(f"{path.name} was set aside as {aside.name}: {reason}")
        return loaded

    def _read(self, path: Path) -> Conversation:
        conversation = decode(data := path.read_bytes())
        if data.endswith(b"\n"):  # or else it must be written afresh
            appended = data.count(b"\n") - len(conversation.turns) - 2  # beyond the header, the turns and the state
            self._on_disk[path.stem] = _OnDisk(conversation.turns, appended)
        return conversation

    def _save(self, session_id: str, conversation: Conversation | None, afresh: bool) -> OSError | None:
        path = self._folder / (session_id + _SUFFIX)
        # Forgotten meanwhile, so that after a failure, which may leave half a line, the file is written afresh.
        on_disk = self._on_disk.pop(session_id, None)
        try:
            if conversation is None:
                _delete(path)
            elif on_disk and not afresh and path.exists() and (update := _update(on_disk, conversation)):
                disk.append(path, update)
                self._on_disk[session_id] = _OnDisk(conversation.turns, on_disk.appended + 1)
            else:
                disk.replace(path, encode(conversation))
                self._on_disk[session_id] = _OnDisk(conversation.turns)
        except OSError as error:
            self._outage.begin(error)
            self._unsaved[session_id] = conversation
            return error
        self._unsaved.pop(session_id, None)
        # To be rid of a session that was never saved shows nothing about the disk.
        if conversation and not self._unsaved:
            self._outage.end()
        return None


def _update(on_disk: _OnDisk, conversation: Conversation) -> bytes | None:
    """The line that brings the file up to date, unless it is due a rewrite or one line cannot."""
    old, new = on_disk.turns, conversation.turns
    if on_disk.appended >= _SPARE_RECORDS + 2 * len(new):
        return None
    if new is old:
        return encode_update(conversation, None)
    if len(new) == 1 or (old and new and new[-2] is old[-1] and len(new) <= len(old) + 1):
        return encode_update(conversation, new[-1])
    return None


def _delete(path: Path) -> None:
    with suppress(FileNotFoundError):
        path.stat()  # a read-only disk refuses to delete even what is not there
        path.unlink()
        disk.sync_folder(path.parent)

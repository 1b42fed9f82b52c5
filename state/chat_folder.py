"""One Assistant conversation on disk: its records, and a file for each large thing. Every call here blocks."""

import mmap
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from state import disk
from state.chat import HEADER, Head, Record, decode, decode_head
from state.json_files import Damaged

_RECORDS = "conversation.jsonl"
_DELETED = ".deleted"


class ChatFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._records = path, path / _RECORDS
        self.size = 0  # of all its files

    def head(self) -> Head:
        """Reads only the first and the last whole line."""
        with self._records.open("rb") as file:
            if not (first := file.readline()):
                raise Damaged("it is empty")
            with _mapped(file) as data:
                end = max(0, data.rfind(b"\n"))
                return decode_head(first, data[data.rfind(b"\n", 0, end) + 1 : end])

    def records(self) -> Iterator[Record]:
        with self._records.open("rb") as file:
            yield from decode(file)

    def write(self, lines: bytes, files: Mapping[str, bytes | None], *, is_first: bool) -> None:
        """Files first, so that no record names one that a crash has lost. None removes a file."""
        touched = [self._records, *(self.path / name for name in files)]
        untouched_size = self.size - _size(touched)
        try:
            for name, data in files.items():
                if data is not None:
                    disk.replace(self.path / name, data)
            if is_first:
                disk.replace(self._records, HEADER + lines)
            else:
                self._append(lines)
            for name in (name for name, data in files.items() if data is None):
                with suppress(OSError):
                    (self.path / name).unlink()
        finally:
            self.size = untouched_size + _size(touched)

    def read(self, name: str) -> bytes:
        return (self.path / name).read_bytes()

    def delete(self) -> None:
        """It goes at one stroke. What a crash leaves of it is swept up at the next start."""
        with suppress(FileNotFoundError):
            doomed = self.path.rename(self.path.with_suffix(_DELETED))
            disk.sync_folder(self.path.parent)
            shutil.rmtree(doomed, ignore_errors=True)

    def set_aside(self, error: Damaged | OSError) -> str:
        """Returns a line for the log."""
        reason = error.strerror if isinstance(error, OSError) else error
        try:
            aside = self.path.rename(disk.aside_name(self.path))
        except OSError:
            return f"{self.path} cannot be read: {reason}"
        return f"{self.path} was set aside as {aside.name}: {reason}"

    def _append(self, lines: bytes) -> None:
        with self._records.open("r+b") as file:
            if not os.fstat(file.fileno()).st_size:
                raise FileNotFoundError(2, "its file has been emptied")
            with _mapped(file) as data:
                whole, size = data.rfind(b"\n") + 1, len(data)
        if whole < size:
            os.truncate(self._records, whole)
        disk.append(self._records, lines)


def saved_chats(folder: Path, problems: list[str]) -> list[tuple[ChatFolder, Head]]:
    """One person's."""
    found = []
    for path in sorted(folder.glob("*/")):
        if path.suffix == _DELETED or (not path.suffix and _was_never_saved(path)):
            shutil.rmtree(path, ignore_errors=True)
        elif not path.suffix:
            disk.sweep(path)
            chat = ChatFolder(path)
            try:
                chat.size = _size(path.iterdir())
                found.append((chat, chat.head()))
            except (Damaged, OSError) as error:
                problems.append(chat.set_aside(error))
    return found


def _size(paths: Iterable[Path]) -> int:
    size = 0
    for path in paths:
        with suppress(OSError):
            size += path.stat().st_size
    return size


def _was_never_saved(path: Path) -> bool:
    with suppress(OSError):
        return all(file.suffix == ".tmp" for file in path.iterdir())
    return False


def _mapped(file: BinaryIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

"""Writes that survive a crash, and that only the driver's user can read."""

import errno
import os
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, Self

DAMAGED = ".damaged"  # ends the name of whatever has been set aside
_shared_draft = threading.Lock()
# Files that are to be set aside as soon as the disk allows, with their new names.
_unmoved: dict[Path, Path] = {}


class StateError(Exception):
    """The state folder cannot be used. The message says why."""


class Version(NamedTuple):
    """Differs once a file has been changed or replaced."""

    inode: int
    size: int
    modified: int
    touched: int  # also by a change of owner or mode, or a copy that keeps the time

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@contextmanager
def if_disk_allows() -> Iterator[None]:
    """A full or read-only disk must not keep the driver from starting. Wrong permissions are a mistake, and do."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
            raise


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        sync_folder(path.parent)


def private(path: str, flags: int) -> int:
    """An opener for `open`."""
    return os.open(path, flags, 0o600)


def append(path: Path, data: bytes, *, sync: bool = True) -> None:
    """Add to a file that exists. A failure leaves none of the data."""
    size = path.stat().st_size
    try:
        with path.open("r+b") as file:
            file.seek(size)
            file.write(data)
            file.flush()
            if sync:
                os.fsync(file.fileno())
    except OSError:
        with suppress(OSError):
            os.truncate(path, size)
        raise


def replace(path: Path, data: bytes) -> None:
    """Afterwards, or after a crash, the file is wholly old or wholly new."""
    make_folder(path.parent)
    _move_aside(path)
    with _replacing(path, path.with_name(path.name + ".tmp"), "wb") as file:
        file.write(data)


def set_aside(path: Path) -> Path:
    """For a file that is damaged or from a later version, so that no save destroys it. Returns its new name."""
    aside = _unmoved[path] = aside_name(path)
    with if_disk_allows():
        _move_aside(path)
    return aside


def aside_name(path: Path) -> Path:
    return path.with_name(f"{path.name}.{time.time_ns()}{DAMAGED}")


def sweep(folder: Path) -> None:
    """Removes what a crash left of a replacement."""
    for draft in folder.glob("*.tmp"):
        with suppress(OSError):
            draft.unlink()


def version_of(path: Path) -> Version | None:
    """None if it cannot be seen."""
    try:
        return Version.of(path.stat())
    except OSError:
        return None


def is_read_only(path: Path) -> bool:
    """A replacement needs only the folder's leave, so it would not notice."""
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


def replace_shared(link: Path, data: bytes) -> None:
    """For a file of the installer's: its mode, owner and links to it are kept, and a new one takes its folder's."""
    path = link.resolve()
    old = path.stat() if (exists := path.exists()) else path.parent.stat()
    # Always the same name, so that crashes leave one at most.
    draft = path.with_name(f".{path.name}.aigen.tmp")
    with _shared_draft:
        draft.unlink(missing_ok=True)
        with _replacing(path, draft, "xb") as file:
            for owner in (-1, old.st_gid), (old.st_uid, -1):
                with suppress(PermissionError):
                    os.fchown(file.fileno(), *owner)
            os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode) if exists else old.st_mode & 0o664)
            file.write(data)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _replacing(path: Path, draft: Path, mode: Literal["wb", "xb"]) -> Iterator[BinaryIO]:
    try:
        with open(draft, mode, opener=private) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def _move_aside(path: Path) -> None:
    if path in _unmoved:
        with suppress(FileNotFoundError):
            path.rename(_unmoved[path])
        del _unmoved[path]

"""Writes a backup, whether or not a driver is running."""

import io
import os
import sqlite3
import stat
import tarfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from driver.config import properties, settings
from driver.config.properties import ConfigError
from driver.operation import archive
from driver.operation.layout import Layout, layout_of
from driver.operation.survey import BACKING_UP, BROKEN_LINK, SQLITE_JOURNALS, Survey
from resolvers.backups import is_backup
from state import database, disk
from state.disk import StateError
from state.home import state_folder

_SQLITE = b"SQLite format 3\0"
_LOCK_DEADLINE = 60


def back_up(home: Path, target: Path, now: datetime, *, force: bool, recordings: bool, logs: bool) -> Iterator[str]:
    """Gives the lines of its report. Raises StateError or ConfigError."""
    properties.content(home / settings.FILE)
    try:
        layout = layout_of(home)
    except ConfigError as error:
        layout = Layout(home, home)
        yield f"Warning: the driver would not start on this configuration: {error}"
    survey = Survey(layout, recordings=recordings, logs=logs)
    try:
        _check_target(target, layout, force)
        count = _write(survey, home, target, now)
        status = target.stat()
    except OSError as error:
        raise StateError(f"no backup was written: {error.filename or target}: {error.strerror or error}") from error
    size = max(status.st_size / 1e6, 0.1)
    yield f"wrote {target}: {count:,} files, {size:,.1f} MB, with passwords, keys and conversations"
    if status.st_mode & 0o077:
        yield "Warning: its file system lets others read it."
    reasons = (f"{path}, {reason}" if reason == BROKEN_LINK else reason for path, reason in survey.left_out.items())
    yield from (f"left out: {reason}" for reason in dict.fromkeys(reasons) if reason)
    for option, path in layout.written + layout.read + (layout.recorded if recordings else []):
        if not layout.is_inside(path) and not survey.is_own(Path(os.path.normpath(path))):
            yield f"left out: {path} ({option}), which is outside the home"
    if layout.variables:
        yield f"left out: the secrets of {', '.join(layout.variables)}, which come from the environment"


def _check_target(target: Path, layout: Layout, force: bool) -> None:
    if target.resolve().is_relative_to((layout.root / "www").resolve()):
        raise StateError(f"{target} would be served to browsers; choose a folder outside www")
    if not target.parent.is_dir():
        raise StateError(f"there is no folder {target.parent}")
    if os.path.lexists(target):
        if not force:
            raise StateError(f"{target} exists already; choose another name, or replace it with --force")
        with open(target, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK)) as file:
            if not (target.is_file() and is_backup(file.fileno())):
                raise StateError(f"{target} is not a backup, so it is not replaced; choose another name")


def _write(survey: Survey, home: Path, target: Path, now: datetime) -> int:
    manifest = archive.Manifest(format=archive.FORMAT, version=version("aigen"), made=now, owner=_owner_of(home))
    with TemporaryDirectory(prefix=BACKING_UP, dir=target.parent) as scratch:
        draft = Path(scratch, "backup")
        with open(draft, "wb", opener=disk.private) as file:
            with archive.writing(file, manifest) as tar:
                packer = _Packer(tar, survey, home, Path(scratch, "database"))
                for path in survey.paths(sorted(home.iterdir())):
                    with suppress(FileNotFoundError):
                        packer.add(path)
            _check_state(survey, home)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    disk.sync_folder(target.parent)
    return packer.count


def _check_state(survey: Survey, home: Path) -> None:
    """With the state's disk away, a backup of nothing would pass for a good one, and might replace it."""
    for path, reason in survey.left_out.items():
        if reason == BROKEN_LINK and path.is_relative_to(state_folder(home)):
            raise StateError(f"no backup was written: {path} is {reason}; mount its disk, or remove the link")


def _owner_of(home: Path) -> str:
    with suppress(KeyError):
        return home.owner()
    return ""


class _Packer:
    def __init__(self, tar: tarfile.TarFile, survey: Survey, home: Path, spare: Path) -> None:
        self.count = 0
        self._tar, self._survey, self._home, self._spare = tar, survey, home, spare
        self._folders = {home}
        self._journals: set[str] = set()  # of the databases, whose copies need none

    def add(self, path: Path) -> None:
        is_state = path.is_relative_to(state_folder(self._home))
        if path.parent not in self._folders or str(path) in self._journals or (is_state and path.suffix == ".tmp"):
            return
        status = path.stat(follow_symlinks=self._survey.is_own(path))
        info = tarfile.TarInfo(str(archive.HOME / path.relative_to(self._home)))
        info.mode, info.mtime = stat.S_IMODE(status.st_mode), int(status.st_mtime)
        if stat.S_ISDIR(status.st_mode):
            info.type = tarfile.DIRTYPE
            self._tar.addfile(info)
            self._folders.add(path)
            return
        if stat.S_ISLNK(status.st_mode):
            info.type, info.linkname = tarfile.SYMTYPE, str(path.readlink())
            self._tar.addfile(info)
        elif is_state and path.suffix == ".jsonl":
            data = path.read_bytes()
            info.size = data.rfind(b"\n") + 1  # without a record that is being added
            self._tar.addfile(info, io.BytesIO(data))
        else:
            # A file that is replaced or added to meanwhile is taken as it was when opened.
            with (self._spare if self._copy_database(path) else path).open("rb") as file:
                info.size = os.fstat(file.fileno()).st_size
                self._tar.addfile(info, file)
        self.count += 1

    def _copy_database(self, path: Path) -> bool:
        """False for any other file, and for a damaged one, which is taken as it is."""
        with path.open("rb") as file:
            if file.read(len(_SQLITE)) != _SQLITE or path.suffix == disk.DAMAGED:
                return False
        self._spare.unlink(missing_ok=True)
        deadline = time.monotonic() + _LOCK_DEADLINE

        def progress(status: int, *_: int) -> None:
            if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED) and time.monotonic() > deadline:
                raise sqlite3.OperationalError("another program keeps it locked")

        try:
            with closing(database.open_to_read(path, bool)) as source, closing(sqlite3.connect(self._spare)) as copy:
                copy.execute("PRAGMA synchronous=OFF")
                source.backup(copy, progress=progress)
                copy.execute("PRAGMA journal_mode=DELETE")
        except sqlite3.Error as error:
            path.stat()  # it may have been pruned
            if database.is_damage(error):
                return False
            raise OSError(0, database.reason(error), str(path)) from error
        self._journals.update(f"{path}{ending}" for ending in SQLITE_JOURNALS)
        return True

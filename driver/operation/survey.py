"""Which of a home's files belong in a backup. A restore leaves the others where they are."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from driver.operation.layout import Layout
from resolvers.backups import is_backup
from state import home as places

RESTORING, REPLACED, BACKING_UP = ".restoring-", ".before-restore-", ".backing-up-"
SQLITE_JOURNALS = ("-wal", "-shm", "-journal")
BROKEN_LINK = "a link that leads nowhere"
_RECORDINGS = "recordings; --recordings takes them"


class Survey:
    def __init__(self, layout: Layout, *, recordings: bool = False, logs: bool = False) -> None:
        self.left_out: dict[Path, str] = {}  # with what each is, if that is worth telling
        self._home = home = layout.home
        self._patterns = [] if recordings else layout.recordings
        self._unwanted = {
            places.lock_file(home): "",
            places.sign_ins_file(home): "sign-ins, so that none that has ended comes back",
        }
        if not logs:
            self._unwanted[places.logs_folder(home)] = "logs; --logs takes them"
        if not recordings:
            folders = [places.recordings_folder(home, ""), *(folder for _, folder in layout.recorded)]
            folders = [folder for folder in folders if not layout.root.is_relative_to(folder)]
            self._unwanted |= dict.fromkeys(folders, _RECORDINGS)

    def is_own(self, path: Path) -> bool:
        """Whether it is configuration or state. There, a link stands for what it leads to."""
        return any(path.is_relative_to(folder) for folder in (self._home / "config", places.state_folder(self._home)))

    def paths(self, tops: Iterable[Path], above: frozenset[Path] = frozenset()) -> Iterator[Path]:
        """A folder comes before what it holds, and is listed only when it is reached. Any may be gone by then."""
        for path in tops:
            with suppress(FileNotFoundError):
                mode = path.stat(follow_symlinks=self.is_own(path) and path.exists()).st_mode
                if (reason := self._reason(path, mode, above)) is not None:
                    self.left_out[path] = reason
                    continue
                yield path
                if stat.S_ISDIR(mode):
                    yield from self.paths(_listing(path), above | {path.resolve()})

    def _reason(self, path: Path, mode: int, above: frozenset[Path]) -> str | None:
        if path in self._unwanted:
            return self._unwanted[path]
        if stat.S_ISDIR(mode):
            if path.name.startswith((RESTORING, BACKING_UP, "lost+found")) or path.resolve() in above:
                return ""
            if path.name.startswith(REPLACED):
                return "what a restore replaced"
            return "a Python environment" if os.path.lexists(path / "pyvenv.cfg") else None
        if stat.S_ISLNK(mode):
            return BROKEN_LINK if self.is_own(path) else None
        if not stat.S_ISREG(mode):
            return ""
        if any(pattern.covers(path) for pattern in self._patterns):
            return _RECORDINGS
        with suppress(PermissionError), path.open("rb") as file:
            return "other backups" if is_backup(file.fileno()) else None
        return None


def _listing(folder: Path) -> Iterator[Path]:
    """A conversation's files are written before the records that name them, so they are listed after."""
    yield from (records := sorted(folder.glob("*.jsonl")))
    yield from sorted(set(folder.iterdir()).difference(records))

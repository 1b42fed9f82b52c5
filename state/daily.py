"""A folder of files that each hold a UTC day, or part of one, so that forgetting is deleting a file."""

import re
import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from state import disk

_PARTS = 8  # at the size limit, the oldest eighth goes
_LARGEST_PART = 256_000_000
# On a disk too small for its limit, a folder stops growing in time to leave this share free. It may always have the
# other share, so that something else that fills the disk does not wipe it out.
_LEFT_FREE, _ASSURED = 1 / 40, 1 / 20


class Part(NamedTuple):
    number: int  # in the order of writing, whatever the clock said
    day: date
    path: Path

    @property
    def is_set_aside(self) -> bool:
        return self.path.suffix == ".damaged"

    @property
    def size(self) -> int:
        with suppress(FileNotFoundError):
            return self.path.stat().st_size
        return 0


class DailyFiles:
    def __init__(self, folder: Path, suffix: str, days: int, max_bytes: int) -> None:
        self.folder, self.days, self._suffix, self._max_bytes = folder, days, suffix, max_bytes
        self.part_bytes = min(max_bytes // _PARTS, _LARGEST_PART)
        self._name = re.compile(rf"(\d{{4}}-\d\d-\d\d)\.(\d+){re.escape(suffix)}(\.\d+\.damaged)?")

    def parts(self) -> list[Part]:
        parts = []
        for path in self.folder.glob("*"):
            if match := self._name.fullmatch(path.name):
                with suppress(ValueError):
                    parts.append(Part(int(match[2]), date.fromisoformat(match[1]), path))
        return sorted(parts)

    def part_for(self, day: date, *, fresh: bool = False) -> Part:
        """The file to add to. It may not exist yet."""
        disk.make_folder(self.folder)
        parts = self.parts()
        last = next((part for part in reversed(parts) if part.day == day), None)
        if last and not fresh and not last.is_set_aside and last.size < self.part_bytes:
            return last
        number = parts[-1].number + 1 if parts else 1
        return Part(number, day, self.folder / f"{day}.{number:05}{self._suffix}")

    def prune(self, current: Part) -> None:
        """Counts the days that have files, so that a clock that jumps years ahead costs one day and not all."""
        others = [part for part in self.parts() if part != current]
        expired = sorted({part.day for part in others if part.day < current.day})[: -self.days]
        # A file that a wrong clock dated in the future goes with those written after it.
        last_expired = max((part.number for part in others if part.day in expired), default=0)
        disk_bytes, _, free = shutil.disk_usage(self.folder)
        most = self._max_bytes
        if assured := int(disk_bytes * _ASSURED):  # some shares tell no size
            most = min(most, max(assured, int(sum(part.size for part in others) + free - disk_bytes * _LEFT_FREE)))
            self.part_bytes = min(self.part_bytes, assured // _PARTS)
        room = most - self.part_bytes
        for part in reversed(others):
            is_old = part.day in expired or (part.day > current.day and part.number < last_expired)
            room -= 0 if is_old else part.size
            if is_old or room < 0:
                for path in self.folder.glob(f"{part.path.name}*"):
                    path.unlink()

"""A folder of files that each hold a UTC day, or part of one, so that forgetting is deleting a file."""

import re
import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from state import disk

_PARTS = 16
_LARGEST_PART = 256_000_000
_LONGEST_GAP = 31  # days; a longer one is taken for a step of the clock
# On a disk too small for its limit, a folder stops growing in time to leave this share free. It may always have the
# other share, so that something else that fills the disk does not wipe it out.
_LEFT_FREE, _ASSURED = 1 / 40, 1 / 20
_LEAST_FREE = 32_000_000  # for write-ahead logs, and the last batches


class Part(NamedTuple):
    number: int  # in the order of writing, whatever the clock said
    day: date
    path: Path

    @property
    def is_set_aside(self) -> bool:
        return self.path.suffix == disk.DAMAGED

    @property
    def size(self) -> int:
        with suppress(FileNotFoundError):
            return self.path.stat().st_size
        return 0


class DailyFiles:
    def __init__(self, folder: Path, suffix: str, days: int, max_bytes: int) -> None:
        self.folder, self.days, self._suffix, self._max_bytes = folder, days, suffix, max_bytes
        self.part_bytes = min(max_bytes // _PARTS, _LARGEST_PART)
        self._name = re.compile(rf"(\d{{4}}-\d\d-\d\d)\.(\d+){re.escape(suffix)}(\.\d+{re.escape(disk.DAMAGED)})?")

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
        last = parts[-1] if parts and parts[-1].day == day else None
        if last and not fresh and not last.is_set_aside and last.size < self.part_bytes:
            return last
        number = parts[-1].number + 1 if parts else 1
        return Part(number, day, self.folder / f"{day}.{number:05}{self._suffix}")

    def prune(self, current: Part) -> None:
        """By the order of writing, so that a wrong date neither expires other files nor keeps its own for good."""
        others = [part for part in self.parts() if part != current]
        dawns = _dawns(sorted([*others, current]))
        first_kept = dawns[-self.days - 1] if len(dawns) > self.days else 0
        disk_bytes, _, free = shutil.disk_usage(self.folder)
        most = self._max_bytes
        if assured := int(disk_bytes * _ASSURED):  # some shares tell no size
            spare = free - max(int(disk_bytes * _LEFT_FREE), _LEAST_FREE)
            most = min(most, max(assured, sum(part.size for part in others) + spare))
            self.part_bytes = min(self.part_bytes, assured // _PARTS)
        room = most - max(2 * self.part_bytes, current.size)  # its last batch takes a part past its size
        for part in reversed(others):
            is_old = part.number < first_kept
            room -= 0 if is_old else part.size
            if is_old or room < 0:
                for path in self.folder.glob(f"{part.path.name}*"):
                    path.unlink()


def _dawns(parts: list[Part]) -> list[int]:
    """The numbers of the parts that began a day which follows on an earlier one."""
    days: set[int] = set()
    dawns = []
    for part in parts:
        if (day := part.day.toordinal()) not in days and not days.isdisjoint(range(day - _LONGEST_GAP, day)):
            dawns.append(part.number)
        days.add(day)
    return dawns

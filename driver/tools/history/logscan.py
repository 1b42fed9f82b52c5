"""Searches a log's files from the end, a block at a time, so that size costs time and not memory."""

import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from operator import itemgetter
from pathlib import Path
from time import sleep
from typing import NamedTuple

from driver.site.redaction import tells_of_conversation, without_secrets
from driver.tools.threads import IsLate

_BLOCK = 128 * 1024
_LONGEST_ENTRY = 16 * 1024

Raw = tuple[str, str, str]  # the time as written, the level's mark, and the text


class Format(NamedTuple):
    source: str
    start: str  # a regular expression for an entry's time and mark
    stamp: str  # for strftime, to the second
    zone: tzinfo
    levels: Mapping[str, str]  # by mark
    has_conversations: bool = False
    foreign: tuple[str, ...] = ("",)  # how the entries start that may hold passwords unknown to the driver
    only: re.Pattern[str] | None = None  # how the entries to be shown start; nothing after that is shown or searched


class Entry(NamedTuple):
    time: datetime
    source: str
    level: str
    text: str


@dataclass(slots=True)
class Search:
    start: datetime
    stop: datetime
    levels: frozenset[str]
    text: str  # in lower case
    most: int
    mask: Callable[[str], str]
    is_late: IsLate
    counts: Counter[str] = field(default_factory=Counter)


class Scan:
    """Takes one log's files, newest first. Adds to the search's counts."""

    def __init__(self, search: Search, form: Format) -> None:
        self.entries: list[Entry] = []
        self._search, self._form = search, form
        self._start = re.compile(f"\n{form.start}".encode())
        self._entry = re.compile(f"\n{form.start}(.*(?:\n(?!{_without_groups(form.start)}).*)*)", re.ASCII)
        # In the hour that comes twice in autumn, the later time can read as the earlier.
        self._first, self._last = sorted(
            t.astimezone(form.zone).strftime(form.stamp) for t in (search.start, search.stop)
        )
        self._marks = {mark for mark, level in form.levels.items() if level in search.levels}

    def read(self, path: Path) -> None:
        """Raises OSError, or TimeoutError once the search is late."""
        search = self._search
        for block in self._blocks(path):
            if search.is_late():
                raise TimeoutError
            # Each read frees the interpreter too briefly for the event loop to get it, and restarts the loop's wait.
            sleep(0)
            entries = self._matching(block.decode(errors="replace").replace("\0", ""))
            for mark, count in Counter(map(itemgetter(1), entries)).items():
                search.counts[self._form.levels[mark]] += count
            for stamp, mark, text in entries[::-1][: search.most - len(self.entries)]:
                if time := self._time(stamp):
                    self.entries.append(Entry(time, self._form.source, self._form.levels[mark], self._masked(text)))

    def _matching(self, block: str) -> list[Raw]:
        search, form = self._search, self._form
        if search.text not in block.lower() or not any(f" {mark} " in block for mark in self._marks):
            return []
        first, last, marks = self._first, self._last + "~", self._marks
        entries: list[Raw] = [e for e in self._entry.findall(block) if first <= e[0] < last and e[1] in marks]
        if form.only:
            entries = [(stamp, mark, part[0]) for stamp, mark, text in entries if (part := form.only.match(text))]
        if search.text:
            entries = [entry for entry in entries if search.text in entry[2].lower()]
        if form.has_conversations and tells_of_conversation(block):
            entries = [entry for entry in entries if not tells_of_conversation(entry[2])]
        # Again when masked, or a search would tell what the mask hides. Most blocks have nothing to mask.
        if search.text and without_secrets(search.mask(texts := "\n".join(map(itemgetter(2), entries)))) != texts:
            entries = [entry for entry in entries if search.text in self._masked(entry[2]).lower()]
        return entries

    def _masked(self, text: str) -> str:
        text = self._search.mask(text)
        return without_secrets(text) if text.startswith(self._form.foreign) else text

    def _blocks(self, path: Path) -> Iterator[bytes]:
        """Each holds whole entries, with a line end before each."""
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise OSError(0, "it is not a regular file")
            end, rest, has_entries = status.st_size, b"", False
            while end:
                start = max(0, end - _BLOCK)
                data, end = os.pread(file.fileno(), end - start, start) + rest, start
                data = data if start else b"\n" + data.removeprefix(b"\xef\xbb\xbf")
                cut = match.start() if (match := self._start.search(data)) else len(data)
                rest, has_entries = data[:cut], has_entries or bool(match)
                if len(rest) > _LONGEST_ENTRY:  # cut between words, since half a secret would not be masked
                    rest = rest[:_LONGEST_ENTRY].rpartition(b" ")[0]
                yield data[cut:]
            if rest.strip() and not has_entries:
                raise OSError(0, "no line starts with a time in the expected form")

    def _time(self, stamp: str) -> datetime | None:
        try:
            time = datetime.strptime(stamp[:19], self._form.stamp).replace(tzinfo=self._form.zone)
            return time.replace(microsecond=int(stamp[20:23]) * 1000).astimezone(UTC)
        except ValueError:
            return None


def _without_groups(pattern: str) -> str:
    return pattern.replace("(", "(?:")

"""What the tools for saved files do on the disk."""

import io
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from datapoints.refusal import excerpt
from driver.config.secrets import Secrets
from driver.site.files.pages import Window, page
from driver.site.files.reach import Reach, clean, is_folder
from driver.site.files.search import Findings, Search, search
from driver.site.files.text import Document, is_named_as_log, saved_text
from resolvers.errors import Unavailable
from resolvers.limits import MB

MAX_SEARCHED_FILES = 2_000
MAX_SEARCHED_MB = 256


class Entry(NamedTuple):
    path: Path
    name: str
    size: int | None  # None for a folder
    modified: float


class Listing(NamedTuple):
    entries: list[Entry]
    gaps: list[str]


def entries_of(reach: Reach, paths: Iterable[Path]) -> list[Entry]:
    entries = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            size = None if stat.S_ISDIR(status.st_mode) else status.st_size
            entries.append(Entry(path, reach.name_of(path), size, status.st_mtime))
    return entries


@dataclass(frozen=True)
class Shelf:
    reach: Reach
    secrets: Secrets
    settings: Mapping[str, str] = field(default_factory=dict)  # masked configuration files, by name

    def read(self, written: str, window: Window) -> str | Listing:
        if written in self.settings:
            return page(self._settings_file(written), window)
        path = self._located(written)
        return page(self._document(path), window) if path and not is_folder(path) else self._listing(path)

    def picture(self, written: str) -> Entry | Listing:
        path = self._located(written)
        if path and not is_folder(path):
            with self.reach.open(path):
                return entries_of(self.reach, [path])[0]._replace(path=path.resolve())
        found = self.reach.walk(self.reach.tops(path))
        return Listing(_newest_first(entries_of(self.reach, found.paths)), found.gaps)

    def search(self, written: str, wanted: Search) -> Findings:
        if written in self.settings:
            return search([self._settings_file(written)], wanted, is_one=True)
        pattern = clean(written).lower() if "*" in written else ""
        path = None if pattern else self._located(written)
        if path and not is_folder(path):
            return search([self._document(path)], wanted, is_one=True)
        found = self.reach.walk(self.reach.tops(path))
        entries = [entry for entry in entries_of(self.reach, found.paths) if _matches(entry.name, pattern)]
        settings = [name for name in self.settings if not path and _matches(name, pattern)]
        if not entries and not settings:
            place = excerpt(written or "the installation", 200)
            raise Unavailable("; ".join([f"there is no text file to search in {place}", *found.gaps]))
        chosen = _bounded(_newest_first(entries))
        documents = [*map(self._settings_file, settings), *(self._document(entry.path) for entry in chosen)]
        findings = search(documents, wanted, is_one=False)
        if left_out := len(entries) - len(chosen):
            limits = f"{MAX_SEARCHED_FILES} files and {MAX_SEARCHED_MB} MB"
            findings.gaps.append(f"{left_out} of the files are past the limit of {limits}; give a narrower path")
        findings.gaps += found.gaps
        return findings

    def _located(self, written: str) -> Path | None:
        return self.reach.locate(written) if clean(written) not in ("", ".", "/", "./") else None

    def _listing(self, folder: Path | None) -> Listing:
        found = [self.reach.inside(top) for top in self.reach.tops(folder)]
        entries = entries_of(self.reach, dict.fromkeys(path for each in found for path in each.paths))
        return Listing(entries, [gap for each in found for gap in each.gaps])

    def _document(self, path: Path) -> Document:
        name = self.reach.name_of(path)
        is_log = is_named_as_log(name, Path(os.path.realpath(path)))
        return Document(name, partial(saved_text, self.reach, path, is_log=is_log), self.secrets, is_log)

    def _settings_file(self, name: str) -> Document:
        return Document(name, partial(io.StringIO, self.settings[name]), None)


def _matches(name: str, pattern: str) -> bool:
    pattern = pattern.replace("**/", "*").lstrip("/")
    return fnmatchcase(f"/{name.lower()}", f"*/{pattern or '*'}")


def _newest_first(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: -entry.modified)


def _bounded(entries: list[Entry]) -> list[Entry]:
    """One huge file does not keep the small ones after it out."""
    chosen, room = [], MAX_SEARCHED_MB * MB
    for entry in entries:
        if (entry.size or 0) <= room:
            chosen.append(entry)
            room -= entry.size or 0
    return chosen[:MAX_SEARCHED_FILES]

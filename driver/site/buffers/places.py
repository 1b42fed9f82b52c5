"""Which files the Code Editor may open or make, and their reading and writing. It all blocks."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from datapoints.refusal import Refused, excerpt
from driver.site.buffers.saved import MAX_BYTES, Saved
from driver.site.files.reach import Reach, clean
from driver.site.files.shelf import entries_of
from driver.site.files.sources import Sources
from resolvers.errors import Unavailable
from state.disk import is_read_only, replace_shared

MAX_LISTED = 5_000
_LANGUAGES = {".js": "JavaScript", ".java": "Java", ".json": "JSON", ".jsonl": "JSON", ".css": "CSS"}
_LANGUAGES |= dict.fromkeys((".xml", ".svg", ".html", ".htm"), "XML")
_LONGEST_NAME = 200  # bytes, which leaves room for the name of a save's draft


class Unfit(Refused):
    """A file that is there and may be written, but whose content the editor does not take."""


class Place(NamedTuple):
    name: str
    path: Path
    real: Path
    language: str
    runners: list[str]  # of a source file


class Places:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._reach = sources, sources.reach

    def listing(self) -> dict[str, object]:
        sources = self._sources.all()
        found, known = self._reach.walk(self._reach.tops(None)), {source.entry.path for source in sources}
        others = entries_of(self._reach, [path for path in found.paths if path not in known][:MAX_LISTED])
        groups = [(source.language, source.entry) for source in sources if self._may_list(source.entry.path)]
        groups += [("Other files", entry) for entry in sorted(others, key=lambda entry: entry.name.lower())]
        # A name that is not UTF-8 cannot be sent, or asked for.
        files = [{"group": group, "name": entry.name} for group, entry in groups if entry.name.isprintable()]
        return {
            "files": files,
            "is_complete": not found.gaps and len(others) < MAX_LISTED,
            "rules": self._sources.rules,
            "types": self._reach.types,
        }

    def existing(self, written: str) -> Place:
        try:
            return self.at(self._reach.locate(written))
        except Unavailable as refusal:
            with suppress(Unavailable):
                return self.at(self._sources.one(written).path)
            raise Refused("unknown", str(refusal)) from None

    def new(self, written: str) -> Place:
        """A relative name goes where it would be a source file, or else where its folder is."""
        text = clean(written)
        is_odd = not text.isprintable() or len(text) > 1000 or re.search(r'[*?"<>|]|/$|^$', text)
        if is_odd or any(len(part.encode()) > _LONGEST_NAME for part in text.split("/")):
            raise Refused("invalid", f"{excerpt(text)} is not a name for a file")
        paths = [Path(os.path.normpath(base / text)) for base in self._reach.bases]
        path = min(paths, key=lambda path: (not self._sources.kind_of(path), not os.path.lexists(path.parent)))
        self.admit(path)
        if any(map(os.path.lexists, paths)):
            raise Refused("busy", f"{excerpt(text, 200)} exists already; open it from the list")
        return self.at(path)

    def at(self, path: Path) -> Place:
        real = Path(os.path.realpath(path))
        kind = self._sources.kind_of(path) or self._sources.kind_of(real)
        language, runners = kind or (_LANGUAGES.get(path.suffix.lower(), "Text"), [])
        return Place(self._reach.name_of(path), path, real, language, runners)

    def read(self, place: Place) -> Saved | None:
        """None if there is no such file."""
        self.admit(place.path)
        if not os.path.lexists(place.path):
            return None
        try:
            with self._reach_of(place.path).open(place.path) as file:
                return Saved.of(file.read(MAX_BYTES + 1))
        except Unavailable as refusal:
            raise Refused("invalid", str(refusal)) from None
        except Refused as refusal:
            raise Unfit(refusal.code, f"{excerpt(place.name, 200)}: {refusal}") from None

    def write(self, place: Place, data: bytes) -> None:
        self.admit(path := place.path)
        try:
            if is_read_only(path):
                raise Refused("readonly", f"{place.name} is read-only for the driver's user, so it was not saved")
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_shared(path, data)
        except OSError as error:
            raise Refused("readonly", f"{place.name} could not be saved: {str(error.strerror).lower()}") from None

    def _reach_of(self, path: Path) -> Reach:
        return self._sources.wider_reach if self._sources.kind_of(path) else self._reach

    def _may_list(self, path: Path) -> bool:
        return not self._reach_of(path).refusal(path)

    def admit(self, path: Path) -> None:
        reach = self._reach_of(path)
        if refusal := reach.refusal(path):
            raise Refused("readonly", f"{excerpt(reach.name_of(path), 200)}: {refusal}")
        if not reach.takes(path):
            raise Refused("invalid", f"the Code Editor takes only these types of file: {' '.join(reach.types)}")

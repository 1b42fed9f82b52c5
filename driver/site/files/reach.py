"""The allow-list: which files a tool may open, how they are named, and how to find the right one."""

import difflib
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from datapoints.refusal import excerpt
from resolvers.accents import as_saved
from resolvers.errors import Unavailable
from resolvers.guard import FileGuard

TEXT_TYPES = (
    *(".txt", ".log", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".md"),
    *(".html", ".htm", ".css", ".svg", ".js", ".java", ".hsm", ".hsc"),
)
MAX_ENTRIES = 15_000
# A camera's folder of stills must not use up the whole walk.
MAX_IN_FOLDER = 5_000
_MAX_PATH = 1_000
_MAX_GAPS = 5
_TOO_MANY = "there are too many files to list; give a narrower path"
_PRIVATE = "configuration, keys, saved state, hidden files and a masked camera's recordings are private"


class Found(NamedTuple):
    paths: list[Path]
    gaps: list[str]  # why there may be more


@dataclass(frozen=True)
class Reach:
    guard: FileGuard
    bases: Sequence[Path]  # a relative path is tried in each
    folders: Sequence[Path]  # a file must really be in one
    types: Sequence[str]
    setting: str = "files.folders"  # which adds to the folders

    def locate(self, written: str) -> Path:
        """The file or folder that is meant. A refusal does not tell whether a private or outside file exists."""
        text = clean(written)
        if len(text) > _MAX_PATH or re.search("[\0\ud800-\udfff]", text):
            raise Unavailable(f"{excerpt(text)} is not a valid path")
        meant = [Path(os.path.normpath(base / as_saved(base, text))) for base in self.bases]
        rooted = [Path(os.path.normpath(base / text.lstrip("/"))) for base in self.bases]
        for path in (*meant, *rooted):
            if os.path.lexists(path) and not self.refusal(path):
                return path
        refusals = [self.refusal(path) for path in meant]
        for path, refusal in zip(meant, refusals, strict=True):
            # Otherwise it is only missing from a folder that can be read.
            if refusal and (all(refusals) or refusal == _PRIVATE or _real(path) != path):
                raise Unavailable(f"{excerpt(text, 200)}: {refusal}")
        raise Unavailable(f"there is no {excerpt(text, 200)} that can be read{self._advice(text)}")

    @contextmanager
    def open(self, path: Path) -> Iterator[BufferedReader]:
        try:
            if refusal := self.refusal(path):
                raise Unavailable(refusal)
            if not (self.takes(path) and self.takes(_real(path))):
                raise Unavailable(f"only these types of file are read: {' '.join(self.types)}")
            with self.guard.open(path) as file:
                yield file
        except Unavailable as refusal:
            raise Unavailable(f"{excerpt(self.name_of(path), 200)}: {refusal}") from None

    def takes(self, path: Path) -> bool:
        return re.sub(r"(?<=\.log)[.-][\d-]+$", "", path.name.lower()).endswith(tuple(self.types))

    def name_of(self, path: Path) -> str:
        """Relative, unless `locate` would then find another file."""
        for index, base in enumerate(self.bases):
            for folder in base, _real(base):
                if path.is_relative_to(folder):
                    relative = path.relative_to(folder)
                    if not any(os.path.lexists(earlier / relative) for earlier in self.bases[:index]):
                        return str(relative)
        return str(path)

    def tops(self, folder: Path | None) -> list[Path]:
        return [folder] if folder else self._real_folders

    def inside(self, folder: Path) -> Found:
        """Its folders, and its files of the right types."""
        try:
            with os.scandir(folder) as scan:
                entries = list(islice(scan, MAX_IN_FOLDER + 1))
        except OSError as error:
            return Found([], [f"the folder {excerpt(folder.name)} cannot be listed: {str(error.strerror).lower()}"])
        suitable = (Path(entry) for entry in entries if self.takes(Path(entry.name)) or is_folder(entry))
        paths = sorted(path for path in suitable if not self.refusal(path))
        return Found(paths, [_TOO_MANY] * (len(entries) > MAX_IN_FOLDER))

    def walk(self, tops: Iterable[Path]) -> Found:
        """Files, the shallowest first."""
        files: list[Path] = []
        gaps: list[str] = []
        waiting, seen, room = deque(tops), set(), MAX_ENTRIES
        while waiting and room > 0:
            if (real := _real(folder := waiting.popleft())) not in seen:
                seen.add(real)
                found = self.inside(folder)
                gaps += found.gaps
                room -= MAX_IN_FOLDER if _TOO_MANY in found.gaps else len(found.paths)
                for path in found.paths:
                    (waiting if is_folder(path) else files).append(path)
        return Found(files, list(dict.fromkeys([_TOO_MANY] * bool(waiting) + gaps))[:_MAX_GAPS])

    def refusal(self, path: Path) -> str:
        """Why its place rules it out, whether or not it exists. Empty if it does not."""
        real = _real(path)
        if not any(real.is_relative_to(folder) for folder in self._real_folders):
            return f"it is outside the folders that can be read here; the installer can add one in {self.setting}"
        return _PRIVATE if self.guard.hides(path) or (real != path and self.guard.hides(real)) else ""

    @cached_property
    def _real_folders(self) -> list[Path]:
        return list(dict.fromkeys(map(_real, self.folders)))

    def _advice(self, text: str) -> str:
        names = [self.name_of(path) for path in self.walk(self.tops(None)).paths[:MAX_IN_FOLDER]]
        if near := nearest(text, names):
            return f"; did you mean {near}?"
        return "; with no path, this tool lists what there is"


def clean(written: str) -> str:
    return written.strip().strip("\"'`").removeprefix("file:").replace("\\", "/")


def nearest(written: str, names: Sequence[str]) -> str:
    """Up to three, for a message."""
    wanted = Path(written).name.lower()
    endings = [Path(name).name.lower() for name in names]
    close = difflib.get_close_matches(wanted, set(endings), cutoff=0.7)
    near = [name for match in close for name, ending in zip(names, endings, strict=True) if ending == match]
    return " or ".join(excerpt(name, 200) for name in near[:3])


def is_folder(path: os.PathLike[str]) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises where access is denied


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))

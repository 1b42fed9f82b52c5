"""The installer's documents in docs.folders: which there are, and what is left out."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from resolvers.errors import Unavailable
from resolvers.guard import FileGuard
from resolvers.limits import MB
from resolvers.text import plain_text
from state.disk import Version, version_of

FILE_MB, TOTAL_MB, MOST_FILES, MOST_ENTRIES = 2, 20, 2_000, 20_000
_TEXT = (".md", ".markdown", ".txt")
# Worth naming, since the installer meant them to be read. Pictures and the like are only counted.
_OTHER_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".htm", ".html", ".xls", ".xlsx", ".csv")
_NOT_TEXT = "not Markdown or text"
PRIVATE = "private or unreadable"


class SiteFile(NamedTuple):
    path: Path
    target: Path  # where it really lies
    version: Version

    def is_unchanged(self) -> bool:
        return real_paths([self.path]) == [self.target] and version_of(self.path) == self.version


class Listing:
    """The folders at one moment. A file is named site/<folder>/<path>, which is never a page of the manual."""

    def __init__(
        self, folders: Sequence[Path], guard: FileGuard, clean: Callable[[str], str], is_late: Callable[[], bool]
    ) -> None:
        self.files: dict[str, SiteFile] = {}
        self.left_out: dict[str, list[str]] = defaultdict(list)  # names by reason; the empty one is not told
        self.roots = real_paths(folders)
        self._guard, self._clean, self._is_late = guard, clean, is_late
        self._seen: set[Path] = set()
        self._bytes = self._entries = 0
        names: list[str] = []
        for folder, root in zip(folders, self.roots, strict=True):
            names.append(name := folder.name if folder.name.strip(".") else root.name)
            label = f"site/{name}" + (f"-{names.count(name)}" if names.count(name) > 1 else "")
            waiting = [(clean(label), root)]
            while waiting:
                waiting += reversed(list(self._enter(*waiting.pop())))

    def _enter(self, label: str, folder: Path) -> Iterator[tuple[str, Path]]:
        """Takes its files, and yields its subfolders."""
        if self._guard.hides(folder):
            self.left_out[PRIVATE].append(f"{label}/")
            return
        entries = []
        try:
            with os.scandir(folder) as listed:
                for entry in listed:
                    self._entries += 1
                    if self._entries > MOST_ENTRIES or self._is_late():
                        self.left_out[f"over {MOST_ENTRIES:,} entries, or too slow to list"].append(f"{label}/")
                        break
                    entries.append(entry)
        except OSError as error:
            self.left_out[str(error.strerror).lower()].append(f"{label}/")
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            name = self._clean(f"{label}/{os.fsencode(entry.name).decode(errors='backslashreplace')}")
            try:
                if entry.is_dir(follow_symlinks=False):
                    yield name, Path(entry)
                else:
                    self._take(name, Path(entry))
            except OSError as error:
                self.left_out[str(error.strerror).lower()].append(name)

    def _take(self, name: str, path: Path) -> None:
        target = Path(os.path.realpath(path)) if path.is_symlink() else path
        if not any(target.is_relative_to(root) for root in self.roots):
            self.left_out["a link out of docs.folders"].append(name)
        elif target in self._seen or target.is_dir():
            return  # reached by its own name
        elif path.suffix.lower() not in _TEXT:
            self.left_out[_NOT_TEXT].append(name if path.suffix.lower() in _OTHER_DOCUMENTS else "")
        elif (status := path.stat()).st_size > FILE_MB * MB:
            self.left_out[f"over {FILE_MB} MB"].append(name)
        elif len(self.files) >= MOST_FILES or self._bytes + status.st_size > TOTAL_MB * MB:
            self.left_out[f"past {MOST_FILES:,} files or {TOTAL_MB} MB in all"].append(name)
        else:
            self._seen.add(target)
            self._bytes += status.st_size
            self.files[name] = SiteFile(path, target, Version.of(status))


def real_paths(paths: Sequence[Path]) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in paths]


def read_text(guard: FileGuard, file: SiteFile) -> str:
    """Raises Unavailable."""
    try:
        data = guard.read(str(file.path), FILE_MB)
    except Unavailable:
        raise Unavailable(PRIVATE) from None
    try:
        return plain_text(data)
    except Unavailable:
        raise Unavailable("not saved as UTF-8") from None

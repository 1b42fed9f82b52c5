"""The EVENTS and Java source files, and who runs each."""

import glob
import io
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple, TextIO

from datapoints.refusal import excerpt
from driver.config.load import Config
from driver.config.secrets import Secrets
from driver.site.files.pages import Window, page
from driver.site.files.reach import MAX_IN_FOLDER, TEXT_TYPES, Reach, clean, nearest
from driver.site.files.shelf import Entry, entries_of
from driver.site.files.text import Document, printable, saved_text
from resolvers.errors import Unavailable
from resolvers.guard import FileGuard
from resolvers.limits import MB

JAR = "hsyco.jar"
MAX_JAVA_MB = 32
_HSYCO_EVENTS = ("events.txt", "events/*.txt", "plugins/*/events/*.txt")
_JAVA_FOLDERS = ("com/hsyco", "plugins", "drivers")
_JAVA = tuple(f"{folder}/**/*.java" for folder in _JAVA_FOLDERS)
# A nested class has a name after its $, and an anonymous one a number.
_CLASS_FILE = re.compile(r"((?:[A-Za-z_]\w*/)*[A-Za-z_]\w*(?:\$[A-Za-z_]\w*)*)\.class", re.ASCII)


class Source(NamedTuple):
    entry: Entry
    language: str
    runners: list[str]
    is_unsaved: bool


class Unsaved(NamedTuple):
    """A source file's text in the Code Editor. It may have no file yet."""

    path: Path
    text: str
    changed: float


@dataclass(frozen=True)
class Sources:
    reach: Reach
    secrets: Secrets
    home: Path
    root: Path
    rules: Sequence[str]
    unsaved: Mapping[Path, Unsaved] = field(default_factory=dict)  # by real path

    def open(self, path: Path) -> AbstractContextManager[TextIO]:
        """All source text comes through here, unmasked."""
        if unsaved := self._unsaved(path):
            return io.StringIO(unsaved.text)
        return saved_text(self.wider_reach, path)

    def all(self) -> list[Source]:
        runners: dict[str, tuple[Path, list[str]]] = {}
        for runner, folder, patterns in self._events():
            for path in self._files(folder, patterns):
                _, names = runners.setdefault(os.path.realpath(path), (path, []))
                names += [runner] * (runner not in names)
        events = [
            Source(entry, "EVENTS", names, bool(self._unsaved(path)))
            for path, names in runners.values()
            for entry in self._entries([path])
        ]
        return events + [Source(entry, "Java", ["HSYCO"], bool(self._unsaved(entry.path))) for entry in self._java()]

    def kind_of(self, path: Path) -> tuple[str, list[str]] | None:
        """The language and runners that a file of this name has, or would have."""
        if runners := [runner for runner, folder, patterns in self._events() if _fits(path, folder, patterns)]:
            return "EVENTS", runners
        return ("Java", ["HSYCO"]) if _fits(path, self.root, _JAVA) else None

    def one(self, written: str) -> Entry:
        return self._one(written, [source.entry for source in self.all()])

    def read(self, written: str, window: Window) -> str:
        entry = self.one(written)
        note = "This is the Code Editor's unsaved text, which is not in effect.\n" * bool(self._unsaved(entry.path))
        return note + page(self._document(entry), window._replace(max_bytes=window.max_bytes - len(note)))

    def stage(self, written: str, folder: Path) -> tuple[list[str], list[str]]:
        """Copies the Java files for the compiler. Gives those copies that `written` names, and what was left out."""
        if not (java := self._java()):
            raise Unavailable(f"there is no Java source in {', '.join(_JAVA_FOLDERS)} of hsyco.root")
        if sum(entry.size or 0 for entry in java) > MAX_JAVA_MB * MB:
            raise Unavailable(f"there is more than {MAX_JAVA_MB} MB of Java source")
        within = clean(written).strip("/.")
        wanted = [entry for entry in java if Path(entry.name).is_relative_to(within)] or [self._one(written, java)]
        copies, refusals = [], []
        # A file that is left out is told even if it was not asked for, since those that use it will have errors.
        for entry in dict.fromkeys([*wanted, *java]):
            copy = folder / entry.path.relative_to(self.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            try:
                with self.open(entry.path) as file:
                    copy.write_text(file.read(), "utf-8")
                if entry in wanted:
                    copies.append(str(copy))
            except Unavailable as refusal:
                refusals.append(str(refusal))
        if not copies:
            raise Unavailable(refusals[0])
        return copies, refusals

    def quote(self, places: Sequence[tuple[str, int]]) -> list[str]:
        """The start of the masked line at each place in a Java file."""
        names = {name for name, _ in places}
        texts = {entry.name: dict(self._document(entry).lines()) for entry in self._java() if entry.name in names}
        return [printable(texts.get(name, {}).get(line, "-").strip()[:200]) for name, line in places]

    def classes(self) -> list[str]:
        """In hsyco.jar and beside the sources, by their binary names."""
        compiled = _matching(self.root, [f"{folder}/**/*.class" for folder in _JAVA_FOLDERS])
        files = [str(path.relative_to(self.root)) for path in compiled]
        if self.has_jar():
            try:
                with zipfile.ZipFile(self.root / JAR) as jar:
                    files += jar.namelist()
            except zipfile.BadZipFile:
                raise Unavailable(f"{JAR} is damaged") from None
        return class_names(files)

    def has_jar(self) -> bool:
        return (self.root / JAR).is_file()

    @cached_property
    def wider_reach(self) -> Reach:
        """The rules may be anywhere that their patterns name, and have any ending."""
        fixed = [takewhile(lambda part: not re.search(r"[*?\[]", part), Path(each).parts) for each in self.rules]
        named = [self.home.joinpath(*parts) for parts in fixed]
        endings = {Path(each).suffix.lower() for each in self.rules if "*" not in Path(each).suffix}
        return replace(self.reach, folders=[*self.reach.folders, *named], types=sorted({".java", ".txt", *endings}))

    def _java(self) -> list[Entry]:
        return self._entries(self._files(self.root, _JAVA))

    def _events(self) -> list[tuple[str, Path, Sequence[str]]]:
        return [("aigen", self.home, self.rules), ("HSYCO", self.root, _HSYCO_EVENTS)]

    def _files(self, folder: Path, patterns: Sequence[str]) -> list[Path]:
        new = (each.path for each in self.unsaved.values() if _fits(each.path, folder, patterns))
        return list(dict.fromkeys([*_matching(folder, patterns), *new]))

    def _entries(self, paths: Sequence[Path]) -> list[Entry]:
        entries = []
        for path in paths:
            if unsaved := self._unsaved(path):
                entries.append(Entry(path, self.reach.name_of(path), len(unsaved.text.encode()), unsaved.changed))
            else:
                entries += entries_of(self.reach, [path])
        return entries

    def _unsaved(self, path: Path) -> Unsaved | None:
        return self.unsaved.get(Path(os.path.realpath(path))) if self.unsaved else None

    def _one(self, written: str, entries: list[Entry]) -> Entry:
        text = os.path.normpath(clean(written))
        exact = [entry for entry in entries if text in (entry.name, str(entry.path))]
        alike = [entry for entry in entries if f"/{entry.name}".lower().endswith(f"/{text.lower().lstrip('/')}")]
        if len(found := exact or alike) == 1:
            return found[0]
        near = nearest(text[:200], [entry.name for entry in entries])
        advice = f"did you mean {near}?" if near else "hsyco_source_list lists them"
        raise Unavailable(f"{excerpt(written, 200)} is not one of the source files; {advice}")

    def _document(self, entry: Entry) -> Document:
        return Document(entry.name, partial(self.open, entry.path), self.secrets)


def sources_of(config: Config, guard: FileGuard) -> Sources:
    folders = [config.root, config.home, *(config.home / folder for folder in config.site.files_folders)]
    folders = list(dict.fromkeys(folder.resolve() for folder in folders))
    reach = Reach(guard, folders, folders, TEXT_TYPES)
    return Sources(reach, config.secrets, config.home.resolve(), guard.root, config.site.rules)


def class_names(files: Sequence[str]) -> list[str]:
    return [match[1].replace("/", ".") for file in files if (match := _CLASS_FILE.fullmatch(file))]


def _fits(path: Path, folder: Path, patterns: Sequence[str]) -> bool:
    """Whether `_matching` would find it, were it there."""

    def fits(parts: Sequence[str], wanted: Sequence[str]) -> bool:
        if not parts or not wanted:
            return not parts and not wanted
        if wanted[0] == "**":
            return len(wanted) == 1 or fits(parts, wanted[1:]) or fits(parts[1:], wanted)
        return fnmatchcase(parts[0], wanted[0]) and fits(parts[1:], wanted[1:])

    whole = (Path(os.path.normpath(Path(glob.escape(str(folder)), pattern))) for pattern in patterns)
    return not path.name.endswith("~") and any(fits(path.parts, pattern.parts) for pattern in whole)


def _matching(folder: Path, patterns: Sequence[str]) -> list[Path]:
    """As the rules are found: without dotfiles and editors' backups."""
    names = (
        name
        for pattern in patterns
        for name in sorted(islice(glob.iglob(pattern, root_dir=folder, recursive=True), MAX_IN_FOLDER))  # noqa: PTH207
    )
    paths = (Path(os.path.normpath(folder / name)) for name in names if not name.endswith("~"))
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 - Path.is_file raises where access is denied

"""The saved projects: www/projects/<name>/index.xml in hsyco.root, or in one of its plugins."""

import asyncio
import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from datapoints.refusal import Refused, excerpt
from driver.changes import Signal
from driver.config.load import Config
from driver.site.projects.document import KEY, MAX_BYTES, Document, Element
from state.disk import Version, is_read_only, replace_shared

NAME = re.compile(r"\w[\w.-]{0,63}")
_CACHED = 16
# Within this time a file can change again and keep its times, on a file system with a coarse clock.
_UNSETTLED_SECONDS = 2


class Saved(NamedTuple):
    name: str
    data: bytes
    revision: str
    document: Document  # shared, and so not to be edited: make another from `data`
    elements: dict[str, Element]  # by key


class _Read(NamedTuple):
    identity: object  # None if it cannot be relied on
    revision: str
    outcome: Saved | Refused


class Projects:
    """Its methods raise Refused."""

    def __init__(self, config: Config) -> None:
        self._root, self._mask = config.root, config.secrets.mask
        self._cache: dict[str, _Read] = {}
        self._turn = asyncio.Lock()
        self.saved = Signal()

    async def names(self) -> list[str]:
        return await asyncio.to_thread(self._names)

    async def load(self, name: str) -> Saved:
        async with self._turn:
            return await asyncio.to_thread(self._load, name)

    async def save(self, name: str, data: bytes, replaces: str | None) -> Saved:
        """`replaces` is the revision that must be on disk, or else the code is `busy`. None makes a new project."""
        async with self._turn:
            saved = await asyncio.to_thread(self._save, name, data, replaces)
        self.saved.fire()
        return saved

    async def revision(self, name: str) -> str | None:
        """Of what is on disk, even if it cannot be loaded. None if there is nothing."""
        async with self._turn:
            return await asyncio.to_thread(self._revision, name)

    async def folder(self, name: str) -> Path:
        """Where it is, or where a new one would be."""
        return (await asyncio.to_thread(self._place, name)).parent

    def _folders(self) -> list[Path]:
        """The installation's own comes first, and hides a plugin's project of the same name."""
        return [self._root / "www/projects", *sorted(self._root.glob("plugins/[!.]*/www/projects"))]

    def _names(self) -> list[str]:
        with _explained("the projects cannot be listed"):
            files = [path for folder in self._folders() for path in folder.glob("*/index.xml") if path.is_file()]
        return sorted({path.parent.name for path in files if NAME.fullmatch(path.parent.name)})

    def _find(self, name: str) -> Path | None:
        paths = (folder / name / "index.xml" for folder in self._folders())
        return next(filter(Path.is_file, paths), None) if NAME.fullmatch(name) else None

    def _place(self, name: str) -> Path:
        if not NAME.fullmatch(name):
            raise Refused("invalid", "a project's name has up to 64 letters, digits, _, - and ., and no spaces")
        return self._find(name) or self._root / "www/projects" / name / "index.xml"

    def _read(self, name: str) -> _Read | None:
        with _explained(f"the project {excerpt(name)} cannot be read"):
            if not (path := self._find(name)):
                return None
            status, known = path.stat(), self._cache.get(name)
            identity = path, Version.of(status)
            if known and known.identity == identity:
                return known
            is_settled = abs(time.time() - status.st_ctime) > _UNSETTLED_SECONDS
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        revision = _revision_of(data)
        outcome = known.outcome if known and known.revision == revision else self._parsed(name, data)
        return self._keep(name, _Read(identity if is_settled else None, revision, outcome))

    def _keep(self, name: str, read: _Read) -> _Read:
        self._cache.pop(name, None)
        self._cache[name] = read
        if len(self._cache) > _CACHED:
            del self._cache[next(iter(self._cache))]
        return read

    def _parsed(self, name: str, data: bytes) -> Saved | Refused:
        try:
            document = Document(data)
        except Refused as refusal:
            return Refused(refusal.code, f"the project {excerpt(name)} cannot be used: {self._mask(str(refusal))}")
        elements = {each.get(KEY, ""): each for each in document.root.iter(etree.Element)}
        return Saved(name, data, _revision_of(data), document, elements)

    def _revision(self, name: str) -> str | None:
        return read.revision if (read := self._read(name)) else None

    def _load(self, name: str) -> Saved:
        if not (read := self._read(name)):
            raise no_such_project(name)
        if isinstance(read.outcome, Refused):
            raise Refused(read.outcome.code, str(read.outcome))
        return read.outcome

    def _save(self, name: str, data: bytes, replaces: str | None) -> Saved:
        with _explained(f"the project {excerpt(name)} cannot be saved"):
            path = self._place(name)
            if isinstance(saved := self._parsed(name, data), Refused):
                raise saved
            # UI attributes know no case, nor do some file systems.
            if replaces is None and name.lower() in map(str.lower, self._names()):
                raise Refused("busy", f"there is a project {excerpt(name)} already")
            if self._revision(name) != replaces:
                raise Refused("busy", f"the file of the project {excerpt(name)} has changed since it was opened")
            if is_read_only(path):
                raise Refused("readonly", f"the file of the project {excerpt(name)} is read-only, so it was not saved")
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_shared(path, data)
        self._keep(name, _Read(None, saved.revision, saved))
        return saved


def no_such_project(name: str) -> Refused:
    return Refused("unknown", f"there is no project {excerpt(name)}")


def _revision_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused("offline", f"{what}: {str(error.strerror).lower()}") from None

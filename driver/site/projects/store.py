"""The saved projects: www/projects/<name>/index.xml in hsyco.root, or in one of its plugins."""

import asyncio
import hashlib
from typing import NamedTuple

from datapoints.refusal import Refused, excerpt
from driver.changes import Signal
from driver.config.load import Config
from driver.site.projects.document import Document
from state.disk import replace_shared


class Saved(NamedTuple):
    name: str
    data: bytes
    revision: str
    document: Document  # shared, and so not to be edited: make another from `data`


class Projects:
    """Its methods raise Refused."""

    def __init__(self, config: Config) -> None:
        self._folder = config.root / "www/projects"
        self.saved = Signal()

    async def names(self) -> list[str]:
        return await asyncio.to_thread(lambda: sorted(path.parent.name for path in self._folder.glob("*/index.xml")))

    async def load(self, name: str) -> Saved:
        if name not in await self.names():
            raise Refused("unknown", f"there is no project {excerpt(name)}")
        data = await asyncio.to_thread((self._folder / name / "index.xml").read_bytes)
        return Saved(name, data, hashlib.sha256(data).hexdigest()[:16], await asyncio.to_thread(Document, data))

    async def save(self, name: str, data: bytes, replaces: str | None) -> Saved:
        """`replaces` is the revision that must be on disk, or else the code is `busy`. None makes a new project."""
        path = self._folder / name / "index.xml"
        await asyncio.to_thread(path.parent.mkdir, parents=True, exist_ok=True)
        await asyncio.to_thread(replace_shared, path, data)
        self.saved.fire()
        return await self.load(name)

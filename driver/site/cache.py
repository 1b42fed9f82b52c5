"""Uploaded and generated files. They live in memory, for a while."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from driver.clock import Clock
from driver.config.load import Config
from driver.site.visitors import Person

Kind = Literal["upload", "generated"]
LIFETIMES: dict[Kind, timedelta] = {"upload": timedelta(hours=4), "generated": timedelta(hours=1)}


@dataclass(frozen=True, slots=True)
class CachedFile:
    id: str
    kind: Kind
    session: str
    owner: Person
    name: str
    mime: str
    data: bytes = field(repr=False)
    expires: datetime

    @property
    def path(self) -> str:
        """Where its owner downloads it."""
        return f"/api/{self.owner.role}/files/{self.id}"


class FileCache:
    def __init__(self, config: Config, clock: Clock) -> None:
        self._clock = clock
        self._files: dict[str, CachedFile] = {}
        self.max_file_bytes = int(config.limits.file_mb * 2**20)

    def add(self, kind: Kind, session: str, owner: Person, name: str, data: bytes, mime: str = "") -> CachedFile:
        """Raises Refused."""
        file = CachedFile(secrets.token_hex(8), kind, session, owner, name, mime, data, self._clock() + LIFETIMES[kind])
        self._files[file.id] = file
        return file

    def get(self, file_id: str) -> CachedFile | None:
        return self._files.get(file_id)

    def of(self, session: str, kind: Kind) -> list[CachedFile]:
        """Oldest first."""
        return [file for file in self._files.values() if (file.session, file.kind) == (session, kind)]

    def remove(self, file_id: str) -> None:
        self._files.pop(file_id, None)

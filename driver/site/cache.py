"""Uploaded and generated files. They live in memory, for a while."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from datapoints.refusal import Refused
from driver.clock import Clock
from driver.config.load import Config
from driver.site.files.names import mime_of, safe_name
from driver.site.visitors import Person
from resolvers.limits import MB

Kind = Literal["upload", "generated"]
LIFETIMES: dict[Kind, timedelta] = {"upload": timedelta(hours=4), "generated": timedelta(hours=1)}
MOST: dict[Kind, int] = {"upload": 128, "generated": 64}
OCCUPANTS_SHARE = 1 / 4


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
    """Each use begins by dropping what has expired."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self._clock = clock
        self._files: dict[str, CachedFile] = {}  # oldest first
        self._max_bytes = int(config.assistant.cache_mb * MB)
        megabytes, setting = min(
            (config.limits.file_mb, "limits.file_mb"), (config.assistant.cache_mb, "assistant.cache.mb")
        )
        self.max_file_bytes = int(megabytes * MB)
        self.too_large = f"the file is larger than {megabytes:g} MB ({setting})"

    def add(self, kind: Kind, session: str, owner: Person, name: str, data: bytes) -> CachedFile:
        """Raises Refused."""
        return self.add_all(kind, session, owner, [(name, data)])[0]

    def add_all(
        self, kind: Kind, session: str, owner: Person, contents: Sequence[tuple[str, bytes]]
    ) -> list[CachedFile]:
        """Takes names with their data, and stores all or none. Raises Refused."""
        self._drop_expired()
        sizes = [len(data) for _, data in contents]
        if max(sizes, default=0) > self.max_file_bytes:
            raise Refused("limit", self.too_large)
        if len(sizes) > MOST[kind] or sum(sizes) > self._max_bytes:
            most = f"{MOST[kind]} such files, and {self._max_bytes / MB:g} MB (assistant.cache.mb)"
            raise Refused("limit", f"the cache holds at most {most}")
        expires, added = self._clock() + LIFETIMES[kind], []
        for written, data in contents:
            name = safe_name(written)
            added.append(CachedFile(secrets.token_hex(8), kind, session, owner, name, mime_of(name), data, expires))
        self._make_room(added, MOST[kind], lambda file: file.kind == kind)
        self._make_room(added, self._max_bytes, lambda file: len(file.data))
        self._files |= {file.id: file for file in added}
        return added

    def get(self, file_id: str) -> CachedFile | None:
        self._drop_expired()
        return self._files.get(file_id)

    def of(self, session: str, kind: Kind) -> list[CachedFile]:
        """Oldest first."""
        self._drop_expired()
        return [file for file in self._files.values() if (file.session, file.kind) == (session, kind)]

    def remove(self, file_id: str) -> None:
        self._drop_expired()
        self._files.pop(file_id, None)

    def _drop_expired(self) -> None:
        now = self._clock()
        self._files = {file.id: file for file in self._files.values() if now < file.expires}

    def _make_room(self, added: list[CachedFile], most: int, weight: Callable[[CachedFile], int]) -> None:
        """The oldest go, but first those of an occupant who has more than a share, so that a flood drowns itself."""
        held = Counter[Person]()
        for file in *self._files.values(), *added:
            held[file.owner] += weight(file)
        while held.total() > most:
            stored = list(filter(weight, self._files.values()))
            surplus = (f for f in stored if f.owner.role == "client" and held[f.owner] > most * OCCUPANTS_SHARE)
            evicted = self._files.pop(next(surplus, stored[0]).id)
            held[evicted.owner] -= weight(evicted)

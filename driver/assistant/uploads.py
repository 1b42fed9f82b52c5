"""A conversation's uploads: which are tags in the composer, and which a model may read."""

from collections.abc import Sequence

from datapoints.refusal import Refused
from driver.site.cache import CachedFile, FileCache
from driver.site.visitors import Person


class Uploads:
    def __init__(self, session: str, owner: Person, cache: FileCache, most: int) -> None:
        self._session, self._owner, self._cache, self._most = session, owner, cache, most
        self._sent: set[str] = set()
        self._answered: set[str] = set()  # no longer tags, but there for later questions until they expire

    def tags(self) -> list[CachedFile]:
        return [file for file in self._cache.of(self._session, "upload") if file.id not in self._answered]

    def require_room(self) -> None:
        if len(self.tags()) >= self._most:
            raise Refused("limit", f"a message takes at most {self._most} files")

    def add(self, name: str, data: bytes) -> CachedFile:
        self.require_room()
        return self._cache.add("upload", self._session, self._owner, name, data)

    def remove(self, file_id: str) -> None:
        """One that has expired is as good as removed."""
        if any(file.id == file_id for file in self._cache.of(self._session, "upload")):
            self._cache.remove(file_id)

    def chosen(self, ids: Sequence[str]) -> list[CachedFile]:
        tags = {file.id: file for file in self.tags()}
        if any(file_id not in tags for file_id in ids):
            raise Refused("invalid", "an attached file has expired or was removed; attach it again")
        return [tags[file_id] for file_id in dict.fromkeys(ids)]

    def mark(self, ids: Sequence[str], *, answered: bool) -> None:
        (self._answered if answered else self._sent).update(ids)

    def was_sent(self, file: CachedFile) -> bool:
        return file.id in self._sent

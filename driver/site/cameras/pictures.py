"""The pictures that answers were based on, each under an unguessable link for a while."""

import asyncio
import secrets
from base64 import b64decode
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from datapoints.names import root_of
from datapoints.table import Table
from driver.config.load import Config
from providers.messages import Media

PATH = "/picture/"
MAX_BYTES = 64 * 2**20
_OVERHEAD = 1_000  # bytes of memory, so that many small pictures count too

# Hears a session's or task's name and its JPEGs, before its answer is announced. None are left once they are withdrawn.
Viewer = Callable[[str, list[bytes]], None]


@dataclass(slots=True, eq=False)
class _Showing:
    """One answer's pictures."""

    name: str
    keys: list[str]
    expiry: asyncio.TimerHandle | None = None


class Pictures:
    """A link outlasts its datapoint, since a phone may fetch it after the next answer or a close."""

    def __init__(self, config: Config, table: Table) -> None:
        self.viewers: dict[str, Viewer] = {}  # by I/O server
        self._table = table
        self._base = config.http.public_url + PATH if config.http_address else ""
        self._minutes = {ioserver.name: ioserver.picture_minutes for ioserver in config.ioservers}
        self._frames: dict[str, Media] = {}
        self._bytes = 0
        self._kept: dict[_Showing, None] = {}  # the oldest first
        self._current: dict[str, _Showing] = {}

    def show(self, name: str, frames: Sequence[Media]) -> dict[str, str]:
        """The datapoints to commit with the answer of the session or task `name`. No frames withdraw the last ones."""
        frames = [frame for frame in frames if frame.mime == "image/jpeg"]
        earlier = self._current.pop(name, None)
        if frames:
            self._current[name] = self._keep(name, frames)
        if (frames or earlier) and (viewer := self.viewers.get(root_of(name))):
            viewer(name, [b64decode(frame.base64) for frame in frames])
        return self.values(name)

    def values(self, name: str) -> dict[str, str]:
        showing = self._current.get(name)
        links = [f"{self._base}{key}.jpg" for key in showing.keys] if showing else []
        return {f"{name}.pictures": ", ".join(links), f"{name}.picture": links[0] if links else ""}

    def jpeg(self, key: str) -> bytes | None:
        return b64decode(frame.base64) if (frame := self._frames.get(key)) else None

    def close(self) -> None:
        self._current.clear()
        for showing in list(self._kept):
            self._discard(showing)

    def _keep(self, name: str, frames: list[Media]) -> _Showing:
        if not (minutes := self._minutes[root_of(name)]):
            return _Showing(name, [])
        loop = asyncio.get_running_loop()
        linked = {secrets.token_hex(16): frame for frame in frames} if self._base else {}
        self._frames |= linked
        self._bytes += _OVERHEAD + sum(map(_size, linked.values()))
        while self._bytes > MAX_BYTES and self._kept:
            self._discard(oldest := next(iter(self._kept)))
            loop.call_soon(self._withdraw, oldest)  # not in the middle of another's answer
        showing = _Showing(name, list(linked))
        showing.expiry = loop.call_later(minutes * 60, self._expire, showing)
        self._kept[showing] = None
        return showing

    def _expire(self, showing: _Showing) -> None:
        self._discard(showing)
        self._withdraw(showing)

    def _discard(self, showing: _Showing) -> None:
        del self._kept[showing]
        self._bytes -= _OVERHEAD + sum(_size(self._frames.pop(key)) for key in showing.keys)
        if showing.expiry:
            showing.expiry.cancel()

    def _withdraw(self, showing: _Showing) -> None:
        if self._current.get(showing.name) is showing:
            self._table.commit(self.show(showing.name, ()), root_of(showing.name))


def _size(frame: Media) -> int:
    return len(frame.base64) + _OVERHEAD

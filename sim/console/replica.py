"""The console's copy of the driver's table, kept current by subscribing to all of it or to a part."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from itertools import takewhile

from sortedcontainers import SortedDict

from datapoints.lines import quote
from datapoints.names import Pattern
from datapoints.refusal import Refused
from driver.config.values import Address
from driver.tasks import Tasks
from driver.transports.client import LinkError
from sim.console.connection import Connection, OnOk, signed_in

_RETRY = 1
_RETRY_AFTER_REFUSAL = 30  # each wrong password is a line in the driver's log

# A name, its old value and its new one. None stands for no datapoint.
Listener = Callable[[str, str | None, str | None], None]


class Replica:
    def __init__(self, address: Address, password: str, patterns: Sequence[str] = ("*",)) -> None:
        self.address, self._password, self._patterns = address, password, patterns
        self.values: SortedDict[str, str] = SortedDict()
        self.problem = "not connected yet"  # empty while connected
        self.on_link: Callable[[], None] = lambda: None
        self._connection: Connection | None = None
        self._snapshot: dict[str, str | None] = {}
        self._listeners: list[Listener] = []

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        """Raises if the first connection fails. After that, it connects again by itself."""
        first: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        tasks = Tasks()
        tasks.start(self._follow(first), "console link")
        try:
            await first
            yield
        finally:
            await tasks.cancel_all()

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    @property
    def connection(self) -> Connection:
        if not self._connection:
            raise LinkError(f"not connected: {self.problem}")
        return self._connection

    def starting_with(self, prefix: str) -> Iterator[str]:
        return takewhile(lambda name: name.startswith(prefix), self.values.irange(prefix))

    def select(self, pattern: Pattern) -> dict[str, str]:
        return {name: self.values[name] for name in pattern.among(self.starting_with(pattern.prefix))}

    async def catch_up(self) -> None:
        """Afterwards the copy has every change that the driver made before the call."""
        await self.connection.request("PING")

    async def write(self, name: str, value: str, on_ok: OnOk = None) -> None:
        connection = self.connection
        try:
            await connection.request(f"IO {name} = {quote(value)}", on_ok)
        except LinkError as error:
            raise LinkError(f"{error}; the command may have run, and is not sent again") from error

    async def stale(self, pattern: Pattern) -> set[str]:
        """Asked on a connection of its own: on the subscribed one, the reply would read as changes."""
        names: set[str] = set()
        async with signed_in(self.address, self._password, lambda name, _: names.add(name)) as connection:
            await connection.request(f"STALE {pattern.text}")
        return names

    async def _follow(self, first: asyncio.Future[None]) -> None:
        while True:
            try:
                await self._subscribe(first)
            except (LinkError, Refused) as error:
                if not first.done():
                    first.set_exception(error)
                    return
                was_connected, self._connection, self._snapshot = bool(self._connection), None, {}
                self.problem = str(error)
                if was_connected:
                    self.on_link()
                await asyncio.sleep(_RETRY_AFTER_REFUSAL if isinstance(error, Refused) else _RETRY)

    async def _subscribe(self, first: asyncio.Future[None]) -> None:
        async with signed_in(self.address, self._password, self._hear) as connection:
            *others, last = self._patterns
            for pattern in others:
                await connection.request(f"SUB {pattern}")
            await connection.request(f"SUB {last}", lambda: self._reconcile(connection))
            if not first.done():
                first.set_result(None)
            raise LinkError(await asyncio.shield(connection.ended))

    def _reconcile(self, connection: Connection) -> None:
        snapshot, self._snapshot = self._snapshot, {}
        self._connection, self.problem = connection, ""
        self.on_link()
        for name, value in (dict.fromkeys(self.values) | snapshot).items():
            if value != self.values.get(name):
                self._hear(name, value)

    def _hear(self, name: str, new: str | None) -> None:
        if not self._connection:
            self._snapshot[name] = new
            return
        old = self.values.get(name)
        if new is None:
            self.values.pop(name, None)
        else:
            self.values[name] = new
        for listener in self._listeners:
            listener(name, old, new)

"""The I/O servers' sessions, read from their datapoints. Commands go the way of any other."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from datapoints.refusal import Refused, excerpt
from datapoints.table import Table
from driver.config.load import Config
from driver.ioserver.commands import parse_command
from driver.site.visitors import Person
from driver.web.api import Given, feed
from driver.web.status.following import Name, Window, cut, following
from driver.web.status.searches import Searches, Terms

_STATUS = ".status"
_TEXTS = "status", "response", "error", "warning"
_FIGURES = (
    *("turn", "truncated", "started", "expires", "writes", "waiting", "message.accepted", "message.ended"),
    "message.dropped",
    *("tokens.input", "tokens.output", "tokens.input.total", "tokens.output.total"),
)


class Sessions(Window):
    server: Name


class OneSession(Given):
    server: Name
    id: Name


class SessionsApi:
    def __init__(self, config: Config, table: Table, searches: Searches) -> None:
        self._table, self._searches, self._secrets = table, searches, config.secrets
        self._servers = {server.name for server in config.ioservers}

    @feed
    async def sessions(self, who: Person, given: Sessions) -> AsyncIterator[object]:
        """Searched by ID and status."""
        prefix, terms, get = self._prefix(given.server), Terms(given.search), self._table.get

        def test(name: str) -> bool:
            if not (name.endswith(_STATUS) and name.startswith(prefix)):
                return False
            return terms.match(lambda session: f"{session} {get(name)}", name[len(prefix) : -len(_STATUS)])

        def row(name: str) -> object:
            start = name.removesuffix(_STATUS)
            keys = *_TEXTS, "tokens.input.total", "tokens.output.total"
            values = {key: cut(get(f"{start}.{key}") or "", self._secrets) for key in keys}
            return {"name": start.removeprefix(prefix), **values}

        async def read() -> object:
            return given.onto(await search.names(test), row)

        with self._searches.shared((prefix, given.search)) as search:
            async with aclosing(following(self._table, [prefix + "*"], read)) as items:
                async for item in items:
                    yield item

    @feed
    def session(self, who: Person, given: OneSession) -> AsyncIterator[object]:
        """Its values are empty while there is no such session."""
        prefix = self._prefix(given.server)
        start = f"{prefix}{parse_command(prefix + 'new', given.id).session_id}."

        async def read() -> object:
            return {key: self._secrets.mask_content(self._table.get(start + key) or "") for key in _TEXTS + _FIGURES}

        return following(self._table, [start + "*"], read)

    def _prefix(self, server: str) -> str:
        if server not in self._servers:
            raise Refused("unknown", f"there is no I/O server {excerpt(server)}")
        return f"{server}.session."

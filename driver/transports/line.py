"""The line protocol with one client, on any stream."""

import asyncio
import json
import logging
from base64 import b64encode
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from itertools import islice

from datapoints import lines
from datapoints.names import Pattern
from datapoints.refusal import Refused
from datapoints.table import Change, Pending, Table
from driver.config.load import Config
from driver.tasks import Tasks
from driver.transports.hosting import Host
from driver.transports.outbox import Outbox, Slot
from resolvers.captions import Captioned
from resolvers.errors import Unavailable
from resolvers.tokens import CameraToken, parse_staged

log = logging.getLogger(__name__)

MAX_SUBSCRIPTIONS = 50_000
_VALUES_AT_ONCE = 1_000
_REQUESTS = "IO, GET, SUB, UNSUB, STALE, HOST, LINK, STATE, FRAME, PING"

Pictures = Callable[[CameraToken], Awaitable[list[Captioned]]]


class LineSession:
    max_backlog = 32 * 2**20

    def __init__(
        self, writer: asyncio.StreamWriter, origin: str, table: Table, config: Config, pictures: Pictures
    ) -> None:
        self._writer, self._origin, self._table, self._pictures = writer, origin, table, pictures
        self._limits, self._secrets = config.limits, config.secrets
        self._frame_requests = Tasks()
        self._outbox = Outbox(writer, self.max_backlog, self._drop)
        self._host = Host(table, origin, partial(self._outbox.push, urgent=True))
        self._subscriptions: set[Pattern] = set()

    async def serve(self, reader: asyncio.StreamReader) -> None:
        """Until the client stops writing. The reader's own limit is the longest line."""
        try:
            await self._read_requests(reader)
            await self._outbox.finish()
        finally:
            await self._frame_requests.cancel_all()

    async def _read_requests(self, reader: asyncio.StreamReader) -> None:
        try:
            while line := await self._next_line(reader):
                await self._handle(line)
                # A host's DONE may be among the lines still unread, and a reply may be waiting for it.
                if not self._host.owes_answers or self._outbox.is_overfull:
                    await self._outbox.room()
        finally:
            self._host.leave()
            for pattern in self._subscriptions:
                self._table.unsubscribe(pattern, self._announce)

    async def _next_line(self, reader: asyncio.StreamReader) -> bytes:
        """An unfinished last line is dropped: half a command must not run."""
        skipping = False
        while True:
            try:
                line = await reader.readuntil(b"\n")
            except asyncio.IncompleteReadError as end:
                if end.partial.strip() and not skipping:
                    self._refuse(self._outbox.reserve(), Refused("invalid", "the last line has no line ending"))
                return b""
            except asyncio.LimitOverrunError as overrun:
                await reader.readexactly(overrun.consumed)
                if not skipping:
                    too_long = f"the line is longer than {self._limits.line_bytes} bytes (limits.line_bytes)"
                    self._refuse(self._outbox.reserve(), Refused("limit", too_long))
                skipping = True
            else:
                if not skipping:
                    return line
                skipping = False

    async def _handle(self, line: bytes) -> None:
        try:
            keyword, rest = lines.split_line(line)
        except Refused as refusal:
            self._refuse(self._outbox.reserve(), refusal)
            return
        if keyword in ("DONE", "FAIL"):
            number, reason = lines.split_word(rest)
            self._host.settle(
                number, Refused("invalid", reason or "its host refused it") if keyword == "FAIL" else None
            )
        elif keyword:
            await self._answer(self._outbox.reserve(), keyword, rest)

    async def _answer(self, slot: Slot, keyword: str, rest: str) -> None:
        try:
            if keyword == "FRAME":
                self._frame_requests.start(self._send_frames(slot, rest), "frame request")
            elif keyword != "IO":
                self._outbox.fill(slot, await self._execute(keyword, rest) + lines.OK)
            elif pending := self._table.command(*lines.parse_assignment(rest), self._origin):
                pending.add_done_callback(partial(self._confirm, slot))
            else:
                self._outbox.fill(slot, lines.OK)
        except Refused as refusal:
            self._refuse(slot, refusal)

    async def _execute(self, keyword: str, rest: str) -> bytes:
        """Returns the lines that precede OK."""
        match keyword:
            case "GET":
                return await _value_lines(self._table.snapshot(Pattern(rest)))
            case "SUB":
                return await _value_lines(self._table.snapshot(self._subscribe(Pattern(rest))))
            case "STALE":
                return await _value_lines(self._table.snapshot(Pattern(rest), only_stale=True))
            case "UNSUB":
                self._subscriptions.discard(Pattern(rest))
                self._table.unsubscribe(Pattern(rest), self._announce)
            case "HOST":
                self._host.claim(Pattern(rest))
            case "LINK":
                self._host.declare_link(rest)
            case "STATE":
                self._host.report(*lines.parse_assignment(rest))
            case "PING":
                pass
            case "AUTH":
                raise Refused("invalid", "this connection is signed in already")
            case _:
                raise Refused("invalid", f"unknown request; expected one of {_REQUESTS}")
        return b""

    async def _send_frames(self, slot: Slot, text: str) -> None:
        try:
            self._outbox.fill(slot, await self._frame_lines(text) + lines.OK)
        except Refused as refusal:
            self._refuse(slot, refusal)
        except Exception:
            self._refuse(slot, Refused("offline", "internal error; the driver's log has the details"))
            raise

    async def _frame_lines(self, text: str) -> bytes:
        token, mask = parse_staged(text), self._secrets.mask
        if not isinstance(token, CameraToken) or token.frames > self._limits.attachments:
            raise Refused("invalid", f"expected a cam: token, of at most {self._limits.attachments} frames")
        try:
            pictures = await self._pictures(token)
        except Unavailable as error:
            raise Refused("offline", mask(str(error))) from None
        fields = (
            {"caption": p.caption, "warning": mask(p.warning), "jpeg": b64encode(p.jpeg).decode()} for p in pictures
        )
        return "".join(f"PICTURE {json.dumps(picture)}\n" for picture in fields).encode()

    def _subscribe(self, pattern: Pattern) -> Pattern:
        if len(self._subscriptions) >= MAX_SUBSCRIPTIONS and pattern not in self._subscriptions:
            raise Refused("limit", f"a connection can subscribe to {MAX_SUBSCRIPTIONS} patterns")
        self._subscriptions.add(pattern)
        self._table.subscribe(pattern, self._announce)
        return pattern

    def _announce(self, change: Change) -> None:
        self._outbox.push(lines.change_line(change.name, change.new))

    def _confirm(self, slot: Slot, pending: Pending) -> None:
        if pending.cancelled():  # the driver is stopping
            return
        if isinstance(refusal := pending.result(), Refused):
            self._refuse(slot, refusal)
        else:
            self._outbox.fill(slot, lines.OK)

    def _refuse(self, slot: Slot, refusal: Refused) -> None:
        self._outbox.fill(slot, lines.error_line(refusal.code, self._secrets.mask_content(str(refusal))))

    def _drop(self) -> None:
        log.warning("%s was disconnected: it does not read what it subscribed to", self._origin)
        self._writer.transport.abort()


async def _value_lines(values: Iterator[tuple[str, str]]) -> bytes:
    """Others run meanwhile. What they change is announced after the reply, whose place is kept."""
    parts = []
    while len(some := dict(islice(values, _VALUES_AT_ONCE))) == _VALUES_AT_ONCE:
        parts.append(lines.value_lines(some))
        await asyncio.sleep(0)
    return b"".join([*parts, lines.value_lines(some)])

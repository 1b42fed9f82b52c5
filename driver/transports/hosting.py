"""A line client as the owner of datapoints: HOST, LINK, STATE, and DO with its DONE or FAIL."""

import asyncio
import logging
import re
from collections.abc import Callable
from itertools import count

from datapoints import origins
from datapoints.hosts import LINK_STATUS, Rank
from datapoints.lines import assignment_line
from datapoints.names import Pattern
from datapoints.refusal import Refused
from datapoints.table import Source, Table
from driver.config.values import NAME

log = logging.getLogger(__name__)

ANSWER_DEADLINE = 10
_MAX_WAITING = 1_000
_CLAIMS_FOLLOW = 0.1


class Host:
    def __init__(self, table: Table, origin: str, send: Callable[[bytes], None]) -> None:
        self._table, self._source, self._send = table, Source(origin, is_host=True), send
        self._link_id = ""
        self._patterns: set[Pattern] = set()
        self._numbers = map(str, count(1))
        self._waiting: dict[str, tuple[asyncio.Future[Refused | None], asyncio.TimerHandle]] = {}

    @property
    def owes_answers(self) -> bool:
        return bool(self._waiting)

    def claim(self, pattern: Pattern) -> None:
        self._table.hosts.claim(pattern, self, Rank.LINK if self._link_id else Rank.CLIENT)
        self._patterns.add(pattern)

    def declare_link(self, link_id: str) -> None:
        if not re.fullmatch(NAME, link_id) or len(link_id) > 64:
            raise Refused("invalid", "expected the link's ID in HSYCO: up to 64 letters, digits, _ and -")
        if self._link_id or self._patterns:
            raise Refused("invalid", "LINK comes once, and before HOST")
        self._link_id, self._source.is_host = link_id.lower(), False
        self._table.hosts.expects_link = True
        self._table.hosts.links[self] = self._source.origin
        self._table.exclude_link(self._link_id)
        log.info("the HSYCO link %s is connected, as %s", self._link_id, self._source.origin)
        # Its claims follow at once, and a rule that waits for this needs them.
        self._arrival = asyncio.get_running_loop().call_later(_CLAIMS_FOLLOW, self._publish_link)

    def report(self, name: str, value: str) -> None:
        if self._table.owner_of(name) is not self:
            raise Refused("readonly", f"{name} has another owner")
        self._table.report({name: value}, self._source)

    def command(self, name: str, value: str, origin: str) -> asyncio.Future[Refused | None]:
        if len(self._waiting) >= _MAX_WAITING:
            raise Refused("busy", f"the host of {name} has {_MAX_WAITING} commands still to answer")
        loop, number = asyncio.get_running_loop(), next(self._numbers)
        silence = Refused("offline", f"the host of {name} did not answer in {ANSWER_DEADLINE} s; it may yet act")
        answer = loop.create_future()
        self._waiting[number] = answer, loop.call_later(ANSWER_DEADLINE, self.settle, number, silence)
        self._send(assignment_line(f"DO {number}", name, value))
        return answer

    def settle(self, number: str, refusal: Refused | None) -> None:
        if number not in self._waiting:
            return
        answer, deadline = self._waiting.pop(number)
        deadline.cancel()
        if not answer.cancelled():
            answer.set_result(refusal)

    def leave(self) -> None:
        self._table.lose(self._source)
        while self._patterns:
            self._table.hosts.release(self._patterns.pop(), self)
        for number in list(self._waiting):
            self.settle(number, Refused("offline", "the host left before it answered; it may have acted"))
        if self in (links := self._table.hosts.links):
            del links[self]
            log.info("the HSYCO link %s has left", self._link_id)
            self._arrival.cancel()
            self._publish_link()

    def _publish_link(self) -> None:
        self._table.commit({LINK_STATUS: "online" if self._table.hosts.links else "offline"}, origins.DRIVER)

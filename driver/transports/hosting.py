"""A line client as the owner of datapoints: HOST, LINK, STATE, and DO with its DONE or FAIL."""

import asyncio
import logging
import re
from collections.abc import Callable
from itertools import count
from weakref import WeakKeyDictionary

from datapoints import origins
from datapoints.hosts import LINK_STATUS, Rank
from datapoints.lines import assignment_line
from datapoints.names import Pattern
from datapoints.refusal import Refused, Unconfirmed
from datapoints.table import Source, Table
from driver.config.values import NAME
from state.outage import OutageLog

log = logging.getLogger(__name__)

ANSWER_DEADLINE = 10
_MAX_WAITING = 1_000
_CLAIMS_FOLLOW = 0.1
# The link is a new Host each time that it connects.
_link_outages: WeakKeyDictionary[Table, OutageLog] = WeakKeyDictionary()


class Host:
    def __init__(self, table: Table, origin: str, send: Callable[[bytes], None]) -> None:
        self._table, self._source, self._send = table, Source(origin, is_host=True), send
        self._link_id = ""
        self.is_silent = False  # since a command of the link's passed its deadline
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
        arrival, outage = f"the HSYCO link {self._link_id} is connected, as {self._source.origin}", self._link_outage
        if outage.is_down:
            outage.ended(arrival)
        else:
            log.info("%s", arrival)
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
        answer = loop.create_future()
        self._waiting[number] = answer, loop.call_later(ANSWER_DEADLINE, self._give_up, number, name)
        self._send(assignment_line(f"DO {number}", name, value))
        return answer

    def settle(self, number: str, refusal: Refused | None) -> None:
        """The host's answer, which may be late."""
        if self._link_id:
            self._link_outage.ended(f"the HSYCO link {self._link_id} answers again")
        if self.is_silent:
            self.is_silent = False
            self._publish_link()
        self._settle(number, refusal)

    def _give_up(self, number: str, name: str) -> None:
        if self._link_id:
            self._link_outage.failed(f"the HSYCO link {self._link_id} is connected, but does not answer")
            self.is_silent = True
            self._publish_link()
        silence = f"the host of {name} did not answer in {ANSWER_DEADLINE} s; it may yet act"
        self._settle(number, Unconfirmed(silence))

    def _settle(self, number: str, refusal: Refused | None) -> None:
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
            self._settle(number, Unconfirmed("the host left before it answered; it may have acted"))
        if self in (links := self._table.hosts.links):
            del links[self]
            if not links and not _is_stopping():
                self._link_outage.failed(f"the HSYCO link {self._link_id} has left")
            self._arrival.cancel()
            self._publish_link()

    @property
    def _link_outage(self) -> OutageLog:
        return _link_outages.setdefault(self._table, OutageLog(log))

    def _publish_link(self) -> None:
        answers = any(isinstance(link, Host) and not link.is_silent for link in self._table.hosts.links)
        self._table.commit({LINK_STATUS: "online" if answers else "offline"}, origins.DRIVER)


def _is_stopping() -> bool:
    return (task := asyncio.current_task()) is not None and bool(task.cancelling())

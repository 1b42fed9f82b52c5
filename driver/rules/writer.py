"""Writing to the table, for actions and JavaScript alike."""

import asyncio
from collections import deque
from functools import partial

from datapoints.hosts import LINK_STATUS
from datapoints.names import Pattern
from datapoints.refusal import Refused
from datapoints.table import Change, Pending, Table
from driver.rules.agenda import Agenda
from driver.rules.causes import Echoes, Run
from driver.rules.floods import MOST_COMMANDS, WINDOW, Floods
from driver.rules.problems import Place, Problems
from driver.site.variables import Variables
from driver.tasks import wait_at_most

# HSYCO's link retries every 5 s, so it comes only after INIT.
LINK_WAIT = 10
_MAX_HELD = 10_000


class Writer:
    def __init__(
        self, table: Table, variables: Variables, echoes: Echoes, agenda: Agenda, problems: Problems, max_bytes: int
    ) -> None:
        self._table, self._variables, self._echoes, self._problems = table, variables, echoes, problems
        self._agenda, self._floods, self._max_bytes = agenda, Floods(), max_bytes
        self._held: deque[tuple[str, str, Run, Place]] | None = deque() if table.hosts.expects_link else None

    async def wait_for_link(self) -> None:
        """Until it has connected or is overdue, commands for HSYCO are held back."""
        if self._held is not None and self._table.get(LINK_STATUS) != "online":
            await wait_at_most(LINK_WAIT, self._link_online())
        while self._held:
            self._send(*self._held.popleft())
        self._held = None

    def write(self, name: str, value: str, run: Run, place: Place) -> bool:
        """A refusal is reported, now or when it comes. False if it came at once."""
        if self._held is not None and len(self._held) < _MAX_HELD and self._is_for_link(name):
            self._held.append((name, value, run, place))
            return True
        return self._send(name, value, run, place)

    async def _link_online(self) -> None:
        online, status = asyncio.Event(), Pattern(LINK_STATUS)

        def hear(change: Change) -> None:
            if change.new == "online":
                online.set()

        self._table.subscribe(status, hear)
        try:
            await online.wait()
        finally:
            self._table.unsubscribe(status, hear)

    def _is_for_link(self, name: str) -> bool:
        try:
            return not name.startswith("$") and self._table.owner_of(name) in self._table.hosts.links
        except Refused as refusal:
            return refusal.code == "offline"

    def _send(self, name: str, value: str, run: Run, place: Place) -> bool:
        try:
            if len(value.encode()) > self._max_bytes:
                raise Refused("limit", f"the value is longer than {self._max_bytes} bytes")
            if not name.startswith("$"):
                pending = self._table.command(name, value, run.rule.origin)
                self._echoes.expect(name, value, run)
                if pending and self._floods.is_flood(run.rule.place, name):
                    rate = MOST_COMMANDS // WINDOW
                    self._agenda.stop(
                        run.rule, f"it keeps commanding {name} over {rate} times a second, as a loop does"
                    )
                if pending:
                    pending.add_done_callback(partial(self._answered, name, place))
            elif value:
                self._variables.set(name, value, run.rule.origin)
            else:
                self._variables.delete(name, run.rule.origin)
        except Refused as refusal:
            self._report(name, place, refusal)
            return False
        return True

    def _answered(self, name: str, place: Place, pending: Pending) -> None:
        if not pending.cancelled() and isinstance(refusal := pending.result(), Refused):
            self._report(name, place, refusal)

    def _report(self, name: str, place: Place, refusal: Refused) -> None:
        self._problems.report(place, "refused", f"{name} was refused: {refusal}")

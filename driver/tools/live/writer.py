"""The one way in which a model's tools and scripts write: within `writable`, on the trail, and with the outcome."""

import asyncio
import logging
import re
from functools import partial

from datapoints.names import Pattern
from datapoints.refusal import Refused, Unconfirmed, Unsaved
from datapoints.table import Change, Pending, Table
from datapoints.values import encodable
from driver.site.devices import Device
from driver.site.privacy import Privacy
from driver.site.variables import Variables
from driver.tasks import wait_at_most
from driver.tools.live.dialect import agrees
from driver.tools.live.finder import Point
from driver.tools.live.readings import reading, title
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import ToolError
from driver.tools.trail import Write, current_trail

log = logging.getLogger(__name__)

MAX_WRITES = 200
MAX_VALUE = 10_000
# How long a device gets to report, so that the model can say what happened and not what it hopes.
REPORT_WAIT = 2


class Repeated(ToolError):
    """A fallback's model makes a write that the model before it has made."""


class Writer:
    def __init__(self, table: Table, variables: Variables, privacy: Privacy, show: Presenter) -> None:
        self._table, self._variables, self._privacy, self._show = table, variables, privacy, show

    def permit(self, name: str, value: str | None, caller: Caller) -> None:
        if self._privacy.forbids_writing(name):
            current_trail().writes.append(Write(name, value, "refused", "no model may write it"))
            raise ToolError(f"refused, and nothing was changed: no model may write {name}")
        if (settings := caller.barred_by(name)) is not None:
            log.warning("%s may not write %s, which %s.writable does not name", caller.origin, name, settings)
            reason = f"{settings}.writable does not name it"
            current_trail().writes.append(Write(name, value, "refused", reason))
            self._table.note_refused(name, value or "", caller.origin, Refused("readonly", reason))
            raise ToolError(
                f"refused, and nothing was changed: you are not allowed to change {name}. "
                f"Tell the user so. The installer can allow it in the setting {settings}.writable"
            )

    async def variable(self, name: str, value: str | None, caller: Caller) -> str:
        """None deletes it."""
        self.permit(name, value, caller)
        is_ours = self._table.is_drivers(name)
        if value is None and not is_ours:
            current_trail().writes.append(Write(name, None, "refused", "HSYCO's link cannot delete a variable"))
            raise ToolError(f"{name} is HSYCO's, and its link cannot delete a variable")
        await current_trail().intend(write := write_of(name, value))
        if value is None:
            _refuse_repeat(write)
            existed = self._table.get(name) is not None
            self._variables.delete(name, caller.origin)
            current_trail().settle(write, None if existed else "there was no such variable")
            return f"{name} was deleted." if existed else f"There was no {name}."
        await self.command(write, caller)
        return f"{name} is now {self._show.cell(value)}." if is_ours else f"HSYCO took the new value of {name}."

    async def attribute(self, name: str, value: str, caller: Caller) -> str:
        # HSYCO sets it in every project, so a pattern for one project must not reach it.
        if self._table.hosts.expects_link:
            name = re.sub(r"^ui\.[^.]*", "ui.all", name)
        self.permit(name, value, caller)
        await current_trail().intend(write := write_of(name, value))
        await self.command(write, caller)
        return f"{name} was set."

    async def set(self, point: Point, write: Write, caller: Caller) -> tuple[bool, str]:
        """Whether the command was accepted, and what came of it."""
        device, value, reported = point.device, write.value or "", asyncio.Event()

        def hear(change: Change) -> None:
            reported.set()

        self._table.subscribe(pattern := Pattern(device.name), hear)
        try:
            await self.command(write, caller)
            if not agrees(device, self._table.get(device.name), value) and point.value is not None:
                await wait_at_most(REPORT_WAIT, reported.wait())
        except Repeated as repeat:
            return True, f"{repeat}."
        except Unconfirmed as silence:
            return False, f"{title(device)} has not confirmed {self._show.cell(value)}: {silence}"
        except Refused as refusal:
            return False, f"{title(device)} did not take {self._show.cell(value)}: {refusal}"
        finally:
            self._table.unsubscribe(pattern, hear)
        return True, self.outcome(device, value, has_reported=reported.is_set())

    def outcome(self, device: Device, value: str, *, has_reported: bool) -> str:
        """Of a command that was accepted."""
        now = Point(device, self._table.get(device.name))
        is_fresh = now.value is not None and not self._table.stale_since(device.name)
        if is_fresh and (has_reported or agrees(device, now.value, value)):
            return f"{title(device)} is now {reading(now, self._show)}."
        still = f" It still reads {reading(now, self._show)}." if is_fresh else ""
        return f"{self._show.cell(value)} was sent to {title(device)}, which has not confirmed it.{still}"

    async def command(self, write: Write, caller: Caller) -> None:
        """For a write that is permitted and intended. Raises Refused if that is the owner's answer."""
        _refuse_repeat(write)
        log.info("%s writes %s", caller.origin, write.name)
        settle = partial(current_trail().settle, write)
        try:
            pending = self._table.command(write.name, write.value or "", caller.origin)
        except Refused as refusal:
            settle(str(refusal))
            raise
        if not pending:
            settle()
            return

        def hear(word: Pending) -> None:
            if not word.cancelled() and not isinstance(result := word.result(), Unconfirmed):
                settle(str(result) if isinstance(result, Refused) and not isinstance(result, Unsaved) else None)

        # Heard and shielded, so that the trail and the timeline learn the outcome even if the turn is cancelled.
        if pending.done():
            hear(pending)
        else:
            pending.add_done_callback(hear)
        if isinstance(result := await asyncio.shield(pending), Refused):
            raise result


def _refuse_repeat(write: Write) -> None:
    trail = current_trail()
    made = [(each.name, each.value) for each in trail.writes[: trail.handed_over] if each.state != "refused"]
    if (write.name, write.value) in made:
        trail.settle(write, "it had been sent before the fallback took over")
        raise Repeated(f"that change to {write.name} was sent before the interruption, so it was not sent again")


def write_of(name: str, value: str | None) -> Write:
    return Write(name, value and encodable(value))

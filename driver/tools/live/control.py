"""Changes the building, where the caller's `writable` patterns allow it."""

import asyncio
import json
import logging
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from datapoints.names import Pattern, parse_name, root_of
from datapoints.refusal import Refused, excerpt
from datapoints.table import Change, Pending, Table
from driver.site.trail import Write, current_trail
from driver.site.variables import Variables
from driver.tasks import wait_at_most
from driver.tools.live.dialect import agrees, as_device_takes
from driver.tools.live.finder import Finder, Point
from driver.tools.live.readings import reading, title
from driver.tools.live.state import NO_UI_SESSIONS
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import Arguments, ToolError, tool

log = logging.getLogger(__name__)

MAX_WRITES = 200
MAX_VALUE = 10_000
# How long a device gets to report, so that the model can say what happened and not what it hopes.
REPORT_WAIT = 2
_MOST_CANDIDATES = 12

Value = Annotated[
    str, Field(max_length=MAX_VALUE), BeforeValidator(lambda v: json.dumps(v) if isinstance(v, bool) else v)
]


class _Repeated(ToolError):
    """A fallback's model makes a write that the model before it has made."""


class Setting(Arguments):
    name: str = Field(description="The device, in the user's words, or its datapoint")
    value: Value


class IoSet(Arguments):
    values: list[Setting] = Field(min_length=1, max_length=MAX_WRITES)

    @model_validator(mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        """Small models leave out the list, or write it as text. Neither leaves doubt about what they mean."""
        values = given.get("values", [given] if "name" in given else None) if isinstance(given, dict) else None
        with suppress(ValueError, RecursionError):
            values = json.loads(values) if isinstance(values, str) else values
        if values is None or ("values" in given and len(given) > 1):
            return given
        return {"values": [values] if isinstance(values, dict) else values}


class VarsSet(Arguments):
    name: str
    value: Value = ""
    delete: bool = False

    @model_validator(mode="after")
    def _says_what_to_do(self) -> "VarsSet":
        if bool(self.value) == self.delete:
            raise ValueError(
                "give either a value, or delete = true. A device is set with hsyco_io_set, and read with hsyco_io_query"
            )
        return self


class UiSet(Arguments):
    project: str = "all"
    object: str
    attribute: str
    value: Value
    session: str | None = None


class ControlTools:
    def __init__(self, table: Table, variables: Variables, finder: Finder, show: Presenter) -> None:
        self._table, self._variables, self._finder, self._show = table, variables, finder, show

    # A longer list of verbs, or a late place among the tools, makes a small model call it for questions.
    @tool
    async def io_set(self, order: IoSet, caller: Caller) -> str:
        """Switch or set devices, such as turning a light on or off. Only when the user asks for a change."""
        # All are checked before any is sent, so that a refusal leaves nothing half done.
        points = [await self._target(write.name.strip(), write.value, caller) for write in order.values]
        writes: dict[str, tuple[Point, str]] = {}
        for point, write in zip(points, order.values, strict=True):
            if writes.setdefault(point.device.name, (point, write.value))[1] != write.value:
                raise ToolError(f"nothing was changed: {title(point.device)} was given two values; give one")
        orders = [(point, _write(point.device.name, as_device_takes(point, asked))) for point, asked in writes.values()]
        await current_trail().intend(*(write for _, write in orders))
        outcomes = await asyncio.gather(*(self._set(point, write, caller) for point, write in orders))
        text = "\n".join(line for _, line in outcomes)
        if not any(accepted for accepted, _ in outcomes):
            raise ToolError(text)
        return text

    @tool
    async def vars_set(self, order: VarsSet, caller: Caller) -> str:
        """For developers: assign or delete a $variable of the automation rules."""
        if self._table.get(order.name.strip().lower()) is not None and "$" not in order.name:
            raise ToolError("nothing was changed: that is a datapoint, so call hsyco_io_set")
        name = parse_name("$" + order.name.strip().removeprefix("$"))
        if self._table.get(name) is None and self._table.get(f"{name}!") is not None:
            name += "!"  # or it would make a second variable, which no rule reads
        self._permitted(name, None if order.delete else order.value, caller)
        is_ours = self._table.is_drivers(name)
        if order.delete and not is_ours:
            current_trail().writes.append(Write(name, None, "refused", "HSYCO's link cannot delete a variable"))
            raise ToolError(f"{name} is HSYCO's, and its link cannot delete a variable")
        await current_trail().intend(write := _write(name, None if order.delete else order.value))
        if order.delete:
            _refuse_repeat(write)
            existed = self._table.get(name) is not None
            self._variables.delete(name, caller.origin)
            current_trail().settle(write, None if existed else "there was no such variable")
            return f"{name} was deleted." if existed else f"There was no {name}."
        await self._command(write, caller)
        return f"{name} is now {self._show.cell(order.value)}." if is_ours else f"HSYCO took the new value of {name}."

    @tool
    async def ui_set(self, order: UiSet, caller: Caller) -> str:
        """For developers: change a widget attribute in a web project."""
        if order.session:
            raise ToolError(NO_UI_SESSIONS)
        if "." in order.project + order.attribute:
            raise ToolError("project and attribute cannot have a dot")
        # HSYCO sets it in every project, so a pattern for one project must not reach it.
        project = "all" if self._table.hosts.expects_link else order.project
        name = self._permitted(parse_name(f"ui.{project}.{order.object}.{order.attribute}"), order.value, caller)
        await current_trail().intend(write := _write(name, order.value))
        await self._command(write, caller)
        return f"{name} was set."

    async def _target(self, text: str, value: str, caller: Caller) -> Point:
        if text and root_of(text.lower()) in ("$", "ui"):
            raise ToolError("nothing was changed: use hsyco_vars_set for a variable, and hsyco_ui_set for the UI")
        devices, name = await self._finder.directory.current(), text.lower()
        # A datapoint that is never reported can be written if the catalog or a pattern names it exactly.
        is_exact = name in devices.listed or any(p.is_name and p.text == name for p in caller.writable)
        if is_exact or self._table.get(name) is not None or (name and self._finder.privacy.forbids_writing(name)):
            point = Point(devices.describe(name), self._table.get(name))
        else:
            point = await self._only_match(text)
        self._permitted(point.device.name, value, caller)
        return point

    async def _only_match(self, text: str) -> Point:
        note, points = await self._finder.nearest(text, narrow=True)
        # A pattern, or the start of a name, may match one datapoint today and mean many.
        is_partial = "*" in text or points[0].device.name.startswith(text.lower())
        if len(points) == 1 and not note and not is_partial:
            return points[0]
        names = ", ".join(title(point.device) for point in points[:_MOST_CANDIDATES])
        more = ", …" if len(points) > _MOST_CANDIDATES else ""
        # A near miss may be another device altogether.
        advice = "Unless it is surely one of these, tell the user" if note else "Call again with names from"
        raise ToolError(f"nothing was changed: {excerpt(text)} is not one device. {advice}: {names}{more}")

    def _permitted(self, name: str, value: str | None, caller: Caller) -> str:
        if self._finder.privacy.forbids_writing(name):
            current_trail().writes.append(Write(name, value, "refused", "no model may write it"))
            raise ToolError(f"refused, and nothing was changed: no model may write {name}")
        if (settings := caller.barred_by(name)) is not None:
            log.warning("%s may not write %s, which %s.writable does not name", caller.origin, name, settings)
            reason = f"{settings}.writable does not name it"
            current_trail().writes.append(Write(name, value, "refused", reason))
            if self._table.on_command and (record := self._table.on_command(name, value or "", caller.origin)):
                record(Refused("readonly", reason))
            raise ToolError(
                f"refused, and nothing was changed: you are not allowed to change {name}. "
                f"Tell the user so. The installer can allow it in the setting {settings}.writable"
            )
        return name

    async def _set(self, point: Point, write: Write, caller: Caller) -> tuple[bool, str]:
        """Whether the command was accepted, and what came of it."""
        device, value, reported = point.device, write.value or "", asyncio.Event()

        def hear(change: Change) -> None:
            reported.set()

        self._table.subscribe(pattern := Pattern(device.name), hear)
        try:
            await self._command(write, caller)
            if not agrees(device, self._table.get(device.name), value) and point.value is not None:
                await wait_at_most(REPORT_WAIT, reported.wait())
        except _Repeated as repeat:
            return True, f"{repeat}."
        except Refused as refusal:
            return False, f"{title(device)} did not take {self._show.cell(value)}: {refusal}"
        finally:
            self._table.unsubscribe(pattern, hear)
        now = Point(device, self._table.get(device.name))
        is_fresh = now.value is not None and not self._table.stale_since(device.name)
        if is_fresh and (reported.is_set() or agrees(device, now.value, value)):
            return True, f"{title(device)} is now {reading(now, self._show)}."
        still = f" It still reads {reading(now, self._show)}." if is_fresh else ""
        return True, f"{self._show.cell(value)} was sent to {title(device)}, which has not confirmed it.{still}"

    async def _command(self, write: Write, caller: Caller) -> None:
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
            if not word.cancelled():
                settle(str(word.result()) if isinstance(word.result(), Refused) else None)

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
        raise _Repeated(f"that change to {write.name} was sent before the interruption, so it was not sent again")


def _write(name: str, value: str | None) -> Write:
    return Write(name, value and value.encode(errors="replace").decode())

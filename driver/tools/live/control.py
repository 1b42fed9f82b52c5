"""Changes the building, where the caller's `writable` patterns allow it."""

import asyncio
import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from datapoints.names import parse_name, root_of
from datapoints.refusal import excerpt
from datapoints.table import Table
from driver.tools.leniency import as_list
from driver.tools.live.dialect import as_device_takes
from driver.tools.live.finder import Finder, Point
from driver.tools.live.readings import title
from driver.tools.live.state import NO_UI_SESSIONS
from driver.tools.live.writer import MAX_VALUE, MAX_WRITES, Writer, write_of
from driver.tools.policy import Caller
from driver.tools.tool import Arguments, ToolError, tool
from driver.tools.trail import current_trail
from driver.tools.wording import first_of

_MOST_CANDIDATES = 12

Value = Annotated[
    str, Field(max_length=MAX_VALUE), BeforeValidator(lambda v: json.dumps(v) if isinstance(v, bool) else v)
]


class Setting(Arguments):
    name: str = Field(description="The device, in the user's words, or its datapoint")
    value: Value


class IoSet(Arguments):
    values: Annotated[list[Setting], BeforeValidator(as_list)] = Field(min_length=1, max_length=MAX_WRITES)

    @model_validator(mode="before")
    @classmethod
    def _as_values(cls, given: Any) -> Any:
        """Small models give one setting in place of `values`, which leaves no doubt about what they mean."""
        is_one = isinstance(given, dict) and "name" in given and "values" not in given
        return {"values": [given]} if is_one else given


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
    def __init__(self, table: Table, finder: Finder, writer: Writer) -> None:
        self._table, self._finder, self._writer = table, finder, writer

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
        orders = [
            (point, write_of(point.device.name, as_device_takes(point, asked))) for point, asked in writes.values()
        ]
        await current_trail().intend(*(write for _, write in orders))
        outcomes = await asyncio.gather(*(self._writer.set(point, write, caller) for point, write in orders))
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
        return await self._writer.variable(name, None if order.delete else order.value, caller)

    @tool
    async def ui_set(self, order: UiSet, caller: Caller) -> str:
        """For developers: change a widget attribute in a web project."""
        if order.session:
            raise ToolError(NO_UI_SESSIONS)
        if "." in order.attribute:
            raise ToolError("an attribute cannot have a dot")
        # HSYCO sets it in every project, and its link would take a dot in the project for the start of the object.
        project = "all" if self._table.hosts.expects_link else order.project
        name = parse_name(f"ui.{project}.{order.object}.{order.attribute}")
        return await self._writer.attribute(name, order.value, caller)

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
        self._writer.permit(point.device.name, value, caller)
        return point

    async def _only_match(self, text: str) -> Point:
        note, points = await self._finder.nearest(text, narrow=True)
        # A pattern, or the start of a name, may match one datapoint today and mean many.
        is_partial = "*" in text or points[0].device.name.startswith(text.lower())
        if len(points) == 1 and not note and not is_partial:
            return points[0]
        names = first_of((title(point.device) for point in points), _MOST_CANDIDATES)
        # A near miss may be another device altogether.
        advice = "Unless it is surely one of these, tell the user" if note else "Call again with names from"
        raise ToolError(f"nothing was changed: {excerpt(text)} is not one device. {advice}: {names}")

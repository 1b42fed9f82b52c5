"""The server's functions as a skill's script has them: named as in rules, and held to what its caller may do."""

import asyncio
import json
from collections.abc import Callable
from functools import partial
from typing import Any

from datapoints.names import parse_name
from datapoints.refusal import Refused
from datapoints.table import Table
from driver.sandbox.sandbox import HostError, HostFunction
from driver.site.directory import Devices
from driver.tools.live.finder import Finder, Point
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.skills.writes import Writes
from driver.tools.tool import ToolError

DEVICES_AT_ONCE = 1_000
_NO_CONTROL = "a script that calls the server needs the runtime_control bundle, which is off here"
_NO_MANAGER = "a script that calls the server needs a signed-in Manager; ask the user to sign in and try again"


class Callbacks:
    def __init__(
        self,
        table: Table,
        finder: Finder,
        show: Presenter,
        writes: Writes,
        caller: Caller,
        has_manager: Callable[[], bool],
    ) -> None:
        self._table, self._finder, self._show, self._writes = table, finder, show, writes
        self._caller, self._has_manager = caller, has_manager
        self._catalog: Devices | None = None
        self._points: list[Point] | None = None
        self.denial = ""  # kept, since a script can catch the error
        functions: dict[str, HostFunction] = {
            "ioGet(name)": self._io_get,
            "ioSet(name, value)": self._io_set,
            "varGet(name)": lambda name: self._io_get(_variable(name)),
            "varSet(name, value)": lambda name, value: self._io_set(_variable(name), "" if value is None else value),
            "uiSet(id, attribute, value)": lambda id, key, to: self._io_set(f"ui.all.{_name(id)}.{_name(key)}", to),
            "deviceList(offset)": self._device_list,
        }
        self.by_name: dict[str, HostFunction] = {
            signature.partition("(")[0]: partial(self._checked, signature, function)
            for signature, function in functions.items()
        }

    async def _checked(self, signature: str, function: HostFunction, *arguments: Any) -> Any:
        """At each call, so that signing out ends a script that is under way."""
        if not self._caller.has("runtime_control"):
            self.denial = _NO_CONTROL
        elif not self._has_manager():
            self.denial = _NO_MANAGER
        if self.denial:
            raise HostError(self.denial)
        if len(arguments) != signature.count(",") + 1:
            raise HostError(f"expected {signature}")
        try:
            return await function(*arguments)
        except (HostError, Refused, ToolError) as error:
            raise HostError(f"{signature}: {error}") from None

    async def _io_get(self, name: Any) -> str | None:
        if name == "*":
            return await asyncio.to_thread(self._all_names, self._table.copy())
        return self._value(_name(name))

    async def _io_set(self, name: Any, value: Any) -> bool:
        if value is None:
            raise HostError("the value is null, undefined or NaN")
        self._catalog = self._catalog or await self._finder.directory.current()
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return await self._writes.make(self._catalog.describe(_name(name)), text)

    async def _device_list(self, offset: Any) -> list[dict[str, Any]]:
        """A part at a time, so that a large site holds up neither the event loop nor the script's memory."""
        if not isinstance(offset, int) or offset < 0:
            raise HostError("the offset is a whole number, from 0")
        if self._points is None:
            self._points = await self._finder.find()
        part = self._points[offset : offset + DEVICES_AT_ONCE]
        return await asyncio.to_thread(lambda: list(map(self._described, part)))

    def _described(self, point: Point) -> dict[str, Any]:
        device, value = point.device, self._value(point.device.name)
        state = value and ((device.is_switched and device.switch_state(value)) or device.meaning(value))
        return {
            "name": device.name,
            "label": self._show.mask(device.label),
            "room": self._show.mask(device.room),
            "kind": device.family,
            "unit": device.unit,
            "value": value,
            "state": state or None,
            "stale": bool(self._table.stale_since(device.name)),
            "writable": not self._finder.privacy.forbids_writing(device.name)
            and self._caller.barred_by(device.name) is None,
        }

    def _all_names(self, values: dict[str, str]) -> str:
        return ",".join(sorted(filter(self._finder.is_building, values)))

    def _value(self, name: str) -> str | None:
        """Masked before the script has it, since it could spell a secret in a way that no mask finds."""
        value = None if self._finder.privacy.hides(name) else self._table.get(name)
        return value and self._show.mask(value)


def _name(name: Any) -> str:
    if not isinstance(name, str):
        raise HostError("a name must be text")
    return parse_name(name)


def _variable(name: Any) -> str:
    if not (folded := _name(name)).startswith("$"):
        raise HostError("a variable's name starts with $")
    return folded

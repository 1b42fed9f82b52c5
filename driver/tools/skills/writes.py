"""The writes of one run of a script, and the account of them that the model gets however the run ends."""

import asyncio
from contextlib import ExitStack
from dataclasses import dataclass

from datapoints.names import Pattern, root_of
from datapoints.refusal import Refused
from datapoints.table import Change, Table
from driver.sandbox.sandbox import HostError
from driver.site.devices import Device
from driver.tasks import wait_at_most
from driver.tools.live.dialect import agrees, as_device_takes
from driver.tools.live.finder import Point
from driver.tools.live.readings import title
from driver.tools.live.writer import MAX_VALUE, MAX_WRITES, REPORT_WAIT, Repeated, Writer, write_of
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import ToolError
from driver.tools.trail import current_trail


@dataclass(slots=True)
class _Attempt:
    device: Device
    value: str
    outcome: str = ""  # once it is known
    is_refused: bool = False
    before: str | None = None  # what the device read
    awaits_report: bool = False


class Writes:
    def __init__(self, table: Table, writer: Writer, show: Presenter, caller: Caller) -> None:
        self._table, self._writer, self._show, self._caller = table, writer, show, caller
        self._attempts: list[_Attempt] = []

    def __len__(self) -> int:
        return len(self._attempts)

    async def make(self, device: Device, value: str) -> bool:
        """Whether the owner took it. The empty text deletes a variable."""
        if len(self) >= MAX_WRITES:
            raise HostError(f"one run can write {MAX_WRITES} times")
        if len(value) > MAX_VALUE:
            raise HostError(f"a value takes {MAX_VALUE} characters")
        self._attempts.append(attempt := _Attempt(device, value))
        try:
            if root_of(device.name) == "$":
                attempt.outcome = await self._writer.variable(device.name, value or None, self._caller)
            elif root_of(device.name) == "ui":
                attempt.outcome = await self._writer.attribute(device.name, value, self._caller)
            else:
                await self._command(attempt)
        except Repeated as repeat:
            attempt.outcome = f"{repeat}."
        except (ToolError, Refused) as refusal:
            # Unlike a tool's call, a script goes on, so the others may well have been made.
            reason = str(refusal).removeprefix("refused, and nothing was changed: ")
            attempt.outcome = f"{title(device)} did not take {self._show.cell(value)}: {reason}"
            attempt.is_refused = True
        return not attempt.is_refused

    async def settle(self) -> None:
        """The devices get their time to report together, and not one after another."""
        changed = asyncio.Event()

        def hear(change: Change) -> None:
            changed.set()

        async def all_reported() -> None:
            while any(a.awaits_report and a.before is not None and not self._has_reported(a) for a in self._attempts):
                changed.clear()
                await changed.wait()

        with ExitStack() as subscriptions:
            for pattern in (Pattern(attempt.device.name) for attempt in self._attempts if attempt.awaits_report):
                self._table.subscribe(pattern, hear)
                subscriptions.callback(self._table.unsubscribe, pattern, hear)
            await wait_at_most(REPORT_WAIT, all_reported())

    def account(self) -> str:
        refused = sum(attempt.is_refused for attempt in self._attempts)
        heading = f"Writes: {len(self) - refused} sent, {refused} refused."
        return "\n".join([heading, *map(self._line, self._attempts)]) if self._attempts else "Nothing was written."

    async def _command(self, attempt: _Attempt) -> None:
        name = attempt.device.name
        self._writer.permit(name, attempt.value, self._caller)
        attempt.before = self._table.get(name)
        attempt.value = as_device_takes(Point(attempt.device, attempt.before), attempt.value)
        await current_trail().intend(write := write_of(name, attempt.value))
        await self._writer.command(write, self._caller)
        for earlier in self._attempts:
            if earlier.awaits_report and earlier.device.name == name:  # as the start of a pulse is
                earlier.awaits_report = False
                earlier.outcome = f"{self._show.cell(earlier.value)} was sent to {title(earlier.device)}."
        attempt.awaits_report = True

    def _has_reported(self, attempt: _Attempt) -> bool:
        now = self._table.get(attempt.device.name)
        return now != attempt.before or agrees(attempt.device, now, attempt.value)

    def _line(self, attempt: _Attempt) -> str:
        if attempt.awaits_report:
            return self._writer.outcome(attempt.device, attempt.value, has_reported=self._has_reported(attempt))
        unanswered = f"{self._show.cell(attempt.value)} may have reached {title(attempt.device)}: no answer had come."
        return attempt.outcome or unanswered

"""The assistant.* datapoints: how much each surface is used. They hold no text, title or name."""

from collections.abc import Collection
from datetime import UTC
from typing import get_args

from datapoints.table import ReadOnly, Table
from driver.clock import Clock
from driver.site.visitors import Role
from state.chat import Totals

ROOT = "assistant"


class Activity:
    def __init__(self, table: Table, clock: Clock) -> None:
        self._table, self._clock = table, clock
        self._totals = dict.fromkeys(get_args(Role), Totals())
        self._last = dict.fromkeys(get_args(Role), "")
        table.own(ROOT, ReadOnly())

    def publish(self, role: Role, conversations: int, busy: Collection[str], spent: Totals) -> None:
        self._totals[role] = totals = self._totals[role] + spent
        if spent.messages:
            self._last[role] = f"{self._clock().astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        values = {
            "conversations": conversations,
            "messages": totals.messages,
            "tool_calls": totals.tool_calls,
            "errors": totals.errors,
            "tokens.input.total": totals.input_tokens,
            "tokens.output.total": totals.output_tokens,
            "last_message": self._last[role],
            "running": len(busy),
            "status": "thinking" if busy else "idle",
        }
        self._table.commit({f"{ROOT}.{role}.{key}": str(value) for key, value in values.items()}, ROOT)

"""How a task's run ended."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal

from driver.config.task_fields import UNKNOWN
from driver.ioserver.tasks.answers import Value

# ok: a valid answer came, even if it was "cannot tell". The last two are a pool's, whose senders get no refusals.
Ending = Literal["ok", "error", "dropped", "busy", "invalid"]


@dataclass(frozen=True, slots=True)
class Result:
    request_id: str
    status: Ending
    fields: dict[str, Value]
    reason: str  # why any of them is unknown
    requested: datetime
    finished: datetime
    picture: str = ""

    @property
    def json(self) -> str:
        result = {
            "id": self.request_id,
            "status": self.status,
            "fields": self.fields,
            "reason": self.reason,
            "requested": _instant(self.requested),
            "finished": _instant(self.finished),
            "picture": self.picture,
        }
        return json.dumps(result, ensure_ascii=False, default=_json_number)


def as_datapoint(value: Value) -> str:
    if value is None:
        return UNKNOWN
    return value if isinstance(value, str) else f"{Decimal(value):f}"


def _json_number(number: Decimal) -> float:
    return int(number) if number == int(number) else float(number)


def _instant(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

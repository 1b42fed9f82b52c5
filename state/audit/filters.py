"""Which records are wanted, and that as SQL."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from state.audit.format import Surface

_LABELS = "name", "who", "request_id", "reason", "profile", "model"


class Filter(NamedTuple):
    since: int | None = None  # in microseconds, like an ID
    until: int | None = None  # not included
    surface: Surface | None = None
    who: str = ""
    writes: bool = False
    failures: bool = False
    datapoint: str = ""  # with * for any text
    text: str = ""

    def as_sql(self) -> tuple[str, dict[str, object]]:
        """A condition on `records`, and its values. A gap may hide anything, so it passes all but the period."""
        who, text = (_containing(name, getattr(self, name)) for name in ("who", "text"))
        in_texts = f"EXISTS (SELECT 1 FROM texts WHERE id = records.id AND typeof(text) = 'text' AND text {text[0]})"
        period = {"id >= :since": self.since is not None, "id < :until": self.until is not None}
        others = {
            "surface = :surface": self.surface,
            f"(who {who[0]} OR name {who[0]})": self.who,
            "write_count": self.writes,
            "status != 'ok'": self.failures,
            "write_count AND id IN (SELECT id FROM written WHERE name GLOB :datapoint)": self.datapoint,
            f"({' OR '.join(f'{label} {text[0]}' for label in _LABELS)} OR {in_texts})": self.text,
        }
        datapoint = re.sub(r"[?[]", r"[\g<0>]", self.datapoint.lower())
        values = self._asdict() | {"who": who[1], "text": text[1], "datapoint": datapoint}
        return f"{_all_of(period)} AND ({_all_of(others)} OR surface = 'gap')", values


def _all_of(conditions: Mapping[str, object]) -> str:
    return " AND ".join(condition for condition, applies in conditions.items() if applies) or "1"


def _containing(parameter: str, text: str) -> tuple[str, str]:
    """The operator and its pattern, in any case. LIKE is quicker, but knows only ASCII's cases."""
    if text.isascii():
        return f"LIKE :{parameter} ESCAPE '\\'", "%" + re.sub(r"[%_\\]", r"\\\g<0>", text) + "%"
    letters = (f"[{c}{c.swapcase()}]" if c in "*?[" or len(c.swapcase().strip(c)) == 1 else c for c in text)
    return f"GLOB :{parameter}", f"*{''.join(letters)}*"

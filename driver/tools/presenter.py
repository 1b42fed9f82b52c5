"""How results read: compact rows, a page at a time, in the site's time."""

import json
from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from driver.clock import Clock
from driver.config.load import Config
from driver.tools.tool import Paged

_FOOTER_BYTES = 100


class Presenter:
    """Any thread may use it."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self.zone, self.now, self.mask = config.zone, clock, config.secrets.mask_content
        self.max_bytes = config.limits.tool_result_bytes

    def time(self, instant: datetime | float) -> str:
        local = (
            instant.astimezone(self.zone)
            if isinstance(instant, datetime)
            else datetime.fromtimestamp(instant, self.zone)
        )
        return local.isoformat(" ", "seconds")

    def cell(self, text: str, length: int = 200) -> str:
        """Outside text on one line, so that it cannot pass for another row. Masked first, or a cut could hide a key."""
        return self.echo(self.mask(text), length)

    def echo(self, text: str, length: int = 200) -> str:
        """As `cell`, for what the caller wrote. The toolbox knows whether that may be masked."""
        shown = text[:length]
        if not shown or not shown.isprintable() or "|" in shown or shown[0] == '"':
            shown = json.dumps(shown, ensure_ascii=False).replace("\u2028", "\\n").replace("\u2029", "\\n")
        return shown + (f"… ({len(text)} characters)" if len(text) > length else "")

    def page(self, heading: str, rows: Iterable[str], total: int | None, paging: Paged) -> str:
        """`rows` begin at the offset. With no `total`, one row past the page tells that there are more."""
        lines, room, more = [heading], self.max_bytes - len(heading.encode(errors="replace")) - _FOOTER_BYTES, False
        for row in islice(rows, min(paging.limit, self.max_bytes) + 1):
            room -= len(row.encode(errors="replace")) + 1
            if more := len(lines) > paging.limit or (room < 0 and len(lines) > 1):
                break
            lines.append(row)
        end = paging.offset + len(lines) - 1
        if total is not None and end < total:
            lines.append(f"({total - end} more rows: call again with a higher limit, or offset={end})")
        elif more:
            lines.append(f"(More rows: call again with a higher limit, or offset={end})")
        elif paging.offset and end == paging.offset:
            lines.append(f"(No rows at offset={end})")
        return "\n".join(lines)


def number(value: float) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".") if abs(value) >= 0.1 else f"{value:.3g}"

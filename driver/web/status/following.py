"""What the status feeds share."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from typing import Annotated

from pydantic import AfterValidator, Field

from datapoints.names import Pattern, parse_name
from datapoints.table import Change, Table
from datapoints.values import shortened
from driver.config.secrets import Secrets
from driver.tasks import wait_at_most
from driver.web.api import Given

CUT = 200
_GAP = 0.1
# The table does not announce that values have gone stale, nor the catalog that it has changed.
_LONGEST_WAIT = 1

Name = Annotated[str, AfterValidator(parse_name)]


class Named(Given):
    name: Name


class Window(Given):
    """The part of a long list that is on the screen."""

    search: str = Field("", max_length=256)
    first: int = Field(0, ge=0)
    count: int = Field(50, ge=1, le=200)

    def onto(self, names: Sequence[str], row: Callable[[str], object]) -> dict[str, object]:
        """If the list has shrunk away from under it, it shows the end."""
        first = self.first if self.first < len(names) else max(0, len(names) - self.count)
        return {"total": len(names), "first": first, "rows": list(map(row, names[first : first + self.count]))}


async def following(
    table: Table, patterns: Iterable[str], read: Callable[[], Awaitable[object]]
) -> AsyncGenerator[object]:
    """What `read` gives: at once, and then whenever it differs. Changes that come close together count as one."""
    watched, changed, last = list(map(Pattern, patterns)), asyncio.Event(), None

    def hear(change: Change) -> None:
        changed.set()

    for pattern in watched:
        table.subscribe(pattern, hear)
    try:
        while True:
            changed.clear()
            if (item := await read()) != last:
                yield (last := item)
            await asyncio.sleep(_GAP)
            await wait_at_most(_LONGEST_WAIT, changed.wait())
    finally:
        for pattern in watched:
            table.unsubscribe(pattern, hear)


def cut(value: str, secrets: Secrets) -> str:
    """Masked first, or the cut might leave the start of a secret."""
    value = secrets.mask_content(value)
    return shortened(value, CUT)

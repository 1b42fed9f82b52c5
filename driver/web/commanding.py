"""A person's command from a page."""

import asyncio

from datapoints.refusal import Refused
from datapoints.table import Table

# Beyond every owner's own deadline.
_ANSWER_DEADLINE = 30


async def send_command(table: Table, name: str, value: str, origin: str) -> None:
    """Returns once the datapoint's owner has accepted it. Raises Refused."""
    if pending := table.command(name, value, origin):
        # Unlike a plain await, this leaves it to be settled for the timeline even if the page has left.
        await asyncio.wait([pending], timeout=_ANSWER_DEADLINE)
        if not pending.done() or pending.cancelled():
            raise Refused("offline", f"the owner of {name} has not answered; it may yet act")
        if isinstance(answer := pending.result(), Refused):
            raise answer

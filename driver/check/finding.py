"""What a trial found."""

from collections.abc import Awaitable, Coroutine
from typing import NamedTuple

from driver.transports.reconnecting import Down
from resolvers.errors import Unavailable


class Finding(NamedTuple):
    verdict: str  # ok, warning or failed
    subject: str
    text: str


Trial = Coroutine[object, object, Finding]


async def trial(subject: str, description: Awaitable[str], verdict_on_failure: str = "failed") -> Finding:
    try:
        return Finding("ok", subject, await description)
    except (Down, Unavailable) as error:
        return Finding(verdict_on_failure, subject, str(error))

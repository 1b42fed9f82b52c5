"""One account in the log of each profile's outages, whoever meets them: turns, connection checks or lists of models."""

import logging
from collections import defaultdict

from driver.engine.provider import Provider
from providers.errors import Failure
from state.outage import OutageLog

log = logging.getLogger(__name__)

# These need somebody to act, so they are news even in an outage. The others are one outage's many faces.
_LASTING = (Failure.AUTH, Failure.QUOTA, Failure.NOT_FOUND, Failure.NO_MODELS)


class Outages:
    """`model` is for an outage of that one alone, which the answers of the profile's others do not end."""

    def __init__(self) -> None:
        self._logs: defaultdict[tuple[str, str], OutageLog] = defaultdict(lambda: OutageLog(log))

    def failed(self, provider: Provider, failure: Failure, message: str, model: str = "") -> None:
        self._logs[provider.profile.name, model].failed(message, failure if failure in _LASTING else None)

    def ended(self, provider: Provider, message: str, model: str = "") -> None:
        if outage := self._logs.get((provider.profile.name, model)):
            outage.ended(message)

"""The `connection` datapoint and its companions."""

import logging

from driver.config.secrets import Secrets
from driver.config.settings import IOServerSettings
from driver.engine.advice import explain
from driver.engine.pauses import Pauses
from driver.engine.provider import Provider
from providers.errors import Failure, ProviderError

log = logging.getLogger(__name__)


class ConnectionCheck:
    def __init__(self, settings: IOServerSettings, provider: Provider, pauses: Pauses, secrets: Secrets) -> None:
        self._settings, self._provider, self._pauses, self._secrets = settings, provider, pauses, secrets
        self._found: object = None  # by the last check
        self.model = self.warning = ""
        self.error = "not checked yet"

    async def run(self) -> None:
        name, tier = self._settings.name, self._settings.model
        try:
            choice = await self._provider.models.check(tier)
        except ProviderError as error:
            self.error = explain(error, self._provider.profile, tier, self._secrets)
            if self._is_news(error.failure):
                self._pauses.outages.failed(self._provider, error.failure, f"{name} is offline: {self.error}")
        except Exception as error:
            self.error = f"internal error ({type(error).__name__}); the driver's log has the details"
            if self._is_news(self.error):
                log.exception("%s is offline", name)
        else:
            # Only a change is news: a provider that lists its models all along may still fail every turn.
            was_down, message = isinstance(self._found, Failure), f"{name} is online, with model {choice.model.id}"
            if was_down:
                self._pauses.reconnected(self._provider, message)
            if self._is_news((choice.model.id, choice.warning)) and not was_down:
                log.info("%s", message)
            if choice.warning not in ("", self.warning):
                log.warning("%s: %s", name, choice.warning)
            self.model, self.warning, self.error = choice.model.id, choice.warning, ""

    def _is_news(self, finding: object) -> bool:
        earlier, self._found = self._found, finding
        return finding != earlier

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
    """Logs an outage once, and its end once."""

    def __init__(self, settings: IOServerSettings, provider: Provider, pauses: Pauses, secrets: Secrets) -> None:
        self._settings, self._provider, self._pauses, self._secrets = settings, provider, pauses, secrets
        self._logged: object = None
        self.model = self.warning = ""
        self.error = "not checked yet"

    async def run(self) -> None:
        name, tier = self._settings.name, self._settings.model
        try:
            choice = await self._provider.check(tier)
        except ProviderError as error:
            self.error = explain(error, self._provider.profile, tier, self._secrets)
            if self._is_news(error.failure):
                log.error("%s is offline: %s", name, self.error)
        except Exception as error:
            self.error = f"internal error ({type(error).__name__}); the driver's log has the details"
            if self._is_news(self.error):
                log.exception("%s is offline", name)
        else:
            # Only a change is news: a provider that lists its models all along may still fail every turn.
            if isinstance(self._logged, Failure):
                self._pauses.reconnected(self._provider)
            self.model, self.warning, self.error = choice.model.id, choice.warning, ""
            if self._is_news((self.model, self.warning)):
                log.info("%s is online, with model %s", name, self.model)
                if self.warning:
                    log.warning("%s: %s", name, self.warning)

    def _is_news(self, finding: object) -> bool:
        earlier, self._logged = self._logged, finding
        return finding != earlier

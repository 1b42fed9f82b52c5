"""Runs a turn from its prompt to its outcome."""

import asyncio
import logging

from driver.config.load import Config
from driver.engine.advice import OUT_OF_ORDER
from driver.engine.audit import Audit
from driver.engine.pauses import Pauses
from driver.engine.provider import Provider
from driver.engine.providers import Providers
from driver.engine.relay import Relay, Shared
from driver.engine.turn import Outcome, Question, TurnOptions
from driver.site.cameras.locality import Locality
from resolvers.prompt import PromptResolver

log = logging.getLogger(__name__)


class Engine:
    def __init__(
        self, resolver: PromptResolver, config: Config, providers: Providers, pauses: Pauses, audit: Audit
    ) -> None:
        self.pauses, self.audit, self._secrets = pauses, audit, config.secrets
        self._shared = Shared(config, resolver, providers, pauses, Locality(config.cameras))
        for ioserver in config.ioservers:
            providers.fallbacks(providers.get(ioserver.profile), "ioserver")  # imports their SDKs now, not in an outage
        self.shoot, self.is_down = resolver.shoot, resolver.is_down
        self._starting = asyncio.Lock()

    def obstacle(self, provider: Provider, outage: str) -> str:
        """Why an I/O server's turn would fail now, on its fallbacks too, or empty. `outage` is what its check found."""
        others = self._shared.providers.fallbacks(provider, "ioserver")
        if any(not (other.obstacle or self.pauses.obstacle(other)) for other in others):
            return ""
        return outage or provider.obstacle or self.pauses.obstacle(provider)

    async def run(
        self, provider: Provider, options: TurnOptions, question: Question, outcome: Outcome | None = None
    ) -> Outcome:
        """Raises only when cancelled. A caller that gives the `outcome` to fill in can read it even then."""
        # One start for each pass of the event loop, so that a burst of sends does not hold it up.
        async with self._starting:
            await asyncio.sleep(0)
        outcome = outcome or Outcome()
        with outcome.trail.followed(), self.audit.turn(provider.profile.name, question, outcome):
            return await self._run(provider, options, question, outcome)

    async def _run(self, provider: Provider, options: TurnOptions, question: Question, outcome: Outcome) -> Outcome:
        try:
            await Relay(self._shared, provider, options, question, outcome).run()
        except asyncio.CancelledError:
            outcome.error = f"the turn was cancelled{_tools_note(outcome)}"
            if outcome.tools_run:
                log.warning("%s: %s", question.asker, outcome.error)
            raise
        except Exception as error:
            outcome.error = f"internal error ({type(error).__name__}); the driver's log has the details"
            log.exception("%s: the turn failed", question.asker)
        if outcome.error:
            outcome.error += _tools_note(outcome)
            outcome.plain_error = outcome.plain_error or OUT_OF_ORDER
        outcome.warnings = [self._secrets.mask_content(warning) for warning in outcome.warnings]
        log.debug("%s: %d tokens in, %d out", question.asker, outcome.usage.input, outcome.usage.output)
        return outcome


def _tools_note(outcome: Outcome) -> str:
    return f"; these tools had already run: {', '.join(dict.fromkeys(outcome.tools_run))}" if outcome.tools_run else ""

"""The models that a person can choose from. Profiles change while the driver runs, so nothing is kept."""

import asyncio
from typing import NamedTuple

from datapoints.refusal import Refused, excerpt
from driver.config.secrets import Secrets
from driver.engine.advice import OUT_OF_ORDER, advice, explain, plainly
from driver.engine.models import CHECK_DEADLINE, Offer
from driver.engine.pauses import Pauses
from driver.engine.provider import Provider
from driver.engine.providers import Providers
from driver.site.visitors import Role
from providers.errors import Failure, ProviderError
from providers.models import Reasoning

_NO_PROFILE: dict[Role, str] = {
    "manager": "no AI profile is enabled for the Manager; enable one in Settings",
    "client": "the assistant has not been set up for occupants",
}


class Chosen(NamedTuple):
    provider: Provider
    offer: Offer
    outage: ProviderError | None = None  # why it could not be looked up; its fallback is then asked

    @property
    def id(self) -> str:
        return f"{self.provider.profile.name}/{self.offer.model.id}"


class _Unlisted(Refused):
    def __init__(self, reason: str, error: ProviderError) -> None:
        super().__init__("offline", reason)
        self.error = ProviderError(error.failure, error.detail, retry_after=error.retry_after)


def model_name(model_id: str) -> str:
    return model_id.partition("/")[2]


class Models:
    """Its refusals are worded for the role that asks."""

    def __init__(self, providers: Providers, pauses: Pauses, secrets: Secrets) -> None:
        self._providers, self._pauses, self._secrets = providers, pauses, secrets
        self._unlisted: set[str] = set()  # the profiles whose last list failed

    def enabled(self, role: Role) -> list[Provider]:
        return self._providers.enabled(role)

    async def listed(self, role: Role) -> tuple[list[Chosen], list[str]]:
        """And the problems. One profile that is down does not hide the others."""

        async def of(provider: Provider) -> list[Chosen] | Refused:
            try:
                return await self._offered(role, provider, CHECK_DEADLINE)
            except Refused as refusal:
                return refusal

        providers = self.enabled(role)
        found = dict(zip(providers, await asyncio.gather(*map(of, providers)), strict=True))
        up = {provider: models for provider, models in found.items() if isinstance(models, list)}
        listed: list[Chosen] = []
        for provider, result in found.items():
            if isinstance(result, list):
                listed += result
            elif isinstance(result, _Unlisted):
                # It stays on offer, or the page would select a model that is not its fallback.
                spare = next((up[other] for other in self._providers.fallbacks(provider, role) if other in up), [])
                listed += spare and ([Chosen(provider, offer) for offer in provider.models.presumed_offers] or spare)
        problems = dict.fromkeys(str(result) for result in found.values() if isinstance(result, Refused))
        return list({model.id: model for model in listed}.values()), list(problems) if found else [_NO_PROFILE[role]]

    async def default(self, role: Role) -> str:
        models, problems = await self.listed(role)
        if not models:
            raise Refused("offline", problems[0] if problems else _NO_PROFILE[role])
        return models[0].id

    def provider(self, role: Role, model_id: str) -> Provider:
        profile = model_id.partition("/")[0]
        if found := next((provider for provider in self.enabled(role) if provider.profile.name == profile), None):
            return found
        raise _gone(model_id)

    async def find(self, role: Role, model_id: str, reasoning: Reasoning | None) -> Chosen:
        provider = self.provider(role, model_id)
        try:
            offered = await self._offered(role, provider, provider.profile.deadline)
        except _Unlisted as refusal:
            if not self._providers.fallbacks(provider, role):
                raise
            name = model_name(model_id)
            known = next((offer for offer in provider.models.presumed_offers if offer.model.id == name), None)
            return Chosen(provider, known or Offer(provider.profile.facts.model(name), (), ()), refusal.error)
        if not (chosen := next((model for model in offered if model.id == model_id), None)):
            raise _gone(model_id)
        if reasoning not in (None, chosen.offer.model.reasoning, *chosen.offer.reasoning):
            raise Refused("invalid", f"{model_name(model_id)} has no reasoning level {reasoning}; choose another")
        return chosen

    async def _offered(self, role: Role, provider: Provider, seconds: float) -> list[Chosen]:
        profile = provider.profile
        if profile.lacks_key:
            remedy = f"profile {profile.name} has no key: set {profile.name}.api_key"
            raise Refused("offline", remedy if role == "manager" else OUT_OF_ORDER)
        try:
            async with asyncio.timeout(seconds):
                offers = await provider.models.offers()
        except (ProviderError, TimeoutError) as failure:
            error = failure if isinstance(failure, ProviderError) else ProviderError(Failure.TIMEOUT, "")
        else:
            if profile.name in self._unlisted:
                self._unlisted.remove(profile.name)
                self._pauses.reconnected(provider, f"profile {profile.name} lists its models again")
            return [Chosen(provider, offer) for offer in offers]
        if profile.name not in self._unlisted:
            self._unlisted.add(profile.name)
            words = f"the Assistant cannot list the models of {profile.name}: {advice(error, profile, 'base')}"
            self._pauses.outages.failed(provider, error.failure, words)
        raise _Unlisted(explain(error, profile, "base", self._secrets) if role == "manager" else plainly(error), error)


def _gone(model_id: str) -> Refused:
    return Refused("invalid", f"the model {excerpt(model_name(model_id) or model_id)} is not available; choose another")

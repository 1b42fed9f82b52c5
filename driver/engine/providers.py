"""The providers of all profiles. The Manager can replace the profiles while the driver runs."""

from dataclasses import dataclass

from driver.config.profiles import TIERS, Profile
from driver.engine.provider import Provider
from driver.site.visitors import Role
from providers.models import Model, Reasoning, Tier


@dataclass(frozen=True, slots=True)
class Offer:
    """A model that a person can choose."""

    model: Model
    tiers: tuple[Tier, ...]  # those that mean it
    reasoning: tuple[Reasoning, ...]  # the levels that it takes, lowest first; none if there is no choice


class Providers:
    def __init__(self, profiles: dict[str, Profile]) -> None:
        self._profiles = profiles
        self._made: dict[str, Provider] = {}

    def get(self, name: str) -> Provider:
        if name not in self._made:
            self._made[name] = Provider(self._profiles[name])
        return self._made[name]

    def enabled(self, role: Role) -> list[Provider]:
        """In order of priority."""
        return [self.get(name) for name, profile in self._profiles.items() if getattr(profile, role)]

    async def offers(self, provider: Provider) -> list[Offer]:
        """Base first. Raises ProviderError."""
        models = {tier: await provider.model(tier) for tier in ("base", *TIERS)}
        by_id = {model.id: model for model in reversed(models.values())}
        return [
            Offer(by_id[id], tuple(t for t in TIERS if models[t].id == id), ())
            for id in dict.fromkeys(m.id for m in models.values())
        ]

    async def close(self) -> None:
        for provider in self._made.values():
            await provider.close()

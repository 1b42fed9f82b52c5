"""A profile's models: the one that each tier means, those that a person can choose, and what is learnt of them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, TypeVar, get_args

from driver.config.profiles import TIERS, Profile
from driver.engine.deadline import Deadline
from providers.adapter import Adapter
from providers.errors import Failure, ProviderError
from providers.inventory import Told, first_for_chat, told_of
from providers.models import LEVELS, Feature, Model, Reasoning, Tier

log = logging.getLogger(__name__)

CHECK_DEADLINE = 10.0
DISCOVERY_DEADLINE = 8.0
OFFERS_LAST = 20.0
_FAILURE_LASTS = 2.0
# One trial in so many goes ahead without signs of life, since it may be only the list that is broken.
_TRIED_REGARDLESS = 15
# Where several tiers mean one model, the first one's settings hold.
_PRECEDENCE: tuple[Tier, ...] = ("base", "advanced", "mini", "compaction")

T = TypeVar("T")


class Choice(NamedTuple):
    model: Model
    warning: str = ""


@dataclass(frozen=True, slots=True)
class Offer:
    """A model that a person can choose."""

    model: Model
    tiers: tuple[Tier, ...]  # those that mean it
    reasoning: tuple[Reasoning, ...]  # the levels that it takes, lowest first; none if there is no choice


class Models:
    def __init__(self, profile: Profile, adapter: Adapter) -> None:
        self._profile, self._adapter = profile, adapter
        self._listed: list[str] = []
        self._has_listed = False  # some servers never do
        self._silences = count(1)
        self._choices: dict[Tier, Choice] = {}
        self._learnt: dict[Model, Model] = {}
        self._warned: set[str] = set()
        self._offers: list[Offer] | ProviderError = []
        self._offers_end = 0.0
        self._last_offers: list[Offer] = []
        self._offering = asyncio.Lock()

    async def check(self, tier: Tier) -> Choice:
        """Show, without spending tokens, that the provider answers, and take note of its models."""
        try:
            return await self._look(lambda: self._discover(tier), CHECK_DEADLINE)
        except ProviderError:
            self._listed, self._learnt = [], {}  # it may come back with other models or options under the same names
            raise

    async def of(self, tier: Tier) -> Model:
        return self._as_learnt(await self._model(tier))

    @property
    def known(self) -> set[str]:
        """The IDs of the tiers' models, as far as they are known without asking."""
        if not self._profile.facts.curated:
            return {choice.model.id for choice in self._choices.values()}
        tiers = map(self._profile.assignment, TIERS)
        return {settings.model or self._profile.facts.tiers[source] for source, settings in tiers}

    async def offers(self) -> list[Offer]:
        """Base first. A failure is kept for a moment too, so that those who queued do not each wait for it again."""
        now = asyncio.get_running_loop().time
        async with self._offering:
            if now() >= self._offers_end:
                try:
                    self._offers = self._last_offers = await self._look(self._find_offers, DISCOVERY_DEADLINE)
                    self._offers_end = now() + OFFERS_LAST
                except ProviderError as error:
                    self._offers, self._offers_end = _untraced(error), now() + _FAILURE_LASTS
        if isinstance(self._offers, ProviderError):
            raise _untraced(self._offers)
        return [replace(offer, model=self._as_learnt(offer.model)) for offer in self._offers]

    @property
    def presumed_offers(self) -> list[Offer]:
        """For while it cannot be asked: the last that it made, or else the base model that the profile names."""
        named = self._profile.tiers["base"].model
        return self._last_offers or ([Offer(self._profile.facts.model(named), ("base",), ())] if named else [])

    def learn(self, expected: Model, found: Model) -> None:
        """Remember that a model can do less than was thought."""
        self._learnt[expected] = found
        for feature in get_args(Feature):
            if getattr(expected, feature) and not getattr(found, feature):
                self.warn_once(f"{feature.replace('_', ' ')} was refused for model {found.id}, so it is not used")

    def warn_once(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            log.warning("profile %s: %s", self._profile.name, warning)

    async def require_signs_of_life(self) -> None:
        """This is free. A trial that stalls or is cut off may be billed, and a day of them would use up a budget."""
        if not self._has_listed:
            return
        try:
            await self._look(self._adapter.list_models, CHECK_DEADLINE)
        except ProviderError as error:
            is_down = error.failure in (Failure.UNREACHABLE, Failure.GARBLED, Failure.SERVER)
            if is_down and next(self._silences) % _TRIED_REGARDLESS:
                raise

    def _as_learnt(self, model: Model) -> Model:
        while model in self._learnt:
            model = self._learnt[model]
        return model

    async def _find_offers(self) -> list[Offer]:
        facts = self._profile.facts
        try:
            listed = [] if facts.curated else await self._adapter.list_models()
        except ProviderError as error:
            if error.failure is not Failure.NOT_FOUND or not self._profile.tiers["base"].model:
                raise
            listed = []  # a server with no list of models
        else:
            if not listed and not facts.curated:
                raise ProviderError(Failure.NO_MODELS, "")
        by_tier = {tier: await self._meant(tier, listed) for tier in _PRECEDENCE}
        told = await told_of(self._adapter, self._profile.provider, listed)
        models: dict[str, Model] = {}
        for model in filter(None, by_tier.values()):
            models.setdefault(model.id, model)
        others = [facts.model(name) for name in listed if name not in models and told[name].chats]
        models |= {model.id: model for model in await asyncio.gather(*map(self._described, others)) if model}
        offers = []
        for name, model in models.items():
            levels = facts.levels_of(model, told.get(name, Told()).levels)
            tiers = tuple(tier for tier in TIERS if (meant := by_tier[tier]) and meant.id == name)
            offers.append(Offer(_at_nearest(model, levels), tiers, levels if len(levels) > 1 else ()))
        return offers

    async def _meant(self, tier: Tier, listed: list[str]) -> Model | None:
        if listed:
            return (await self._chosen(tier, listed)).model
        source, settings = self._profile.assignment(tier)
        name = settings.model or self._profile.facts.tiers.get(source)
        return await self._configured(tier, name) if name else None

    async def _described(self, model: Model) -> Model | None:
        """One damaged model must not hide the others."""
        with suppress(ProviderError):
            return await self._adapter.describe(model)
        return None

    async def _model(self, tier: Tier) -> Model:
        if choice := self._choices.get(tier):
            return choice.model
        source, settings = self._profile.assignment(tier)
        if self._profile.facts.curated:
            return await self._configured(tier, settings.model or self._profile.facts.tiers[source])
        profile, deadline = self._profile, Deadline(self._profile.deadline)
        try:
            return (await deadline.keep(profile.name, lambda: self._discover(tier), profile.retries)).model
        except ProviderError as error:
            if error.failure is not Failure.NOT_FOUND or not settings.model:
                raise
        return await self._configured(tier, settings.model)  # a server with no list of models

    async def _discover(self, tier: Tier) -> Choice:
        return await self._chosen(tier, await self._adapter.list_models())

    async def _chosen(self, tier: Tier, listed: list[str]) -> Choice:
        if listed != self._listed or tier not in self._choices:
            choice = await self._choose(tier, listed)
            kept = self._choices if listed == self._listed else {}
            self._listed, self._choices, self._has_listed = listed, kept | {tier: choice}, True
        return self._choices[tier]

    async def _choose(self, tier: Tier, listed: list[str]) -> Choice:
        source, settings = self._profile.assignment(tier)
        wanted = settings.model or self._profile.facts.tiers.get(source)
        found = next((name for name in listed if wanted and name.lower() in _spellings(wanted)), None)
        unlisted = f"{self._profile.name}.{source}_model: the provider does not list {wanted}"
        if wanted and self._profile.facts.curated:
            # It may be an alias, which these providers accept and do not list.
            return Choice(await self._configured(tier, wanted), "" if found else unlisted)
        if not (name := found or await first_for_chat(self._adapter, self._profile.provider, listed)):
            self._choices = {}
            raise ProviderError(Failure.NO_MODELS, "")
        warning = f"{unlisted}, so {name} is used" if wanted and not found else ""
        return Choice(await self._configured(tier, name), warning)

    async def _configured(self, tier: Tier, model_id: str) -> Model:
        _, settings = self._profile.assignment(tier)
        wanted = settings.applied_to(self._profile.facts.model(model_id))
        model = await self._adapter.describe(wanted)
        return model if settings.capabilities is None else replace(model, capabilities=wanted.capabilities)

    async def _look(self, discover: Callable[[], Awaitable[T]], seconds: float) -> T:
        """The profile's timeout has no say here, so a late list must not bring the advice to raise it."""
        try:
            return await Deadline(seconds).keep(self._profile.name, discover, retries=0)
        except ProviderError as error:
            if error.failure is not Failure.TIMEOUT:
                raise
            raise ProviderError(Failure.UNREACHABLE, f"no list of its models in {seconds:g} s") from None


def _untraced(error: ProviderError) -> ProviderError:
    """A traceback would keep the provider alive."""
    return ProviderError(error.failure, error.detail, retry_after=error.retry_after)


def _at_nearest(model: Model, levels: tuple[Reasoning, ...]) -> Model:
    if not model.reasoning or not levels:
        return model
    wanted = LEVELS.index(model.reasoning)
    nearest: Reasoning = min(reversed(levels), key=lambda level: abs(LEVELS.index(level) - wanted))
    return replace(model, reasoning=nearest)


def _spellings(model_id: str) -> tuple[str, ...]:
    """Ollama lists `name:latest`, and Google's chat endpoint `models/name`."""
    name = model_id.lower()
    return name, f"{name}:latest", f"models/{name}"

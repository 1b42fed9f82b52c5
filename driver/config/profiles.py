"""config/aigen_profiles.ini: which provider, with which key and models."""

import ipaddress
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr, field_validator, model_validator

from driver.config import bundles, properties
from driver.config.budget import CostCap, CountCap, Prices, is_meant_as_a_cap
from driver.config.properties import ConfigError, Entries, Section
from driver.config.values import NAME, NO_SECRET, AnyCase, CommaList, Flag, HttpUrl, Patterns
from providers.models import PROVIDERS, Capability, Feature, Model, ProviderFacts, ProviderName, Reasoning, Tier
from providers.prices import Price

FILE = "config/aigen_profiles.ini"
TIERS: tuple[Tier, ...] = get_args(Tier)
CLOUD_TIMEOUT = 120.0
LOCAL_TIMEOUT = 600.0
_DEFAULT_TIERS: dict[Tier, Tier] = {"mini": "base", "compaction": "advanced"}


def provider_name(text: str) -> str:
    return re.sub(r"[- ]", "_", text.lower())


class TierSettings(Section):
    model: str | None = None
    reasoning: Annotated[Reasoning | None, AnyCase] = None
    context_window: PositiveInt | None = None
    max_output_tokens: PositiveInt | None = None
    capabilities: Annotated[frozenset[Capability | Literal["text"]] | None, CommaList] = None
    tool_search: Flag | None = None
    prompt_cache: Flag | None = None
    structured_output: Flag | None = None

    def applied_to(self, model: Model) -> Model:
        model = replace(model, **self.model_dump(exclude_none=True, exclude={"model", "capabilities"}))
        if self.capabilities is None:
            return model
        return replace(model, capabilities=frozenset(name for name in self.capabilities if name != "text"))


class Profile(Section):
    name: str = Field(exclude=True)
    tiers: dict[Tier, TierSettings] = Field(exclude=True)
    provider: Annotated[ProviderName, BeforeValidator(provider_name)]
    base_url: HttpUrl | None = None
    api_key: SecretStr = NO_SECRET
    timeout: PositiveFloat | None = None
    retries: int = Field(2, ge=0, le=10)
    ioserver: Flag = False
    manager: Flag = False
    client: Flag = False
    tools: Annotated[frozenset[str], BeforeValidator(bundles.selection), CommaList] = frozenset(bundles.BUNDLES)
    writable: Patterns = ()
    fallback: Annotated[str | None, AnyCase] = None
    local: Flag = False
    requests_day: CountCap = Field(None, alias="budget.requests.day")
    requests_month: CountCap = Field(None, alias="budget.requests.month")
    tokens_day: CountCap = Field(None, alias="budget.tokens.day")
    tokens_month: CountCap = Field(None, alias="budget.tokens.month")
    cost_day: CostCap = Field(None, alias="budget.cost.day")
    cost_month: CostCap = Field(None, alias="budget.cost.month")
    prices: Prices = ()

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[!#-&(-~]+", key.get_secret_value()):
            raise ValueError("expected the key alone, without spaces, quotes or accents")
        return key

    @model_validator(mode="after")
    def _has_an_endpoint(self) -> Self:
        if not self.url:
            raise ValueError(f"{self.name}.base_url is missing; expected an address such as http://127.0.0.1:8080/v1")
        url = urlsplit(self.url)
        if url.query or url.fragment:
            raise ValueError(f"{self.name}.base_url cannot have a query, since paths are added to it")
        if url.username and (self.provider != "ollama" or self.api_key.get_secret_value()):
            raise ValueError(f"{self.name}.base_url cannot have a login, since the key takes that header")
        return self

    @property
    def facts(self) -> ProviderFacts:
        return PROVIDERS[self.provider]

    @property
    def url(self) -> str:
        return self.base_url or self.facts.base_url or ""

    @property
    def lacks_key(self) -> bool:
        """A server of one's own may need none."""
        return self.facts.curated and not self.base_url and not self.api_key.get_secret_value()

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return not ipaddress.ip_address(host).is_global
        except ValueError:
            return "." not in host or host.endswith((".local", ".lan", ".internal", ".home.arpa"))

    @property
    def deadline(self) -> float:
        """Local models answer slowly, above all while they load."""
        return self.timeout or (LOCAL_TIMEOUT if self.provider == "ollama" or self.is_local else CLOUD_TIMEOUT)

    def price(self, model_id: str, own: Prices | None = None) -> Price | None:
        """`own` stands for the profile's prices, which can change while it is in use."""
        for models, price in self.prices if own is None else own:
            if models.matches(model_id.lower()):
                return price
        return facts.price if (facts := self.facts.models.get(model_id)) else None

    def assignment(self, tier: Tier) -> tuple[Tier, TierSettings]:
        """The tier that supplies this one's model, and the settings that hold for it."""
        own = self.tiers[tier]
        if own.model or tier in self.facts.tiers or tier not in _DEFAULT_TIERS:
            return tier, own
        default = _DEFAULT_TIERS[tier]
        return default, self.tiers[default].model_copy(update=own.model_dump(exclude_unset=True))


OPTIONS = Profile.options() + [f"{tier}_{option}" for tier in TIERS for option in TierSettings.options()]

BUDGET_FIELDS = ["prices", *(name for name, field in Profile.model_fields.items() if "budget." in (field.alias or ""))]


def read_profiles(path: Path, warnings: list[str], data: bytes | None = None) -> dict[str, Profile]:
    """By name in lower case, in the file's order."""
    entries = properties.read(path, warnings, data)
    sections = properties.take_family(entries, "", NAME, OPTIONS)
    # The file may come from HSYCO, with keys of its own.
    for key, entry in entries.items():
        name = key.partition(".")[0]
        unknown = properties.unknown(entry, (f"{name}.{known}" for known in OPTIONS))
        if is_meant_as_a_cap(key):
            raise ConfigError(f"{unknown} (a cap is <profile>.budget.<requests, tokens or cost>.<day or month>)")
        warnings.append(unknown)
    return {name.lower(): read_profile(path, name.lower(), section) for name, section in sections.items()}


def read_profile(path: Path, name: str, entries: Entries) -> Profile:
    where = f"{path}: {name}."
    by_tier = {tier: properties.take(entries, f"{tier}_", TierSettings.options()) for tier in TIERS}
    tiers = {tier: properties.validate(TierSettings, section, where) for tier, section in by_tier.items()}
    profile = properties.validate(Profile, entries, where, name=name, tiers=tiers)
    for tier, settings in tiers.items():
        if beyond := set(settings.capabilities or ()) - profile.facts.wire_capabilities - {"text"}:
            problem = f"the {profile.provider} API cannot carry {', '.join(sorted(beyond))}"
            raise ConfigError(by_tier[tier]["capabilities"].problem(problem))
        for feature in get_args(Feature):
            if getattr(settings, feature) and feature not in profile.facts.features:
                raise ConfigError(by_tier[tier][feature].problem(f"the {profile.provider} API has no such option"))
    return profile

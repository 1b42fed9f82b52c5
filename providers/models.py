"""What is known of each provider and model. The facts are in models.toml; a profile overrides them."""

import re
import tomllib
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict

from providers.prices import Price

ProviderName = Literal["anthropic", "openai", "openai_compatible", "gemini", "ollama"]
Tier = Literal["mini", "base", "advanced", "compaction"]
Reasoning = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Capability = Literal["image", "audio", "pdf", "office", "tools"]
Feature = Literal["tool_search", "prompt_cache", "structured_output"]

LEVELS: tuple[Reasoning, ...] = get_args(Reasoning)


@dataclass(frozen=True, slots=True)
class Model:
    """A model with the settings that it is used at. None is unknown, or left to the provider."""

    id: str
    capabilities: frozenset[Capability]
    reasoning: Reasoning | None = None
    context_window: int | None = None
    max_output_tokens: int | None = None
    tool_search: bool = False
    prompt_cache: bool = False
    structured_output: bool = False


class ModelFacts(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    levels: tuple[Reasoning, ...] = ()
    reasoning: Reasoning | None = None
    context_window: int | None = None
    max_output_tokens: int | None = None
    price: Price | None = None


class ProviderFacts(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    base_url: str | None = None
    wire_capabilities: frozenset[Capability]
    capabilities: frozenset[Capability]
    tiers: dict[Tier, str] = {}
    levels: tuple[Reasoning, ...]
    usual_levels: tuple[Reasoning, ...]
    not_for_chat: re.Pattern[str] | None = None
    features: dict[Feature, re.Pattern[str]] = {}
    models: dict[str, ModelFacts] = {}

    @property
    def curated(self) -> bool:
        """Whether we name its models, or they are discovered from the endpoint."""
        return bool(self.tiers)

    def model(self, model_id: str) -> Model:
        facts = self.models.get(model_id, ModelFacts())
        model = Model(model_id, self.capabilities, facts.reasoning, facts.context_window, facts.max_output_tokens)
        features = {name for name, models in self.features.items() if models.fullmatch(model_id)}
        flags: dict[str, Any] = dict.fromkeys(features, True)
        return replace(model, **flags)

    def levels_of(self, model: Model, told: tuple[Reasoning, ...] | None = None) -> tuple[Reasoning, ...]:
        """The reasoning levels to choose from, lowest first. `told` are those that its endpoint names."""
        levels = told if told is not None else self.models.get(model.id, ModelFacts()).levels
        if told is None and not levels and model.reasoning:
            levels = (*self.usual_levels, model.reasoning)
        return tuple(level for level in self.levels if level in levels)


PROVIDERS = {
    name: ProviderFacts.model_validate(facts)
    for name, facts in tomllib.loads(files("providers").joinpath("models.toml").read_text("utf-8")).items()
}

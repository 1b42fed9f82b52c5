"""The Models action: what a profile, saved or not, has to choose from."""

from driver.config.files import Files
from driver.config.profiles import TIERS, Profile, read_profile
from driver.config.secrets import Secrets, secrets_in_url
from driver.engine.advice import explain
from driver.engine.provider import Provider
from driver.web.settings.edits import Edit, edited
from providers.errors import ProviderError
from providers.messages import Json
from providers.models import Model, Reasoning

_CONNECTION = ("provider", "base_url", "api_key", "api_key_env")


def unsaved_profile(files: Files, edit: Edit) -> Profile:
    """Raises ConfigError, though not for options that have no bearing on its models."""
    section = edited(files, "profiles", [edit]).sections("profiles").get(edit.name, {})
    path = files.path("profiles")
    profile = read_profile(path, edit.name, {option: section[option] for option in _CONNECTION if option in section})
    if not profile.facts.curated:
        return profile
    wanted = {option: entry for option, entry in section.items() if option.startswith((*_CONNECTION, *TIERS))}
    return read_profile(path, edit.name, wanted)


def catalog(profile: Profile) -> Json:
    assignments = {}
    for tier in TIERS:
        source, settings = profile.assignment(tier)
        model = settings.applied_to(profile.facts.model(settings.model or profile.facts.tiers[source]))
        assignments[tier] = _described(model, profile.facts.levels_of(model))
    return {"assignments": assignments}


async def discovered(profile: Profile, known: Secrets) -> Json:
    provider = Provider(profile)
    try:
        offers = await provider.models.offers()
    except ProviderError as error:
        secrets = Secrets([*known.values, profile.api_key.get_secret_value(), *secrets_in_url(profile.url)])
        return {"failure": explain(error, profile, "base", secrets)}
    finally:
        await provider.close()
    return {"models": [_described(offer.model, offer.reasoning) for offer in offers]}


def _described(model: Model, levels: tuple[Reasoning, ...]) -> Json:
    return {
        "id": model.id,
        "capabilities": sorted(model.capabilities),
        "levels": levels,
        "reasoning": model.reasoning,
        "context_window": model.context_window,
        "max_output_tokens": model.max_output_tokens,
    }

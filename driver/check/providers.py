"""Which profiles and models are in use, and whether their providers answer."""

from typing import NamedTuple

from driver.check.finding import Finding
from driver.config.fallback import fallbacks
from driver.config.load import Config
from driver.engine.advice import explain
from driver.engine.provider import Provider
from providers.errors import ProviderError
from providers.models import Tier


class Use(NamedTuple):
    subject: str
    profile: str
    tier: Tier


def uses_of(config: Config) -> list[Use]:
    uses = [Use(f"I/O server {server.name}", server.profile, server.model) for server in config.ioservers]
    for server in config.ioservers:
        chain = (p.name for p in fallbacks(config.profiles[server.profile], config.profiles) if p.ioserver)
        uses += (Use(f"I/O server {server.name}, fallback {name}", name, server.model) for name in chain)
    tried = {use.profile for use in uses if use.tier == "base"}
    for name, profile in config.profiles.items():
        if (profile.manager or profile.client) and name not in tried:
            uses.append(Use(f"the Assistant's profile {name}", name, "base"))
    return uses


async def try_provider(provider: Provider, use: Use, config: Config) -> Finding:
    subject, _, tier = use
    if provider.profile.lacks_key:
        return Finding("failed", subject, f"{provider.profile.name}.api_key is missing")
    try:
        model, warning = await provider.models.check(tier)
    except ProviderError as error:
        return Finding("failed", subject, explain(error, provider.profile, tier, config.secrets))
    takes = ", ".join(["text", *sorted(model.capabilities)])
    found = f"{provider.profile.provider} answers; model {model.id} takes {takes}"
    if config.cameras and "image" not in model.capabilities:
        warning = "; ".join(filter(None, [warning, "cam: prompts will fail with it"]))
    return Finding("warning", subject, f"{found}; {warning}") if warning else Finding("ok", subject, found)

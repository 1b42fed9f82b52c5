"""A provider's failure in words that tell an installer what to do."""

from typing import assert_never
from urllib.parse import urlsplit

from datapoints.values import encodable
from driver.config.profiles import Profile
from driver.config.secrets import Secrets
from providers.errors import Failure, ProviderError
from providers.models import Tier

_MAX_DETAIL = 300
OUT_OF_ORDER = "the assistant is out of order; tell whoever looks after the building's system"


def advice(error: ProviderError, profile: Profile, tier: Tier) -> str:
    """Holds nothing that the provider wrote, so it is fit for the log."""
    name, host = profile.name, urlsplit(profile.url).netloc.rpartition("@")[2]
    match error.failure:
        case Failure.UNREACHABLE:
            return f"cannot reach {host}: check that it is running, the network, and {name}.base_url"
        case Failure.TIMEOUT:
            return f"{host} did not answer in time: check its load, or raise {name}.timeout"
        case Failure.AUTH:
            return f"{host} refused the key: check {name}.api_key and what it is allowed to use"
        case Failure.NOT_FOUND:
            lacks_path = profile.provider.startswith("openai") and not urlsplit(profile.url).path.strip("/")
            hint = ", which usually ends in /v1" if lacks_path else ""
            return f"{host} has no such model or address: check {name}.{tier}_model and {name}.base_url{hint}"
        case Failure.NO_MODELS:
            return f"{host} has no models: install one"
        case Failure.QUOTA:
            return f"the account at {host} is out of quota or credit: check its billing and limits"
        case Failure.RATE_LIMIT:
            wait = f" in {error.retry_after:.0f} s" if error.retry_after else " later"
            return f"{host} is limiting the rate of requests: try again{wait}, or send fewer"
        case Failure.SERVER:
            return f"{host} has a fault or is overloaded: try again later"
        case Failure.TOO_LONG:
            less = f"attach less, select fewer bundles in {name}.tools" if profile.tools else "attach less"
            return f"the message is too long for the model: shorten it, {less}, or raise {name}.{tier}_context_window"
        case Failure.REJECTED:
            return f"{host} refused the request: check that the {name}.{tier}_* settings and attachments suit the model"
        case Failure.GARBLED:
            return (
                f"{host} did not answer as the {profile.provider} API does: check {name}.base_url and {name}.provider"
            )
        case Failure.BUDGET:
            return f"the budget of profile {name} allows no request"
        case _:
            assert_never(error.failure)


def plainly(error: ProviderError) -> str:
    """For an occupant: no address, setting or wording of the provider's."""
    if error.passing or error.failure is Failure.TIMEOUT:
        return "the assistant is busy or cannot be reached; try again in a while"
    if error.failure is Failure.BUDGET:
        return "the assistant has reached its usage limit; try again later, or tell whoever looks after the building"
    if error.failure is Failure.TOO_LONG:
        return "the message is too long for the model: shorten it, or choose a model with a larger context window"
    return OUT_OF_ORDER


def explain(error: ProviderError, profile: Profile, tier: Tier, secrets: Secrets) -> str:
    """The advice, then the provider's own words."""
    detail = encodable(" ".join(secrets.mask(error.detail).split())[:_MAX_DETAIL])
    return advice(error, profile, tier) + (f" ({detail})" if detail else "")

"""What must hold between a profile and the one that it falls back to."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from datapoints.refusal import excerpt
from driver.config.profiles import Profile
from driver.config.properties import ConfigError

USES = ("ioserver", "manager", "client")


def fallbacks(profile: Profile, profiles: Mapping[str, Profile]) -> Iterator[Profile]:
    """In order. An I/O server's profile may be older than the others, so it stops at a gap or a repeat."""
    seen = {profile.name}
    while profile.fallback and profile.fallback in profiles and profile.fallback not in seen:
        seen.add(profile.fallback)
        yield (profile := profiles[profile.fallback])


def check_fallbacks(profiles: dict[str, Profile], path: Path, warnings: list[str]) -> None:
    """Raises ConfigError."""
    for name, profile in profiles.items():
        if profile.local and not profile.is_local:
            warnings.append(
                f"{path}: {name}.local is true, but its address looks public; local-only cameras will be sent there"
            )
        if not profile.fallback:
            continue
        where, chain = f"{path}: {name}.fallback:", [profile, *fallbacks(profile, profiles)]
        if (fallback := profiles.get(profile.fallback)) is None:
            others = ", ".join(other for other in profiles if other != name) or "none"
            raise ConfigError(f"{where} there is no profile {excerpt(profile.fallback)}; the others are: {others}")
        if chain[-1].fallback == name:
            circle = " > ".join(each.name for each in (*chain, profile))
            raise ConfigError(f"{where} it leads in a circle ({circle}); remove one of these fallbacks")
        if fallback.lacks_key:
            raise ConfigError(f"{where} the profile {fallback.name} has no key; set {fallback.name}.api_key")
        uses = [use for use in USES if getattr(profile, use)]
        if uses and not any(getattr(each, use) for each in chain[1:] for use in uses):
            warnings.append(f"{where} it is never used; set {fallback.name}.{uses[0]} = true")

"""What must hold between a profile and the one that it falls back to."""

from pathlib import Path

from driver.config.profiles import Profile


def check_fallbacks(profiles: dict[str, Profile], path: Path, warnings: list[str]) -> None:
    """Raises ConfigError."""

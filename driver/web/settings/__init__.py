"""The Manager's Settings."""

from collections.abc import Callable

from driver.config.load import Config
from driver.engine.providers import Providers


def settings_api(config: Config, providers: Providers, restart: Callable[[], None]) -> list[object]:
    return []

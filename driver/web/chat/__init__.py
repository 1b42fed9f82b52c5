"""The Assistant's routes and feeds."""

from driver.assistant.assistant import Assistant
from driver.config.load import Config
from driver.site.cache import FileCache


def chat_api(config: Config, assistant: Assistant, cache: FileCache) -> list[object]:
    return []

"""The Assistant's routes and feeds."""

from driver.assistant.assistant import Assistant
from driver.config.load import Config
from driver.site.cache import FileCache
from driver.web.chat.conversations import ConversationsApi
from driver.web.chat.feeds import Feeds
from driver.web.chat.results import ResultsApi
from driver.web.chat.uploads import UploadsApi


def chat_api(config: Config, assistant: Assistant, cache: FileCache) -> list[object]:
    return [
        ConversationsApi(config, assistant, cache),
        Feeds(assistant.shelf, cache),
        ResultsApi(assistant.shelf),
        UploadsApi(config, assistant.shelf, cache),
    ]

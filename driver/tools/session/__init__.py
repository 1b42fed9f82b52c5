"""A conversation's own things: its uploads, the files that it makes, and its earlier results."""

from driver.config.load import Config
from driver.site.cache import FileCache
from driver.tools.presenter import Presenter
from resolvers.files import Files


def session_tools(config: Config, show: Presenter, cache: FileCache, files: Files) -> list[object]:
    return []

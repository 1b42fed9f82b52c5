"""A conversation's own things: its uploads, the files that it makes, and its earlier results."""

from driver.config.load import Config
from driver.site.cache import FileCache
from driver.tools.presenter import Presenter
from driver.tools.session.artifacts import ArtifactTools
from driver.tools.session.attachments import AttachmentTools
from driver.tools.session.maker import Maker
from driver.tools.session.reader import Reader
from driver.tools.session.results import ResultTools
from resolvers.files import Files


def session_tools(config: Config, show: Presenter, cache: FileCache, files: Files) -> list[object]:
    reader = Reader(config, show, files)
    return [AttachmentTools(show, cache, reader), ArtifactTools(Maker(config, show, cache)), ResultTools(show, reader)]

"""The installation itself: its configuration, files, source code and faulty rules."""

from collections.abc import Callable, Sequence

from driver.config.load import Config
from driver.site.cache import FileCache
from driver.site.files.reach import TEXT_TYPES, Reach
from driver.site.files.sources import Sources
from driver.tools.installation.children import Children
from driver.tools.installation.configuration import ConfigurationTools
from driver.tools.installation.events import EventsTools, RuleProblem
from driver.tools.installation.java import JavaTools
from driver.tools.installation.saved import SavedFileTools
from driver.tools.installation.scripts import ScriptTools
from driver.tools.installation.source import SourceTools
from driver.tools.presenter import Presenter
from driver.tools.session.maker import Maker
from driver.tools.session.reader import Reader
from resolvers.files import Files
from resolvers.guard import FileGuard


def installation_tools(
    config: Config,
    show: Presenter,
    guard: FileGuard,
    files: Files,
    cache: FileCache,
    rule_problems: Callable[[], Sequence[RuleProblem]],
) -> list[object]:
    folders = [config.root, config.home, *(config.home / folder for folder in config.site.files_folders)]
    folders = list(dict.fromkeys(folder.resolve() for folder in folders))
    reach = Reach(guard, folders, folders, TEXT_TYPES)
    sources = Sources(reach, config.secrets, config.home.resolve(), guard.root, config.site.rules)
    children = Children(config.limits.tool_seconds)
    return [
        ConfigurationTools(config, show),
        SavedFileTools(config, show, reach, files, children),
        SourceTools(show, sources, children),
        JavaTools(show, sources, children),
        EventsTools(config, show, rule_problems),
        ScriptTools(config, cache, Reader(config, show, files), Maker(config, show, cache)),
    ]

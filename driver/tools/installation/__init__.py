"""The installation itself: its configuration, files, source code and faulty rules."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from driver.config.load import Config
from driver.site.cache import FileCache
from driver.site.files.sources import Sources, Unsaved, sources_of
from driver.tools.children import Children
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
    unsaved: Callable[[], Awaitable[Mapping[Path, Unsaved]]] | None = None,
) -> list[object]:
    sources, children = sources_of(config, guard), Children(config)

    async def as_edited() -> Sources:
        return replace(sources, unsaved=await unsaved()) if unsaved else sources

    return [
        ConfigurationTools(config, show),
        SavedFileTools(config, show, sources.reach, files, children),
        SourceTools(show, as_edited, children),
        JavaTools(show, sources, as_edited, children),
        EventsTools(config, show, rule_problems),
        ScriptTools(config, cache, Reader(config, show, files), Maker(config, show, cache)),
    ]

"""A driver whose hsyco.root is a folder of its own, for the tools that read the installation."""

from contextlib import closing, contextmanager
from functools import partial

from driver.clock import system_clock
from driver.config.bundles import BUNDLES
from driver.config.load import load
from driver.site.cache import FileCache
from driver.tools.catalog import Catalog
from driver.tools.installation import installation_tools
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import tools_of
from providers.messages import ToolCall
from resolvers.files import Files
from resolvers.guard import FileGuard
from tests.support.tools import use


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def crowd(folder, count, text=""):
    """0.txt, 1.txt and so on."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        (folder / f"{number}.txt").write_text(text)


def root_of(site):
    root = site.home.with_name("città:hsyco")
    root.mkdir(exist_ok=True)
    return root


async def start(site, settings="", profile=""):
    """Returns a function that calls a tool as a model does."""
    return partial(use, site, await site.start(f"hsyco.root = {root_of(site)}\n{settings}", profile))


@contextmanager
def directly(site, surface):
    """For a surface other than the I/O server, and for a call that is to be cancelled."""
    config = load(site.home)
    guard = FileGuard(config.home, config.root)
    with closing(Files(guard, config.limits.for_attachments, config.secrets.mask_content)) as files:
        tools = tools_of(
            *installation_tools(
                config, Presenter(config, system_clock), guard, files, FileCache(config, system_clock), list
            )
        )
        toolbox = Catalog(tools, config).toolbox(Caller(surface, frozenset(BUNDLES), "test"))
        yield lambda tool, **arguments: toolbox.call(ToolCall("1", f"hsyco_{tool}", arguments))

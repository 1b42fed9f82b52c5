"""Builds the projects and editors, which only a browser can use."""

from contextlib import AsyncExitStack
from dataclasses import dataclass

from driver.clock import Clock
from driver.config.load import Config
from driver.site.buffers import Buffers
from driver.site.projects.access import Access
from driver.site.projects.drafts import Drafts
from driver.site.projects.store import Projects
from driver.site.tabs import Tabs
from driver.tools.client_page import client_page_tools
from driver.tools.code import code_tools
from driver.tools.presenter import Presenter
from driver.tools.project import project_tools
from resolvers.guard import FileGuard


@dataclass(frozen=True, slots=True)
class Editors:
    tabs: Tabs
    projects: Projects
    drafts: Drafts
    access: Access
    buffers: Buffers

    def tools(self, config: Config, show: Presenter, guard: FileGuard) -> list[object]:
        return [
            *project_tools(config, show, guard, self.tabs, self.projects, self.drafts),
            *code_tools(config, show, self.tabs, self.buffers),
            *client_page_tools(config, show, self.tabs),
        ]


async def open_editors(config: Config, clock: Clock, buffers: Buffers, stack: AsyncExitStack) -> Editors:
    projects = Projects(config)
    drafts = Drafts(config, projects, clock)
    await stack.enter_async_context(drafts.keeping())
    return Editors(Tabs(config.http.public_url), projects, drafts, Access(config, projects, drafts), buffers)

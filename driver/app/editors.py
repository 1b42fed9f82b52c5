"""Builds the sign-ins, projects and editors, which only a browser can use."""

from contextlib import AsyncExitStack, closing
from dataclasses import dataclass

from driver.clock import Clock
from driver.config.load import Config
from driver.site.buffers import Buffers
from driver.site.projects.access import Access
from driver.site.projects.drafts import Drafts
from driver.site.projects.store import Projects
from driver.site.tabs import Tabs
from driver.tasks import Tasks
from driver.tools.client_page import client_page_tools
from driver.tools.code import CodeTools
from driver.tools.presenter import Presenter
from driver.tools.project import project_tools
from driver.web.sign_ins import SignIns
from resolvers.guard import FileGuard
from state.home import sign_ins_file
from state.sign_ins import SignInFile


@dataclass(frozen=True, slots=True)
class Editors:
    tabs: Tabs
    projects: Projects
    drafts: Drafts
    access: Access
    buffers: Buffers
    sign_ins: SignIns

    def tools(self, config: Config, show: Presenter, guard: FileGuard) -> list[object]:
        return [
            *project_tools(config, show, guard, self.tabs, self.projects, self.drafts),
            CodeTools(config, show, self.tabs, self.buffers),
            *client_page_tools(config, show, self.tabs),
        ]


async def open_editors(config: Config, clock: Clock, buffers: Buffers, stack: AsyncExitStack) -> Editors:
    projects = Projects(config)
    drafts = Drafts(config, projects, clock)
    await stack.enter_async_context(drafts.keeping())
    sign_ins = await _open_sign_ins(config, clock, stack)
    return Editors(Tabs(config.http.public_url), projects, drafts, Access(config, projects, drafts), buffers, sign_ins)


async def _open_sign_ins(config: Config, clock: Clock, stack: AsyncExitStack) -> SignIns:
    file = stack.enter_context(closing(SignInFile(sign_ins_file(config.home))))
    upkeep = await stack.enter_async_context(Tasks())
    upkeep.start(file.keep_up(), "saving sign-ins")
    return SignIns(config, file, await file.load(), clock)

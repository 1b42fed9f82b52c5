"""Builds the Code Editor's buffers, which lie below the rules and are handed their parser."""

import asyncio
from contextlib import AsyncExitStack
from importlib import import_module

from driver.clock import Clock
from driver.config.load import Config
from driver.site.buffers import Buffers, Mistake
from driver.site.files.sources import sources_of
from resolvers.guard import FileGuard
from state.home import code_editor_file


async def open_buffers(config: Config, guard: FileGuard, clock: Clock, stack: AsyncExitStack) -> Buffers:
    buffers = Buffers(sources_of(config, guard), clock, _mistakes)
    await stack.enter_async_context(buffers.kept_in(code_editor_file(config.home)))
    return buffers


async def _mistakes(text: str) -> list[Mistake]:
    # A driver without rules has not loaded the parser.
    files = await asyncio.to_thread(import_module, "driver.rules.files")
    return [Mistake(problem.line, problem.kind, problem.text) for problem in await files.problems_in(text)]

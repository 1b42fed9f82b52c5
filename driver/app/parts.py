"""Builds what the surfaces share."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from datapoints import origins
from datapoints.hosts import LINK_STATUS
from datapoints.table import ReadOnly, Table
from driver.clock import Clock
from driver.config.guarding import guard_of
from driver.config.load import Config
from driver.engine.audit import Audit
from driver.engine.budget import Ledger
from driver.engine.engine import Engine
from driver.engine.pauses import Pauses
from driver.engine.providers import Providers
from driver.logs import LogFiles
from driver.mcp.approvals import Approvals
from driver.mcp.tools import ApprovalTools
from driver.rules import reference
from driver.site.cache import FileCache
from driver.site.cameras.pictures import Pictures
from driver.site.directory import Directory
from driver.site.history.dataloggers import Dataloggers
from driver.site.history.timeline import Timeline
from driver.site.ui import UiAttributes
from driver.site.variables import Variables, kept_variables
from driver.site.visitors import Visitors
from driver.tasks import Tasks
from driver.tools.catalog import Catalog
from driver.tools.code.keystrokes import unsaved_sources
from driver.tools.history import history_tools
from driver.tools.installation import installation_tools
from driver.tools.installation.events import RuleProblem
from driver.tools.knowledge import knowledge_tools
from driver.tools.live import live_tools
from driver.tools.live.finder import Finder
from driver.tools.live.writer import Writer
from driver.tools.presenter import Presenter
from driver.tools.session import session_tools
from driver.tools.skills.tools import SkillTools
from driver.tools.tool import tools_of
from resolvers.captions import CameraResolver
from resolvers.files import Files
from resolvers.guard import FileGuard
from resolvers.prompt import PromptResolver

if TYPE_CHECKING:
    from driver.app.editors import Editors
    from driver.site.cameras.opening import SiteCamera


@dataclass(frozen=True, slots=True, kw_only=True)
class Parts:
    config: Config
    clock: Clock
    table: Table
    engine: Engine
    providers: Providers
    catalog: Catalog
    cameras: CameraResolver
    directory: Directory
    timeline: Timeline
    dataloggers: Dataloggers
    cache: FileCache
    approvals: Approvals
    visitors: Visitors
    variables: Variables
    pictures: Pictures
    audit: Audit
    ledger: Ledger
    guard: FileGuard
    skills: SkillTools
    editors: "Editors | None"


async def open_parts(
    config: Config, clock: Clock, rule_problems: Callable[[], Sequence[RuleProblem]], stack: AsyncExitStack
) -> Parts:
    table = Table(clock, config.limits.datapoints, config.limits.values_mb)
    table.own(origins.DRIVER, ReadOnly())
    if config.hsyco.has_link:
        table.hosts.expects_link = True
        table.commit({LINK_STATUS: "offline"}, origins.DRIVER)
    variables = await stack.enter_async_context(kept_variables(table, config.home))
    UiAttributes(table)
    directory = Directory(config)
    await directory.without_delay()  # a large catalog is then read before the first question
    show, finder = Presenter(config, clock), Finder(config, table, directory)
    # Before anything reports, so that the timeline misses nothing.
    log_files, timeline, dataloggers = await _records(config, clock, table, stack)

    site_cameras = await _cameras(config, clock, table, stack) if config.cameras else []
    cameras = CameraResolver((view for camera in site_cameras for view in camera.views()), config.zone)
    pictures = stack.enter_context(closing(Pictures(config, table)))
    guard = guard_of(config)
    files = stack.enter_context(closing(Files(guard, config.limits.for_attachments, config.secrets.mask_content)))
    resolver = PromptResolver(cameras, files, config.limits.attachments, config.secrets.mask)

    audit, ledger = Audit(config, clock), Ledger(config, table, clock)
    await stack.enter_async_context(audit.keeper.running())
    await stack.enter_async_context(ledger.keeping())
    pauses = Pauses(config, table, clock)
    providers = Providers(config.profiles, ledger, on_adopt=pauses.end_all)
    stack.push_async_callback(providers.close)
    engine = Engine(resolver, config, providers, pauses, audit)

    visitors, cache, approvals = Visitors(clock), FileCache(config, clock), Approvals(config, table, clock)
    await stack.enter_async_context(approvals.running())
    editors = unsaved = None
    if config.http_address:
        from driver.app.code import open_buffers
        from driver.app.editors import open_editors

        buffers = await open_buffers(config, guard, clock, stack)
        editors = await open_editors(config, clock, buffers, stack)
        unsaved = partial(unsaved_sources, editors.tabs, buffers)
    writer = Writer(table, variables, finder.privacy, show)
    skills = SkillTools(
        config, table, finder, writer, show, guard, lambda: bool(editors and editors.sign_ins.has_manager())
    )
    tools = tools_of(
        *live_tools(config, table, writer, finder, site_cameras, cameras, visitors, show),
        *history_tools(config, table, timeline, dataloggers, log_files, show, finder),
        *installation_tools(config, show, guard, files, cache, rule_problems, unsaved),
        *knowledge_tools(config, show, guard, reference),
        *session_tools(config, show, cache, files),
        skills,
        *(editors.tools(config, show, guard) if editors else ()),
        ApprovalTools(approvals, show),
    )
    return Parts(
        config=config,
        clock=clock,
        table=table,
        engine=engine,
        providers=providers,
        catalog=Catalog(tools, config),
        cameras=cameras,
        directory=directory,
        timeline=timeline,
        dataloggers=dataloggers,
        cache=cache,
        approvals=approvals,
        visitors=visitors,
        variables=variables,
        pictures=pictures,
        audit=audit,
        ledger=ledger,
        guard=guard,
        skills=skills,
        editors=editors,
    )


async def _records(
    config: Config, clock: Clock, table: Table, stack: AsyncExitStack
) -> tuple[LogFiles, Timeline, Dataloggers]:
    log_files = LogFiles(config.home, config.site.log_days, config.site.log_level, config.secrets.mask, clock)
    timeline, dataloggers = Timeline(config, table, clock), Dataloggers(config, table, clock)
    if config.site.log_days:
        await stack.enter_async_context(log_files.keeping())
        for warning in config.warnings:  # logged before the home was locked
            log_files.handle(logging.LogRecord("driver.config", logging.WARNING, "", 0, warning, None, None))
    if config.timeline.days:
        await stack.enter_async_context(timeline.recording())
    if dataloggers.settings:
        await stack.enter_async_context(dataloggers.recording())
    return log_files, timeline, dataloggers


async def _cameras(config: Config, clock: Clock, table: Table, stack: AsyncExitStack) -> "list[SiteCamera]":
    from driver.site.cameras.opening import open_cameras
    from driver.site.cameras.status import ROOT, CameraStatus

    cameras = await stack.enter_async_context(open_cameras(config, clock, recording=True))
    watches = await stack.enter_async_context(Tasks())
    table.own(ROOT, ReadOnly())
    for camera in cameras:
        watches.start(CameraStatus(camera, table, config.secrets).watch(), f"status of camera {camera.whole.name}")
    return cameras

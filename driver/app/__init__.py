"""Builds the driver from its configuration. Nothing else wires parts together."""

import asyncio
import gc
import logging
import resource
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from typing import TYPE_CHECKING

from datapoints import origins
from datapoints.hosts import LINK_STATUS
from datapoints.table import Table
from driver.app.connections import keep_connections
from driver.app.parts import Parts
from driver.clock import Clock, system_clock
from driver.config.load import Config
from driver.engine.engine import Engine
from driver.engine.providers import Providers
from driver.ioserver.server import IOServer
from driver.mcp.approvals import Approvals
from driver.mcp.tools import ApprovalTools
from driver.rules import reference
from driver.site.cache import FileCache
from driver.site.dataloggers import Dataloggers
from driver.site.directory import Directory
from driver.site.status import ReadOnly
from driver.site.timeline import Timeline
from driver.site.ui import UiAttributes
from driver.site.variables import kept_variables
from driver.site.visitors import Visitors
from driver.tasks import Tasks
from driver.tools.catalog import Catalog
from driver.tools.history import history_tools
from driver.tools.installation import installation_tools
from driver.tools.knowledge import knowledge_tools
from driver.tools.live.finder import Finder
from driver.tools.live.groups import live_tools
from driver.tools.presenter import Presenter
from driver.tools.session import session_tools
from driver.tools.tool import tools_of
from driver.transports.tcp import LineListener
from resolvers.captions import CameraResolver, Captioned
from resolvers.files import Files
from resolvers.guard import FileGuard
from resolvers.prompt import PromptResolver
from resolvers.tokens import CameraToken
from state.home import locked

if TYPE_CHECKING:
    from driver.site.cameras import SiteCamera

log = logging.getLogger(__name__)


@asynccontextmanager
async def running(
    config: Config, clock: Clock = system_clock, restart: Callable[[], None] = lambda: None
) -> AsyncIterator[Table]:
    """Parts stop in the reverse of their starting order, after a failed start too."""
    for warning in config.warnings:
        log.warning("%s", warning)
    async with AsyncExitStack() as stack:
        stack.enter_context(locked(config.home))
        table = Table(clock, config.limits.datapoints)
        table.own(origins.DRIVER, ReadOnly())
        if config.hsyco.has_link:
            table.hosts.expects_link = True
            table.commit({LINK_STATUS: "offline"}, origins.DRIVER)
        variables = await stack.enter_async_context(kept_variables(table, config.home))
        UiAttributes(table)
        directory = Directory(config)
        show, finder = Presenter(config, clock), Finder(config, table, directory)
        # Before anything reports, so that the timeline misses nothing.
        timeline, dataloggers = Timeline(config, table, clock), Dataloggers(config, table, clock)
        history = await stack.enter_async_context(history_tools(config, table, timeline, dataloggers, show, finder))
        providers = Providers(config.profiles)
        stack.push_async_callback(providers.close)
        site_cameras = await _cameras(config, clock, table, stack) if config.cameras else []
        cameras = CameraResolver((view for camera in site_cameras for view in camera.views()), config.zone)
        guard = _guard(config)
        files = stack.enter_context(closing(Files(guard, config.limits.for_attachments, config.secrets.mask_content)))
        resolver = PromptResolver(cameras, files, config.limits.attachments, config.secrets.mask)
        engine = Engine(resolver, config.zone, config.secrets)
        rules, visitors, cache, approvals = (
            None,
            Visitors(clock),
            FileCache(config, clock),
            Approvals(config, table, clock),
        )
        await stack.enter_async_context(approvals.running())
        catalog = Catalog(
            tools_of(
                *live_tools(config, table, variables, finder, site_cameras, cameras, visitors, show),
                *history,
                *installation_tools(config, show, guard, files, cache, lambda: rules.problems() if rules else []),
                *knowledge_tools(config, show, guard, reference),
                *session_tools(config, show, cache, files),
                ApprovalTools(approvals, show),
            ),
            config,
        )
        ioservers = [
            IOServer(s, config, table, engine, providers.get(s.profile), catalog, clock) for s in config.ioservers
        ]
        for ioserver in ioservers:
            stack.push_async_callback(ioserver.stop)
            await ioserver.start()

        async def pictures(token: CameraToken) -> list[Captioned]:
            return await cameras.pictures(token, clock())

        statuses = keep_connections(config, table, ioservers, pictures, stack)
        await asyncio.gather(*(ioserver.first_check() for ioserver in ioservers), *(s.first_try() for s in statuses))
        if config.line.address:
            await stack.enter_async_context(
                LineListener(config, table, pictures, visitors).listening(config.line.address)
            )
        if config.http_address:
            from driver.app.web import serve_http

            parts = Parts(
                config=config,
                clock=clock,
                table=table,
                engine=engine,
                providers=providers,
                catalog=catalog,
                cameras=cameras,
                directory=directory,
                timeline=timeline,
                dataloggers=dataloggers,
                cache=cache,
                approvals=approvals,
                visitors=visitors,
            )
            await serve_http(config.http_address, parts, restart, stack)
        if config.site.rules:
            from driver.rules.runner import running_rules

            rules = await stack.enter_async_context(running_rules(config, table, variables, clock))
        yield table


async def run_until_signal(config: Config) -> bool:
    """Whether it stopped in order to start again."""
    # Each session that waits on its provider holds a socket, and the usual limit is 1,024.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # While a tool searches on a thread, the loop waits this long each time that it needs the interpreter back.
    sys.setswitchinterval(0.001)
    stop, reasons = asyncio.Event(), set()

    def end(reason: str) -> None:
        reasons.add(reason)
        stop.set()

    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, end, "signal")
    async with running(config, restart=lambda: end("restart")):
        gc.freeze()  # the SDKs' many objects are here to stay, and walking them stalls the loop
        log.info("aigen is running on %s", config.home)
        await stop.wait()
    log.info("aigen has stopped")
    return reasons == {"restart"}


async def _cameras(config: Config, clock: Clock, table: Table, stack: AsyncExitStack) -> "list[SiteCamera]":
    from driver.site.camera_status import ROOT, CameraStatus
    from driver.site.cameras import open_cameras

    cameras = await stack.enter_async_context(open_cameras(config, clock, recording=True))
    watches = Tasks()
    stack.push_async_callback(watches.cancel_all)
    table.own(ROOT, ReadOnly())
    for camera in cameras:
        watches.start(CameraStatus(camera, table, config.secrets).watch(), f"status of camera {camera.whole.name}")
    return cameras


def _guard(config: Config) -> FileGuard:
    masked = [
        pattern for camera in config.cameras if camera.masks and (pattern := camera.archive(config.home, config.zone))
    ]
    return FileGuard(config.home, config.root, masked, config.site.attach_roots)

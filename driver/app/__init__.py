"""Builds the driver from its configuration. Nothing else wires parts together."""

import asyncio
import gc
import logging
import resource
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from datapoints.table import Table
from driver.app.connections import keep_connections
from driver.app.notify import Notifier
from driver.app.parts import open_parts
from driver.clock import Clock, system_clock
from driver.config.load import Config
from driver.ioserver.server import IOServer
from driver.transports.tcp import LineListener
from resolvers.captions import Captioned
from resolvers.tokens import CameraToken
from state.home import locked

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
        rules = None
        parts = await open_parts(config, clock, lambda: rules.problems() if rules else [], stack)
        table, engine, catalog = parts.table, parts.engine, parts.catalog
        ioservers = [
            IOServer(s, config, table, engine, parts.providers.get(s.profile), catalog, parts.pictures, clock)
            for s in config.ioservers
        ]
        for ioserver in ioservers:
            stack.push_async_callback(ioserver.stop)
            await ioserver.start()

        async def frames(token: CameraToken) -> list[Captioned]:
            return await parts.cameras.pictures(token, clock())

        statuses = keep_connections(config, table, ioservers, frames, stack)
        await asyncio.gather(*(ioserver.first_check() for ioserver in ioservers), *(s.first_try() for s in statuses))
        if config.line.address:
            listener = LineListener(config, table, frames, parts.visitors)
            await stack.enter_async_context(listener.listening(config.line.address))
        if config.http_address:
            from driver.app.web import serve_http

            await serve_http(config.http_address, parts, restart, stack)
        if config.site.rules:
            from driver.rules.runner import running_rules

            rules = await stack.enter_async_context(running_rules(config, table, parts.variables, clock))
        # Last, or a first answer could come before the rules that are to act on it.
        for ioserver in ioservers:
            ioserver.board.start_watches()
        yield table


async def run_until_signal(config: Config, notifier: Notifier) -> bool:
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
    async with AsyncExitStack() as stack, notifier.beating():
        await stack.enter_async_context(running(config, restart=lambda: end("restart")))
        gc.freeze()  # the SDKs' many objects are here to stay, and walking them stalls the loop
        log.info("aigen is running on %s", config.home)
        notifier.ready()
        await stop.wait()
        if reasons == {"restart"}:
            notifier.restarting()
        else:
            notifier.stopping()
    log.info("aigen has stopped")
    return reasons == {"restart"}

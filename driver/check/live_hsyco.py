"""Tries on a real HSYCO what its link assumes: that ioWrite publishes a datapoint, and that a write is taken."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from datapoints.hosts import LINK_STATUS
from datapoints.refusal import Refused
from driver.check.finding import Finding
from driver.config.load import Config
from driver.transports.client import LineClient, LinkError
from driver.transports.hsyco.remote_api import EVERYTHING, remote_api
from driver.transports.reconnecting import Down

_SESSION = "aigen-check"
_VARIABLE = "$aigen_check"
_DEADLINE = 15


async def live_hsyco_findings(config: Config) -> AsyncIterator[Finding]:
    """Nothing without a running driver and its link: the finding on the link says so."""
    if not (config.hsyco.has_link and config.line.address):
        return
    with suppress(LinkError, Refused):
        client = await asyncio.to_thread(LineClient, config.line.address, config.line.password.get_secret_value())
        with client:
            if await asyncio.to_thread(client.read, LINK_STATUS) == "online":
                async for finding in _trials(config, client):
                    yield finding


async def _trials(config: Config, client: LineClient) -> AsyncIterator[Finding]:
    try:
        yield await _try_write(client)
        if config.hsyco.url:
            yield await _try_round_trip(config, client)
    except LinkError as error:
        yield Finding("failed", "HSYCO link", f"the trials were cut short: {error}")


async def _try_write(client: LineClient) -> Finding:
    try:
        await asyncio.to_thread(client.write, _VARIABLE, "1")
    except Refused as refusal:
        return Finding("warning", "HSYCO link, a write", f"{_VARIABLE} was not set: {refusal}")
    return Finding("ok", "HSYCO link, a write", f"HSYCO took {_VARIABLE} = 1, which its Status Browser should show")


async def _try_round_trip(config: Config, client: LineClient) -> Finding:
    subject, sessions = "HSYCO link, a datapoint", [f"{server.name}.session.{_SESSION}" for server in config.ioservers]
    try:
        for session in sessions:
            await asyncio.to_thread(client.write, f"{session}.reset")
        async with asyncio.timeout(_DEADLINE):
            return Finding("ok", subject, f"a new session appeared in HSYCO as {await _appearance(config)}")
    except TimeoutError:
        advice = "see HSYCO's log, and the assumed calls in docs/hsyco-link.md"
        return Finding("failed", subject, f"a new session did not appear in HSYCO within {_DEADLINE} s; {advice}")
    except (Down, Refused) as error:
        return Finding("failed", subject, str(error))
    finally:
        for session in sessions:
            with suppress(Refused):
                await asyncio.to_thread(client.write, f"{session}.close")


async def _appearance(config: Config) -> str:
    since = EVERYTHING
    async with remote_api(config.hsyco) as api:
        while True:
            state = await api.poll(since)
            for name, value in (state.io or {}).items():
                if name.lower().endswith(f".session.{_SESSION}.status") and value == "idle":
                    return name.removesuffix(".status")
            since = state.timestamp

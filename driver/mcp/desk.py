"""Serves one client's calls: with its share of the catalog, and once it is approved."""

import asyncio
from functools import lru_cache
from typing import NamedTuple

from starlette.types import Receive

from datapoints.refusal import Refused
from driver.clock import Clock
from driver.config.load import Config
from driver.engine.audit import Audit
from driver.mcp.activity import Activity
from driver.mcp.approvals import Approvals
from driver.mcp.hints import is_protected
from driver.mcp.sessions import MOST_SESSIONS
from driver.mcp.standing import Applicant, Standing
from driver.mcp.tools import plain
from driver.site.cache import CachedFile, FileCache
from driver.site.visitors import MANAGER
from driver.tasks import Tasks
from driver.tools.catalog import Catalog, Toolbox
from driver.tools.workspace import Workspace
from providers.messages import ToolCall, ToolResult
from providers.models import Capability

MOST_CALLS = 64
_CAPABILITIES: frozenset[Capability] = frozenset({"image", "pdf", "office", "tools"})
_SOFTWARE_LENGTH = 80
_WATCH_AFTER = 0.1


class Seat(NamedTuple):
    applicant: Applicant
    toolbox: Toolbox
    protected: dict[str, bool]  # for each of its tools


class Desk:
    def __init__(
        self,
        standing: Standing,
        activity: Activity,
        approvals: Approvals,
        catalog: Catalog,
        cache: FileCache,
        audit: Audit,
        config: Config,
        clock: Clock,
    ) -> None:
        self._standing, self._activity, self._approvals = standing, activity, approvals
        self._catalog, self._cache, self._config, self._clock = catalog, cache, config, clock
        self._audit, self._running = audit, 0
        self.seat = lru_cache(2 * MOST_SESSIONS)(self._seat)

    async def call(self, seat: Seat, call: ToolCall, receive: Receive) -> ToolResult:
        """`receive` is the HTTP request's, whose body has been read."""
        with self._audit.call(f"{seat.applicant.origin} at {seat.applicant.address}", call) as end:
            result, refusal = await self._call(seat, call, receive)
            end(result, refusal)
        time = self._clock().astimezone(self._config.zone).isoformat(timespec="seconds")
        self._activity.called(call.name if call.name in seat.protected else "unknown", time, failed=result.failed)
        return result

    async def _call(self, seat: Seat, call: ToolCall, receive: Receive) -> tuple[ToolResult, Refused | None]:
        """With the refusal, if it was not run or not to its end."""
        self._running += 1
        try:
            if self._running > MOST_CALLS:
                raise Refused("busy", f"this client has {MOST_CALLS} calls under way already; wait for their results")
            if seat.protected.get(call.name) and not self._is_approved(seat):
                await self._get_approval(seat, call.name, receive)
            result = await (seat.toolbox.call(call) if seat.applicant.session else _run_until_gone(seat, call, receive))
        except Refused as refusal:
            return ToolResult(call, f"Error: {call.name[:64]} was not run: {refusal}", failed=True), refusal
        finally:
            self._running -= 1
        return result, None if call.name in seat.protected else Refused("unknown", "this client has no such tool")

    def files(self, seat: Seat) -> list[CachedFile]:
        """Those that it has made. They hold what protected tools gave, so they need approval too."""
        workspace = seat.applicant.workspace
        return self._cache.of(workspace.session, "generated") if workspace and self._is_approved(seat) else []

    def _seat(self, session: str, bundles: frozenset[str], address: str, software: str) -> Seat:
        client = self._standing.client
        applicant = Applicant(
            "mcp",
            bundles & client.tools,
            f"MCP client {client.name}",
            client.writable,
            client.prefix,
            workspace=Workspace(f"{client.prefix}.{session}", MANAGER, _CAPABILITIES, self._config.http.public_url),
            local=client.local,
            client=client.name,
            session=session,
            address=address,
            software=plain(self._config.secrets.mask_content(software), _SOFTWARE_LENGTH),
        )
        toolbox = self._catalog.toolbox(applicant)
        return Seat(applicant, toolbox, {spec.name: is_protected(spec.name) for spec in toolbox.specs})

    def _is_approved(self, seat: Seat) -> bool:
        return self._standing.state_of(seat.applicant) == "approved"

    async def _get_approval(self, seat: Seat, tool: str, receive: Receive) -> None:
        """Raises Refused, unless the approval comes in time and somebody still waits for the result."""
        self._standing.ask(seat.applicant, tool)
        async with Tasks() as tasks:
            gone = tasks.start(_until_gone(receive), "an MCP client's connection")
            decided = tasks.start(self._until_decided(seat), "an MCP client's approval")
            await asyncio.wait([gone, decided], timeout=self._config.mcp.wait_seconds, return_when="FIRST_COMPLETED")
            has_left = gone.done()
        if has_left:
            raise Refused("offline", "the client has left")
        if not self._is_approved(seat):
            raise Refused(
                "auth", f"it needs the Manager's approval, which is {self._approvals.explain(seat.applicant)}"
            )

    async def _until_decided(self, seat: Seat) -> None:
        while self._standing.state_of(seat.applicant) == "pending":
            await self._standing.changed.next().wait()


async def _run_until_gone(seat: Seat, call: ToolCall, receive: Receive) -> ToolResult:
    """Without a session, a client cancels by hanging up. A quick call is spared the cost of watching for that."""
    tasks, loop = Tasks(), asyncio.get_running_loop()

    async def watch() -> None:
        await _until_gone(receive)
        deadline.reschedule(loop.time())

    timer = loop.call_later(_WATCH_AFTER, lambda: tasks.start(watch(), "an MCP client's connection"))
    try:
        async with asyncio.timeout(None) as deadline:
            return await seat.toolbox.call(call)
    except TimeoutError:
        raise Refused("offline", "the client has left") from None
    finally:
        timer.cancel()
        await tasks.cancel_all()


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass

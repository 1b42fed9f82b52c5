"""The Manager's side of MCP approval."""

import sys
from collections.abc import AsyncIterator
from typing import Literal

from pydantic import Field

from datapoints.names import Pattern
from datapoints.refusal import Refused, excerpt
from datapoints.table import Table
from driver.changes import Signal
from driver.config.load import Config
from driver.config.mcp import SHARED_BUNDLES
from driver.mcp.approvals import ROOT, Approvals, writable_by
from driver.mcp.hints import title_of
from driver.mcp.standing import Approval, Standing
from driver.site.visitors import Person
from driver.web.api import Call, Given, address_of, feed, route
from providers.messages import Json

_ACTIVITY = ("active", "address", "sessions", "calls", "failures", "tool", "time")
_GAP = 0.2


class Decision(Given):
    verb: Literal["approve", "deny", "revoke"]
    id: str = Field("", max_length=64)


class ApprovalsApi:
    def __init__(self, config: Config, table: Table, approvals: Approvals) -> None:
        self._config, self._table, self._approvals = config, table, approvals

    @feed
    async def mcp_requests(self, who: Person) -> AsyncIterator[list[Json]]:
        """The pending ones, oldest first."""
        async for _ in self._approvals.changed.changes(_GAP):
            requests = [each for standing in self._approvals.standings.values() for each in standing.requests.values()]
            yield [self._shown(request) for request in sorted(requests, key=lambda request: request.left.until)]

    @feed
    async def mcp_clients(self, who: Person) -> AsyncIterator[Json]:
        setup = {
            "url": f"{self._config.http.public_url}/mcp",
            "has_public_url": bool(self._config.http.url),
            "python": sys.executable,
            "home": self._config.home,
        }
        changed, datapoints = Signal(), Pattern(f"{ROOT}.*")

        def hear(_: object) -> None:
            changed.fire()

        self._table.subscribe(datapoints, hear)
        try:
            async for _ in changed.changes(_GAP):
                yield setup | {"clients": list(map(self._client, self._approvals.standings.values()))}
        finally:
            self._table.unsubscribe(datapoints, hear)

    @route("POST", "/mcp/clients/{name}/approval")
    async def decide(self, call: Call, given: Decision) -> None:
        if (standing := self._approvals.standings.get(call["name"])) is None:
            raise Refused("unknown", f"there is no MCP client {excerpt(call['name'])}")
        if given.verb == "approve" and not given.id:
            raise Refused("invalid", "name the request that you approve")
        origin = f"{call.who} at {address_of(call.request)}"
        self._table.command(f"{standing.client.prefix}.approval", f"{given.verb} {given.id}".strip(), origin)

    def _client(self, standing: Standing) -> Json:
        client = standing.client
        return {
            "name": client.name,
            "state": standing.state,
            "bundles": _bundles(client.tools),
            "writable": writable_by(client.writable, client.tools),
            "has_strong_token": client.has_strong_token,
            "requests": list(map(self._shown, standing.requests.values())),
            "grants": list(map(self._shown, standing.grants.values())),
            "denied_seconds": standing.denial and standing.denial.seconds,
            "activity": {name: self._table.get(f"{client.prefix}.{name}") for name in _ACTIVITY},
        }

    def _shown(self, approval: Approval) -> Json:
        """Never the session's ID, which is the client's secret."""
        applicant = approval.applicant
        return {
            "id": approval.id,
            "client": applicant.client,
            "has_session": bool(applicant.session),
            "address": applicant.address,
            "software": applicant.software,
            "reason": approval.reason,
            "tool": approval.tool and {"name": approval.tool, "title": title_of(approval.tool)},
            "bundles": _bundles(approval.bundles),
            "writable": writable_by(applicant.writable, approval.bundles),
            "minutes": self._config.mcp.approval_minutes,
            "seconds": approval.left.seconds,
            "approver": approval.approver,
        }


def _bundles(bundles: frozenset[str]) -> Json:
    return {"names": sorted(bundles), "are_all": bundles == SHARED_BUNDLES}

"""Which MCP clients may use the protected tools, as datapoints that the Manager, a rule or a line client decides."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime

from datapoints import origins
from datapoints.names import Pattern
from datapoints.refusal import Refused, excerpt
from datapoints.table import Table
from driver.changes import Signal
from driver.clock import Clock
from driver.config.load import Config
from driver.mcp.standing import Applicant, Standing

ROOT = "mcp"
_DECISIONS = {"approve": Standing.approve, "deny": Standing.deny, "revoke": Standing.revoke}


class Approvals:
    def __init__(self, config: Config, table: Table, clock: Clock) -> None:
        self._config, self._table = config, table
        self.changed = Signal()
        self.standings = {
            client.name: Standing(client, config.mcp.approval_minutes, clock, self._publish)
            for client in config.mcp_clients
        }
        self._by_datapoint = {f"{each.client.prefix}.approval": each for each in self.standings.values()}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._table.own(ROOT, self)
        for standing in self.standings.values():
            self._publish(standing, False)
        try:
            yield
        finally:
            for standing in self.standings.values():
                standing.clear()

    def command(self, name: str, value: str, origin: str) -> None:
        """Models never get this far: see Privacy."""
        if (standing := self._by_datapoint.get(name)) is None:
            if self._table.get(name) is None:
                known = ", ".join(self.standings) or "none"
                raise Refused("unknown", f"there is no {name}; the MCP clients are: {known}")
            raise Refused("readonly", f"{name} can only be read")
        if origin == origins.MQTT:
            raise Refused("readonly", f"{name} cannot be written over MQTT")
        verb, _, approval_id = value.strip().lower().partition(" ")
        if verb not in _DECISIONS:
            raise Refused("invalid", f"expected approve, deny or revoke, with or without an ID, not {excerpt(value)}")
        _DECISIONS[verb](standing, approval_id.strip(), origin)

    def explain(self, applicant: Applicant) -> str:
        """For the client's model: the state, and what to do about it."""
        standing = self.standings[applicant.client]
        state = standing.state_of(applicant)
        if state == "approved":
            grant = standing.grants[applicant.session]
            until = self._time(grant.left.until)
            writable = ", ".join(writable_by(applicant.writable, applicant.selected)) or "nothing"
            return f"approved: the tools can be used until {until}. You may change: {writable}."
        if state == "pending":
            request, url = standing.requests[applicant.session], self._config.http.public_url
            has_manager = self._config.manager.password.get_secret_value()
            what = f"approve it in the Manager ({url}/)" if has_manager else "have the installer approve it"
            return (
                f"pending: request {request.id} waits {request.left.seconds} s more for an answer. "
                f"Ask the user to {what}, and then call the tool that you need."
            )
        if standing.denial:
            return (
                f"denied: the Manager refused this client, which cannot ask again for {standing.denial.seconds} s. "
                "Tell the user, and do not retry unless they want you to."
            )
        return "none: there is no approval or request. hsyco_approval_request, or any protected tool, asks for one."

    def _publish(self, standing: Standing, is_new: bool) -> None:
        name = f"{standing.client.prefix}.approval"
        until = max((grant.left.until for grant in standing.grants.values()), default=None)
        values = {
            f"{name}.id": standing.pending_ids.rpartition(",")[2],
            f"{name}.ids": standing.pending_ids,
            f"{name}.count": str(len(standing.grants)),
            f"{name}.retry": self._time(standing.denial.until if standing.denial else None),
            f"{name}.until": self._time(until),
            name: standing.state,
        }
        self._table.commit(values, origins.DRIVER, events=[name] if is_new else [])
        self.changed.fire()

    def _time(self, instant: datetime | None) -> str:
        return instant.astimezone(self._config.zone).isoformat(timespec="seconds") if instant else ""


def writable_by(patterns: tuple[Pattern, ...], bundles: frozenset[str]) -> list[str]:
    return [pattern.text for pattern in patterns] if "runtime_control" in bundles else []

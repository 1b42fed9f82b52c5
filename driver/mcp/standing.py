"""One client's standing with the Manager: what it has asked for, what it has been granted, and its last denial."""

import asyncio
import logging
import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from datapoints.refusal import Refused, excerpt
from driver.changes import Signal
from driver.clock import Clock
from driver.config.mcp import McpClientSettings
from driver.tools.policy import Caller

log = logging.getLogger(__name__)

State = Literal["pending", "approved", "denied", "none"]

REQUEST_SECONDS = 300
MOST_PENDING = 5
# Within REQUEST_SECONDS. A client that withdraws its requests gives the Manager no chance to deny one.
MOST_UNANSWERED = 20
FIRST_DENIAL_SECONDS, LONGEST_DENIAL_SECONDS = 60, 3600


@dataclass(frozen=True, slots=True, kw_only=True)
class Applicant(Caller):
    client: str
    session: str  # empty in the revisions without sessions
    address: str
    software: str  # by its own word


class Countdown:
    def __init__(self, seconds: float, clock: Clock, then: Callable[[], None]) -> None:
        self.until = clock() + timedelta(seconds=seconds)
        self._timer = asyncio.get_running_loop().call_later(seconds, then)
        self.cancel = self._timer.cancel

    @property
    def seconds(self) -> int:
        return max(0, round(self._timer.when() - asyncio.get_running_loop().time()))


@dataclass(slots=True)
class Approval:
    """A request, and once it is approved, the grant."""

    id: str
    applicant: Applicant
    bundles: frozenset[str]
    tool: str
    reason: str
    left: Countdown
    approver: str = ""


class Standing:
    """Requests and grants are by session, oldest first. A denial is the whole client's, as it can open new sessions."""

    def __init__(
        self, client: McpClientSettings, minutes: float, clock: Clock, publish: Callable[["Standing", bool], None]
    ) -> None:
        self.client, self.changed = client, Signal()
        self.requests: dict[str, Approval] = {}
        self.grants: dict[str, Approval] = {}
        self.denial: Countdown | None = None
        self._minutes, self._clock, self._publish = minutes, clock, publish
        self._denial_seconds = FIRST_DENIAL_SECONDS
        self._asked: deque[float] = deque(maxlen=MOST_UNANSWERED)

    @property
    def state(self) -> State:
        return "pending" if self.requests else "approved" if self.grants else "denied" if self.denial else "none"

    def state_of(self, applicant: Applicant) -> State:
        if _covers(self.grants, applicant):
            return "approved"
        return "pending" if _covers(self.requests, applicant) else "denied" if self.denial else "none"

    def ask(self, applicant: Applicant, tool: str = "", reason: str = "") -> None:
        """Raises a request, unless there is an answer or a request already. Raises Refused."""
        if self.state_of(applicant) != "none":
            return
        session, now = applicant.session, asyncio.get_running_loop().time()
        is_hasty = len(self._asked) == MOST_UNANSWERED and now - self._asked[0] < REQUEST_SECONDS
        if is_hasty or len(self.requests.keys() - {session}) >= MOST_PENDING:
            raise Refused("busy", "this client has too many unanswered requests for approval; try again in 5 minutes")
        self._asked.append(now)
        # More bundles need a new request, since the Manager approves what the popup showed.
        earlier = filter(None, (_take(self.requests, session), self.grants.get(session)))
        bundles = applicant.selected.union(*(approval.bundles for approval in earlier))
        left = Countdown(REQUEST_SECONDS, self._clock, lambda: self._expire(self.requests, session, "request"))
        request = self.requests[session] = Approval(secrets.token_hex(4), applicant, bundles, tool, reason, left)
        log.info("%s at %s asks for approval %s", applicant.origin, applicant.address, request.id)
        self._announce(is_new=True)

    def approve(self, request_id: str, origin: str) -> None:
        request, *others = self._pending(request_id)
        if others:
            raise Refused("invalid", f"several requests are pending; write approve and one of {self.pending_ids}")
        session = request.applicant.session
        _take(self.requests, session)
        _take(self.grants, session)
        request.left = Countdown(
            60 * self._minutes, self._clock, lambda: self._expire(self.grants, session, "approval")
        )
        request.approver, self.grants[session] = origin, request
        self._forgive()
        self._decided("approved", [request], origin)

    def deny(self, request_id: str, origin: str) -> None:
        requests = self._pending(request_id)
        for request in requests:
            _take(self.requests, request.applicant.session)
        if not self.denial:
            self.denial = Countdown(self._denial_seconds, self._clock, self._end_denial)
            self._denial_seconds = min(2 * self._denial_seconds, LONGEST_DENIAL_SECONDS)
        self._decided("denied", requests, origin)

    def revoke(self, grant_id: str, origin: str) -> None:
        """Without an ID, the client starts afresh: its requests and its denial go too."""
        if not grant_id:
            ended = [*self.grants.values(), *self.requests.values()]
            self.clear()
        elif grant_id == "denial":
            ended = []
            self._forgive()
        elif ended := [grant for grant in self.grants.values() if grant.id == grant_id]:
            _take(self.grants, ended[0].applicant.session)
        else:
            raise Refused("invalid", f"{self.client.name} has no approval {excerpt(grant_id)}; it may have ended")
        self._decided("revoked", ended, origin)

    def end_session(self, session: str) -> None:
        if ended := [each.id for kind in (self.requests, self.grants) if (each := _take(kind, session))]:
            log.info("approval %s of MCP client %s ended with its session", ", ".join(ended), self.client.name)
            self._announce()

    def clear(self) -> None:
        for kind in self.requests, self.grants:
            for session in list(kind):
                _take(kind, session)
        self._forgive()

    @property
    def pending_ids(self) -> str:
        return ",".join(request.id for request in self.requests.values())

    def _pending(self, request_id: str) -> list[Approval]:
        if requests := [request for request in self.requests.values() if request_id in ("", request.id)]:
            return requests
        named = f" {excerpt(request_id)}; it has expired or been decided" if request_id else ""
        raise Refused("invalid", f"{self.client.name} has no pending request{named}")

    def _forgive(self) -> None:
        if self.denial:
            self.denial.cancel()
        self.denial, self._denial_seconds = None, FIRST_DENIAL_SECONDS
        self._asked.clear()

    def _end_denial(self) -> None:
        self.denial = None
        self._announce()

    def _expire(self, kind: dict[str, Approval], session: str, what: str) -> None:
        log.info("%s %s of MCP client %s expired", what, kind.pop(session).id, self.client.name)
        self._announce()

    def _decided(self, verb: str, approvals: list[Approval], origin: str) -> None:
        ids = ", ".join(approval.id for approval in approvals) or "any denial"
        log.info("%s %s %s of MCP client %s", origin, verb, ids, self.client.name)
        self._announce()

    def _announce(self, *, is_new: bool = False) -> None:
        self.changed.fire()
        self._publish(self, is_new)


def _covers(kind: dict[str, Approval], applicant: Applicant) -> bool:
    return (approval := kind.get(applicant.session)) is not None and applicant.selected <= approval.bundles


def _take(kind: dict[str, Approval], session: str) -> Approval | None:
    if approval := kind.pop(session, None):
        approval.left.cancel()
    return approval

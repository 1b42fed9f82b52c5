"""Tells which client a request is from, by its bearer token."""

import hashlib
import hmac
import logging
from collections import deque

from driver.admission import Throttle
from driver.config.mcp import STRONG_LENGTH, McpClientSettings

log = logging.getLogger(__name__)

_REMEMBERED = 256


class Rejected(Exception):
    """An HTTP request that does not get as far as the protocol."""

    def __init__(self, status: int, reason: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(reason)
        self.status, self.headers = status, headers


class Tokens:
    def __init__(self, clients: list[McpClientSettings]) -> None:
        self._digests = [(_digest(client.token.get_secret_value()), client) for client in clients]
        self._throttle = Throttle()
        self._proven: deque[tuple[str, str]] = deque(maxlen=_REMEMBERED)
        self._wrong: deque[tuple[str, bytes]] = deque(maxlen=_REMEMBERED)
        for client in clients:
            if not client.has_strong_token:
                advice = f"use {STRONG_LENGTH} random characters or more, as `openssl rand -hex 24` gives"
                log.warning("%s.token could be guessed: %s", client.prefix, advice)

    def holder(self, authorization: str, address: str) -> McpClientSettings:
        """Raises Rejected."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise _unauthorized("send the header Authorization: Bearer <token>")
        digest = _digest(token.strip())
        holders = [client for known, client in self._digests if hmac.compare_digest(known, digest)]
        # Behind a proxy everyone has one address, and a guesser must not shut out the clients that are at work.
        if holders and (address, holders[0].name) in self._proven:
            return holders[0]
        if wait := self._throttle.seconds_to_wait(address):
            raise Rejected(429, f"too many wrong tokens; try again in {wait} s", {"retry-after": str(wait)})
        if holders:
            if holders[0].has_strong_token:
                self._proven.append((address, holders[0].name))
            return holders[0]
        # A client that keeps sending its old token is not guessing.
        if (address, digest) not in self._wrong:
            self._wrong.append((address, digest))
            self._throttle.fail(address)
            log.warning("a wrong MCP token came from %s", address)
        raise _unauthorized("the token is wrong")


def _digest(token: str) -> bytes:
    """All are of one length, so that comparing them tells nothing of a token's."""
    return hashlib.sha256(token.encode()).digest()


def _unauthorized(reason: str) -> Rejected:
    advice = "a client's token is mcp.client.<name>.token in aigen.ini"
    return Rejected(401, f"{reason}; {advice}", {"www-authenticate": 'Bearer realm="aigen"'})

"""`aigen mcp`: carries a stdio client's messages to the running driver, which does all the deciding."""

import asyncio
import hashlib
import json
import os
import re
import signal
import ssl
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import aiohttp
import mcp_types as types
from mcp.server.stdio import stdio_server
from mcp.shared import inbound
from mcp.shared.message import SessionMessage

from driver.config.mcp import McpClientSettings, McpSettings, shared_bundles
from driver.config.properties import ConfigError
from driver.config.settings import LimitSettings
from driver.config.settings_file import SettingsFile
from driver.config.web import HttpSettings
from driver.tasks import Tasks, wait_at_most
from providers.messages import Json

_SESSION = "mcp-session-id"
_MOST_REQUESTS = 256
_CONNECT_DEADLINE = 5
_FAREWELL_DEADLINE = 1
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Target:
    url: str
    token: str
    bundles: str
    certificate: Path | None
    deadline: float

    def trust(self) -> aiohttp.Fingerprint | bool:
        """Exactly the configured certificate, which seldom names the loopback address."""
        if not self.certificate:
            return True
        try:
            [first, *_] = _CERTIFICATE.findall(self.certificate.read_text("latin-1"))
            return aiohttp.Fingerprint(hashlib.sha256(ssl.PEM_cert_to_DER_cert(first)).digest())
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else "expected a PEM certificate"
            raise ConfigError(f"http.tls.certificate: {self.certificate}: {reason}") from None


def target_of(home: Path, name: str, bundles: str) -> Target:
    """No secret but this client's need be in the environment."""
    file, name = SettingsFile(home), name.lower()
    if name not in file.families[McpClientSettings]:
        known = ", ".join(file.families[McpClientSettings]) or "none"
        raise ConfigError(f"{file.path} has no mcp.client.{name}.token; its MCP clients are: {known}")
    http, client = file.section(HttpSettings), file.member(McpClientSettings, name)
    if not (token := client.token.get_secret_value()):
        raise ConfigError(f"{file.path}: {client.prefix}.token is missing")
    if not http.listen:
        raise ConfigError(f"{file.path}: `aigen mcp` needs http.listen, which is off")
    try:
        shared_bundles(bundles)
    except ValueError as error:
        raise ConfigError(f"--tool-bundles: {error}") from None
    deadline = file.section(McpSettings).wait_seconds + file.section(LimitSettings).tool_seconds + 30
    return Target(f"{http.own_url}/mcp", token, bundles, http.certificate and home / http.certificate, deadline)


async def bridge(target: Target) -> None:
    """Until standard input ends, or a signal comes."""
    trust, tasks = target.trust(), Tasks()
    # A connection for each request: closing it cancels the call, and none is left dead by a restart.
    connector = aiohttp.TCPConnector(force_close=True, limit=0)
    timeout = aiohttp.ClientTimeout(total=target.deadline, connect=_CONNECT_DEADLINE)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as http, stdio_server() as (stdin, stdout):

        async def write(message: Json) -> None:
            await stdout.send(SessionMessage(types.jsonrpc_message_adapter.validate_python(message)))

        async def leave() -> None:
            await relay.close(0)
            os._exit(0)  # the thread that reads standard input cannot be interrupted

        relay = _Relay(_Link(http, target, trust), write)
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            asyncio.get_running_loop().add_signal_handler(number, lambda: tasks.start(leave(), "leaving"))
        async with stdout:
            async for item in stdin:
                if isinstance(item, SessionMessage):  # the SDK has answered what is no message
                    await relay.take(item.message.model_dump(mode="json", by_alias=True, exclude_unset=True))
            await relay.close(_FAREWELL_DEADLINE)


class _Failure(Exception):
    pass


class _Reply(NamedTuple):
    status: int
    session: str
    message: Json


class _Link:
    """To the driver. It opens a new session when the driver has forgotten the old one."""

    def __init__(self, http: aiohttp.ClientSession, target: Target, trust: aiohttp.Fingerprint | bool) -> None:
        self._http, self._target, self._trust = http, target, trust
        self._greeting: Json = {}
        self._renewing = asyncio.Lock()
        self.session: dict[str, str] = {}  # as headers

    async def send(self, message: Json) -> Json:
        """Raises _Failure."""
        if headers := _sessionless_headers(message):
            return (await self._request("POST", headers, message)).message
        if message["method"] == "initialize":
            return await self._greet(message)
        reply = await self._request("POST", session := self.session, message)
        # Nothing has run, so it is safe to send it again.
        if reply.status == 404 and session and "id" in message:
            async with self._renewing:
                if self.session is session and "result" in await self._greet(self._greeting):
                    await self._request("POST", self.session, {"jsonrpc": "2.0", "method": "notifications/initialized"})
            reply = await self._request("POST", self.session, message)
        return reply.message

    async def end_session(self) -> None:
        if self.session:
            with suppress(_Failure):
                await self._request("DELETE", self.session)

    async def _greet(self, greeting: Json) -> Json:
        reply = await self._request("POST", {}, greeting)
        if result := reply.message.get("result"):
            self._greeting = greeting
            self.session = {_SESSION: reply.session, inbound.MCP_PROTOCOL_VERSION_HEADER: result["protocolVersion"]}
        return reply.message

    async def _request(self, method: str, headers: dict[str, str], message: Json | None = None) -> _Reply:
        url, bundles = self._target.url, self._target.bundles
        own = {"authorization": f"Bearer {self._target.token}", "accept": "application/json, text/event-stream"}
        try:
            async with self._http.request(
                method,
                url,
                params={"toolBundles": bundles} if bundles else {},
                headers=headers | own,
                json=message,
                ssl=self._trust,
                allow_redirects=False,
            ) as response:
                body = await response.read()
        except aiohttp.ServerFingerprintMismatch:
            with suppress(ConfigError):
                self._trust = await asyncio.to_thread(self._target.trust)
            raise _Failure(f"{url} has another certificate than expected; try again, or restart the driver") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise _Failure(f"the driver cannot be reached at {url}; start it with `aigen run`, and try again") from None
        except (aiohttp.ClientError, TimeoutError):
            raise _Failure(f"the driver at {url} did not answer; a change may have been made all the same") from None
        if response.status == 401:
            raise _Failure("the driver does not know this token; restart it and this client after changing aigen.ini")
        try:
            return _Reply(response.status, response.headers.get(_SESSION, ""), json.loads(body or "{}"))
        except ValueError:
            advice = "; restart the driver if aigen.ini has changed" * (response.status == 404)
            raise _Failure(f"{url} answered {response.status} {response.reason}{advice}") from None


class _Relay:
    def __init__(self, link: _Link, write: Callable[[Json], Awaitable[None]]) -> None:
        self._link, self._write, self._tasks = link, write, Tasks()
        self._requests: dict[str, asyncio.Task[None]] = {}

    async def take(self, message: Json) -> None:
        if "method" not in message:
            return  # the driver asks nothing, so there is nothing to answer
        if "id" not in message:
            await self._notify(message)
        elif message["method"] == "initialize":
            await self._answer(message)  # what follows needs its session
        elif len(self._tasks) >= _MOST_REQUESTS:
            await self._fail(message, f"{_MOST_REQUESTS} requests are under way already")
        else:
            key = json.dumps(message["id"])
            self._requests[key] = self._tasks.start(self._answer(message), "a request")
            self._requests[key].add_done_callback(lambda _: self._requests.pop(key, None))

    async def close(self, grace: float) -> None:
        if self._requests:
            await asyncio.wait(self._requests.values(), timeout=grace)
        await self._tasks.cancel_all()
        await wait_at_most(_FAREWELL_DEADLINE, self._link.end_session())

    async def _notify(self, message: Json) -> None:
        cancelled = json.dumps((message.get("params") or {}).get("requestId"))
        if message["method"] == "notifications/cancelled" and cancelled in self._requests:
            self._requests[cancelled].cancel()
        if self._link.session:
            with suppress(_Failure):
                await wait_at_most(_CONNECT_DEADLINE, self._link.send(message))

    async def _answer(self, request: Json) -> None:
        try:
            await self._write(await self._link.send(request) | {"id": request["id"]})
        except _Failure as failure:
            await self._fail(request, str(failure))
        except (ValueError, TypeError):
            await self._fail(request, "what listens on http.listen does not speak MCP")

    async def _fail(self, request: Json, reason: str) -> None:
        print(f"aigen mcp: {reason}", file=sys.stderr)
        error = {"code": types.INTERNAL_ERROR, "message": reason}
        await self._write({"jsonrpc": "2.0", "id": request["id"], "error": error})


def _sessionless_headers(message: Json) -> dict[str, str]:
    """Over HTTP, the later revisions repeat parts of the message as headers. Empty for the earlier ones."""
    params = message.get("params") or {}
    meta = params.get("_meta")
    if not isinstance(meta, dict) or types.PROTOCOL_VERSION_META_KEY not in meta:
        return {}
    headers = {
        inbound.MCP_PROTOCOL_VERSION_HEADER: meta[types.PROTOCOL_VERSION_META_KEY],
        inbound.MCP_METHOD_HEADER: message["method"],
        inbound.MCP_NAME_HEADER: params.get(inbound.NAME_BEARING_METHODS.get(message["method"], "")),
    }
    return {name: inbound.encode_header_value(str(value)) for name, value in headers.items() if value is not None}

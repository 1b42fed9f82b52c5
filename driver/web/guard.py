"""Keeps other sites out: by DNS rebinding, by a request from their pages, or by script in ours."""

import ipaddress
import socket
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from driver.config.web import HttpSettings
from driver.site.cameras import pictures

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'"
)
_HEADERS = {
    b"content-security-policy": _POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-opener-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_UNKNOWN_HOST = "This server is not known by that name. Add the name to http.hosts in aigen.ini."
_OTHER_SITE = "Requests from other sites are refused. Behind a proxy, set http.url in aigen.ini."


class Guard:
    """A response's own header of the same name replaces the default."""

    def __init__(self, app: ASGIApp, settings: HttpSettings) -> None:
        self._app, self._public = app, settings.url
        machine = socket.gethostname().lower()
        given = urlsplit(settings.public_url).hostname, urlsplit(settings.own_url).hostname
        self._names = {"localhost", machine, f"{machine.partition('.')[0]}.local", *given, *settings.hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = message.get("headers", [])
                named = {name for name, _ in own}
                message["headers"] = [*own, *(pair for pair in _HEADERS.items() if pair[0] not in named)]
            await send(message)

        if not (refusal := self._refusal(scope)):
            await self._app(scope, receive, send_guarded)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await refusal(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name = _domain(host)
        if name is not None and name not in self._names:
            return PlainTextResponse(_UNKNOWN_HOST, 421)
        # A picture's link is its own secret, and is there to be shown in other sites' pages and apps.
        if scope.get("method") in ("GET", "HEAD") and scope["path"].startswith(pictures.PATH):
            return None
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", self._public):
            return PlainTextResponse(_OTHER_SITE, 403)
        # SameSite cookies do come from another port of this host. A link may be followed, as GET changes nothing.
        is_link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
        if headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link:
            return PlainTextResponse(_OTHER_SITE, 403)
        return None


@lru_cache(64)
def _domain(host: str) -> str | None:
    """None for an address, which nobody else's DNS can point at us."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name.removesuffix(".")
    return None

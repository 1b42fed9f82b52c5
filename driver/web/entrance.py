"""One role's part of the interface, under /api/<role>: its sign-in, and the routes and feeds behind that."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from urllib.parse import urlencode

from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from datapoints.refusal import Refused
from driver.admission import Throttle
from driver.config.load import Config
from driver.site.visitors import Person, Role, Visitors
from driver.tasks import Tasks, wait_at_most
from driver.web.api import Call, Given, Handler, address_of, as_json, handlers, parsed, read_body
from driver.web.connection import HEAD_DEADLINE
from driver.web.live import LivePage
from driver.web.sign_ins import SignIns

log = logging.getLogger(__name__)

SIGNED_OUT = 4401
_PAGES: dict[Role, str] = {"manager": "/", "client": "/client"}
# The most that browsers allow. The driver decides when a sign-in ends.
_COOKIE_SECONDS = 400 * 86_400
_LIVE_RECHECK = 600
_MAX_SIGN_IN_BYTES = 4096


class Credentials(Given):
    name: str = ""
    password: str


class Entrance:
    def __init__(self, role: Role, groups: list[object], config: Config, sign_ins: SignIns, visitors: Visitors) -> None:
        self._role, self._groups, self._config = role, groups, config
        self._sign_ins, self._visitors, self._throttle = sign_ins, visitors, Throttle()
        self._path, self._version = f"/api/{role}", version("aigen")
        # Cookies know no ports, and two drivers may share a machine.
        self._cookie = f"aigen-{role}-{config.http.listen and config.http.listen.port}"
        self._feeds = {name: handler for name, _, handler in handlers(groups, "is_feed")}

    def routes(self) -> list[BaseRoute]:
        return [
            Route(f"{self._path}/session", self._session),
            Route(f"{self._path}/session", self._sign_in, methods=["POST"]),
            Route(f"{self._path}/session", self._sign_out, methods=["DELETE"]),
            WebSocketRoute(f"{self._path}/live", self._live),
            *(
                Route(self._path + path, self._signed_in(handler), methods=[verb])
                for _, (verb, path), handler in handlers(self._groups, "route")
            ),
        ]

    def _signed_in(self, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            if who := await self._who(request):
                return await handler.answer(Call(who, request))
            # A link that was followed, perhaps from another site and so without the cookie. The page goes on to it.
            if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
                return RedirectResponse(f"{_PAGES[self._role]}?{urlencode({'next': request.url.path})}", 303)
            raise Refused("auth", "sign in first")

        return endpoint

    async def _session(self, request: Request) -> Response:
        if not (who := await self._who(request)):
            return as_json({"signed_in": False, "on": self._sign_ins.is_on(self._role)})
        return self._welcome(request, who, self._token(request))

    async def _sign_in(self, request: Request) -> Response:
        try:
            async with asyncio.timeout(HEAD_DEADLINE):  # a stranger gets less time than an upload
                given = parsed(Credentials, await read_body(request, _MAX_SIGN_IN_BYTES))
        except TimeoutError:
            raise Refused("limit", "the request took too long") from None
        address = address_of(request)
        if wait := self._throttle.seconds_to_wait(address):
            refusal = as_json({"error": f"too many wrong passwords; try again in {wait} s", "code": "busy"}, 429)
            refusal.headers["retry-after"] = str(wait)
            return refusal
        who = Person(self._role, given.name.strip().lower() if self._role == "client" else "")
        if not (token := await self._sign_ins.begin(who, given.password.strip())):
            self._throttle.fail(address)
            log.warning("a wrong %s password came from %s", self._role, address)
            raise Refused("auth", "the name or the password is wrong" if self._role == "client" else "wrong password")
        log.info("%s signed in from %s", who, address)
        await self._sign_ins.end(self._token(request))
        return self._welcome(request, who, token)

    async def _sign_out(self, request: Request) -> Response:
        await self._sign_ins.end(self._token(request))
        response = as_json(None)
        response.delete_cookie(self._cookie, self._path)
        return response

    def _welcome(self, request: Request, who: Person, token: str) -> Response:
        response = as_json(
            {"signed_in": True, "name": who.name, "zone": str(self._config.zone), "version": self._version}
        )
        # Behind a proxy, only the browser's word or the public address shows that the way here is encrypted.
        page = request.headers.get("origin") or request.headers.get("referer", "")
        is_public = f"https://{request.url.netloc.lower()}" == self._config.http.url
        secure = request.url.scheme == "https" or page.startswith("https://") or is_public
        response.set_cookie(
            self._cookie, token, _COOKIE_SECONDS, path=self._path, secure=secure, httponly=True, samesite="strict"
        )
        return response

    async def _live(self, socket: WebSocket) -> None:
        await socket.accept()
        if who := await self._who(socket):
            with self._visitors.present(f"{who} at {address_of(socket)}"):
                async with Tasks() as tasks:
                    page = tasks.start(LivePage(socket, who, self._feeds).serve(), "a page")
                    signed_out = tasks.start(self._until_signed_out(socket), "a page's sign-in")
                    done, _ = await asyncio.wait([page, signed_out], return_when=asyncio.FIRST_COMPLETED)
                if page in done:
                    return
        await socket.close(SIGNED_OUT)

    async def _until_signed_out(self, socket: WebSocket) -> None:
        """An open page keeps its sign-in in use."""
        while True:
            ended = self._sign_ins.ended.next()
            if not await self._who(socket):
                return
            await wait_at_most(_LIVE_RECHECK, ended.wait())

    async def _who(self, connection: HTTPConnection) -> Person | None:
        return await self._sign_ins.holder(self._role, self._token(connection))

    def _token(self, connection: HTTPConnection) -> str:
        return connection.cookies.get(self._cookie, "")

"""The whole HTTP application: pages, their files, and the routes that others bring."""

import asyncio
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from datapoints.refusal import Refused
from driver.config.web import HttpSettings
from driver.web.api import as_refusal
from driver.web.guard import Guard

_STATIC = Path(__file__).with_name("static")


class _Revalidated(StaticFiles):
    """So that no browser runs an older version's script."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["cache-control"] = "no-cache"
        return response


def application(routes: Sequence[BaseRoute], settings: HttpSettings) -> ASGIApp:
    pages = [
        Route("/", _manager),
        Route("/client", _client),
        Route("/client/{project}", _client),
        Route("/healthz", _health),
        Route("/static/edition", _edition),
        Mount("/static", _Revalidated(directory=_STATIC)),
    ]
    return Guard(
        Starlette(routes=[*routes, *pages], exception_handlers={Refused: _refuse, ClientDisconnect: _left}), settings
    )


async def _manager(request: Request) -> Response:
    return FileResponse(_STATIC / "manager.html")


async def _client(request: Request) -> Response:
    return FileResponse(_STATIC / "client.html")


@cache
def edition() -> str:
    """Differs when any of the pages' files does, which tells an open page that it is out of date."""
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, _STATIC.rglob("*"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


async def _edition(request: Request) -> Response:
    return PlainTextResponse(await asyncio.to_thread(edition))


async def _health(request: Request) -> Response:
    return PlainTextResponse("ok\n")


async def _refuse(request: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, Refused)
    return as_refusal(refusal)


async def _left(request: Request, error: Exception) -> Response:
    """As when an upload is cancelled."""
    return Response(status_code=400)

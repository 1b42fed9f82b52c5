"""What the pages can ask of the driver: routes, which answer once, and feeds, which go on answering."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from datapoints.refusal import Code, Refused
from driver.site.visitors import Person

MAX_JSON_BYTES = 2**20
LONGEST_PAUSE = 60  # in a request's body
_STATUS: dict[Code, int] = {
    "invalid": 400,
    "auth": 401,
    "readonly": 403,
    "unknown": 404,
    "busy": 409,
    "limit": 413,
    "offline": 503,
}

Method = TypeVar("Method", bound=Callable[..., Any])


class Given(BaseModel):
    """A request's JSON body, the query of a GET, or a feed's arguments."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


G = TypeVar("G", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Call:
    who: Person
    request: Request

    def __getitem__(self, parameter: str) -> str:
        return str(self.request.path_params[parameter])


def route(verb: str, path: str) -> Callable[[Method], Method]:
    """Marks `async def name(self, call[, given: Given])`. It returns a Response or data, or raises Refused."""

    def mark(method: Method) -> Method:
        vars(method)["route"] = verb, path
        return method

    return mark


def feed(method: Method) -> Method:
    """Marks the async generator `name(self, who[, given: Given])`.

    A page that reconnects starts it again, so its first item is the whole state. It is resumed only once an item has
    been sent, so a slow page gets fewer and larger ones.
    """
    vars(method)["is_feed"] = True
    return method


class Handler(NamedTuple):
    function: Callable[..., Any]
    given: type[Given] | None

    def arguments(self, data: bytes | dict[str, Any]) -> list[Given]:
        return [parsed(self.given, data)] if self.given else []

    async def answer(self, call: Call) -> Response:
        request = call.request
        has_body = self.given and request.method not in ("GET", "HEAD")
        data = await read_body(request, MAX_JSON_BYTES) if has_body else dict(request.query_params)
        running: Awaitable[object] = self.function(call, *self.arguments(data))
        result = await running
        return result if isinstance(result, Response) else as_json(result)

    def items(self, who: Person, data: dict[str, Any]) -> AsyncIterator[object]:
        items: AsyncIterator[object] = self.function(who, *self.arguments(data))
        return items


def handlers(groups: list[object], mark: str) -> Iterator[tuple[str, Any, Handler]]:
    """The name, the mark's value and the handler of each marked method."""
    for group in groups:
        for name, method in vars(type(group)).items():
            if value := getattr(method, mark, None):
                yield name, value, Handler(partial(method, group), get_type_hints(method).get("given"))


def parsed(model: type[G], data: bytes | dict[str, Any]) -> G:
    try:
        return model.model_validate_json(data) if isinstance(data, bytes) else model.model_validate(data)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = ".".join(map(str, error["loc"]))[:64]
        raise Refused("invalid", f"{place}: " * bool(place) + error["msg"].removeprefix("Value error, ")) from None


async def read_body(request: Request, most: int, too_large: str = "the request is too large") -> bytes:
    """One that declares too great a length is refused unread."""
    if int(request.headers.get("content-length", 0)) > most:
        raise Refused("limit", too_large)
    body = bytearray()
    try:
        async with asyncio.timeout(LONGEST_PAUSE) as pause:
            async for chunk in request.stream():
                body += chunk
                if len(body) > most:
                    raise Refused("limit", too_large)
                pause.reschedule(asyncio.get_running_loop().time() + LONGEST_PAUSE)
    except TimeoutError:
        raise Refused("limit", f"nothing more arrived for {LONGEST_PAUSE} s; send it again") from None
    return bytes(body)


def address_of(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""


def served_type(mime: str) -> str:
    """Anything but a plain picture might hold a script, and is served only as bytes to save."""
    return mime if mime in ("image/jpeg", "image/png", "image/gif", "image/webp") else "application/octet-stream"


def as_json(content: object, status: int = 200) -> Response:
    return Response(to_json(content), status, media_type="application/json")


def as_refusal(refusal: Refused) -> Response:
    return as_json({"error": str(refusal), "code": refusal.code}, _STATUS[refusal.code])

"""A page's one WebSocket, which carries all the feeds that it watches."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from typing import Any, cast

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.websockets import WebSocket, WebSocketDisconnect

from datapoints.refusal import Refused, excerpt
from driver.site.visitors import Person
from driver.tasks import Tasks
from driver.web.api import Handler

log = logging.getLogger(__name__)

MAX_WATCHES = 64


class _Order(BaseModel):
    """Without a feed, it ends the watch. Number 0 only asks for a sign of life."""

    id: int
    feed: str | None = None
    given: dict[str, Any] = {}


class LivePage:
    def __init__(self, socket: WebSocket, who: Person, feeds: Mapping[str, Handler]) -> None:
        self._socket, self._who, self._feeds = socket, who, feeds
        self._tasks = Tasks()
        self._watches: dict[int, asyncio.Task[None]] = {}

    async def serve(self) -> None:
        try:
            while (message := await self._socket.receive())["type"] == "websocket.receive":
                await self._follow(_Order.model_validate_json(message.get("text") or ""))
        except ValidationError:
            await self._socket.close(1003)
        finally:
            await self._tasks.cancel_all()

    async def _follow(self, order: _Order) -> None:
        if earlier := self._watches.pop(order.id, None):
            earlier.cancel()
        if not order.id:
            await self._send(order)
        elif order.feed is None:
            return
        elif len(self._watches) >= MAX_WATCHES:
            await self._send(order, error=f"a page can watch {MAX_WATCHES} things at once", code="limit")
        else:
            self._watches[order.id] = self._tasks.start(self._relay(order, order.feed), "a page's feed")

    async def _relay(self, order: _Order, feed: str) -> None:
        try:
            if feed not in self._feeds:
                raise Refused("unknown", f"there is no feed {excerpt(feed)}")
            items = cast(AsyncGenerator[object], self._feeds[feed].items(self._who, order.given))
            async with aclosing(items):
                async for item in items:
                    await self._send(order, data=item)
                    del item  # a whole project, perhaps, and the next may be days away
        except Refused as refusal:
            await self._send(order, error=str(refusal), code=refusal.code)
        except Exception:
            log.exception("the feed %s failed", feed)
            await self._send(order, error="internal error; the driver's log has the details", code="internal")

    async def _send(self, order: _Order, **fields: object) -> None:
        # Once the page has left, `serve` is about to end every watch.
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.send_text(to_json({"id": order.id, **fields}).decode())

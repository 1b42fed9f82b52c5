"""A client's sessions, in the revisions that have them. The SDK neither tells when one ends nor makes room."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from driver.mcp.activity import Activity
from driver.mcp.standing import Standing

HEADER = "mcp-session-id"
MOST_SESSIONS = 32
# Few clients recover well from the loss of a session, so one outlasts a night.
IDLE_SECONDS = 24 * 3600
_SWEEP_SECONDS = 600


class Sessions:
    """`app` is this client's alone, so it knows no other's session."""

    def __init__(self, app: ASGIApp, standing: Standing, activity: Activity) -> None:
        self._app, self._standing, self._activity = app, standing, activity
        self._last_used: dict[str, float] = {}

    def __contains__(self, session: str) -> bool:
        return session in self._last_used

    async def serve(self, session: str | None, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_noting(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:
                await self._open(Headers(raw=message["headers"])[HEADER])
            await send(message)

        if session is None:
            await self._app(scope, receive, send_noting)
            return
        if session in self and scope["method"] == "DELETE":
            self._forget(session)
        elif session in self:
            self._last_used[session] = asyncio.get_running_loop().time()
        await self._app(scope, receive, send)

    async def sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            oldest = asyncio.get_running_loop().time() - IDLE_SECONDS
            for session in [session for session, used in self._last_used.items() if used < oldest]:
                await self._end(session)

    async def _open(self, session: str) -> None:
        # Many clients never end their sessions, and must not be locked out by those that they left behind.
        while len(self._last_used) >= MOST_SESSIONS:
            await self._end(min(self._last_used, key=lambda s: (s in self._standing.grants, self._last_used[s])))
        self._last_used[session] = asyncio.get_running_loop().time()
        self._activity.publish(sessions=len(self._last_used))

    async def _end(self, session: str) -> None:
        """As its client would."""

        async def receive() -> Message:
            return {"type": "http.request"}

        async def send(message: Message) -> None:
            pass

        headers = [(HEADER.encode(), session.encode())]
        await self.serve(session, {"type": "http", "method": "DELETE", "headers": headers}, receive, send)

    def _forget(self, session: str) -> None:
        del self._last_used[session]
        self._standing.end_session(session)
        self._activity.publish(sessions=len(self._last_used))

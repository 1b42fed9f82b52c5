"""The stand-in provider, made instant. Its checks of a request cost more than the driver's whole turn.

So it gets the first requests and a sample of the rest, and the others are given one of its recent answers.
"""

import asyncio
import json
import random
import resource
import subprocess
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.request import ProxyHandler, build_opener

import aiohttp
import uvloop
from aiohttp import web

from sim.process import free_port
from sim.provider import StandIn

_RECENT = 16
_SAMPLED = 0.01


@dataclass(frozen=True)
class Provider:
    url: str
    pid: int

    def seen(self) -> dict:
        """The last request's `body`, and the most that were waiting `at_once`."""
        with build_opener(ProxyHandler({})).open(f"{self.url}/seen") as response:
            return json.load(response)


@contextmanager
def provider(delay: float = 0) -> Iterator[Provider]:
    command = [sys.executable, "-m", __name__, str(port := free_port()), str(delay)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield Provider(f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.kill()


class Replay:
    def __init__(self, stand_in: aiohttp.ClientSession, delay: float) -> None:
        self._stand_in, self._delay, self._random = stand_in, delay, random.Random(0)
        self._recent: dict[str, deque[bytes]] = defaultdict(lambda: deque(maxlen=_RECENT))
        self._body, self._waiting, self._at_once = b"{}", 0, 0
        self._forwarding = asyncio.Lock()

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if request.path == "/seen":
            return web.json_response({"body": json.loads(self._body), "at_once": self._at_once})
        body = await request.content.read()
        if request.method == "GET" or request.path.endswith("/show"):
            return await self._forward(request, body)
        self._body, recent = body, self._recent[request.path]
        async with self._forwarding:  # or a first burst would be forwarded whole
            if len(recent) < _RECENT or self._random.random() < _SAMPLED:
                if (response := await self._forward(request, body)).status != 200:
                    return response
                recent.append(response.body)
        await self._wait()
        return web.Response(body=self._random.choice(recent), content_type="application/json")

    async def _wait(self) -> None:
        self._waiting += 1
        self._at_once = max(self._at_once, self._waiting)
        await asyncio.sleep(self._delay)
        self._waiting -= 1

    async def _forward(self, request: web.BaseRequest, body: bytes) -> web.Response:
        async with self._stand_in.request(request.method, request.path_qs, data=body, headers=request.headers) as reply:
            return web.Response(body=await reply.read(), status=reply.status, content_type=reply.content_type)


async def serve(port: int, delay: float) -> None:
    async with StandIn(keep=0) as stand_in, aiohttp.ClientSession(stand_in.url) as session:
        runner = web.ServerRunner(web.Server(Replay(session, delay).handle, access_log=None))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port, backlog=4096).start()
        print("ready", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    uvloop.run(serve(int(sys.argv[1]), float(sys.argv[2])))

"""A loopback HTTP server made of one function, and functions for it."""

import asyncio
from contextlib import asynccontextmanager, suppress
from itertools import chain, repeat

import aiohttp
from aiohttp import web as http


class Endless:
    """A server whose reply is `start`, and then `piece` until the client hangs up. `sent` has each one's size."""

    def __init__(self, piece=b"x" * 2**20, start=b"", content_type="application/json", status=200, **headers):
        self.sent, self._start, self._piece, self._status = [], start, piece, status
        self._headers = {"content-type": content_type} | {name.replace("_", "-"): v for name, v in headers.items()}

    async def __call__(self, request):
        await request.read()
        response, size = http.StreamResponse(status=self._status, headers=self._headers), 0
        with suppress(ConnectionError):
            await response.prepare(request)
            for data in chain([self._start], repeat(self._piece)):
                await response.write(data)
                await asyncio.sleep(0)
                size += len(data)
        self.sent.append(size)
        return response


def relay_to(url):
    async def relay(request):
        async with aiohttp.request(
            request.method, url + request.path_qs, headers=request.headers, data=await request.read() or None
        ) as answer:
            return http.Response(body=await answer.read(), status=answer.status, content_type=answer.content_type)

    return relay


@asynccontextmanager
async def serving(handler, **options):
    """Yields its address."""
    runner = http.ServerRunner(http.Server(handler, access_log=None, **options), shutdown_timeout=0.001)
    await runner.setup()
    try:
        await http.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()

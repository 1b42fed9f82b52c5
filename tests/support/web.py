"""The driver's HTTP side, as a page uses it but without a browser."""

import asyncio
from contextlib import suppress
from itertools import count
from textwrap import dedent

import aiohttp

from sim.process import free_port

MANAGER_PASSWORD = "marker-manager-password"
OCCUPANTS = {"first": "marker-first-password", "second": "marker-second-password"}


class Web:
    """A site with a Manager and two occupants, whose profile `p` serves them all."""

    def __init__(self, site):
        self.site, self.port = site, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._callers = []

    def configure(self, settings="", profile="", **options):
        lines = [f"http.listen = 127.0.0.1:{self.port}", f"manager.password = {MANAGER_PASSWORD}"]
        lines += [f"client.user.{name}.password = {password}" for name, password in OCCUPANTS.items()]
        profile = f"p.manager = true\np.client = true\n{dedent(profile)}"
        self.site.configure("\n".join([*lines, dedent(settings)]), profile, **options)

    async def start(self, *arguments, **options):
        """Returns the Manager, signed in. `line` is then a line client."""
        self.configure(*arguments, **options)
        self.line = await self.site.restart()
        return await self.manager()

    def stranger(self, role="manager"):
        self._callers.append(Caller(self.url, role))
        return self._callers[-1]

    async def manager(self):
        caller = self.stranger()
        await caller.post("/session", password=MANAGER_PASSWORD)
        return caller

    async def occupant(self, name="first"):
        caller = self.stranger("client")
        await caller.post("/session", name=name, password=OCCUPANTS[name])
        return caller

    async def close(self):
        for caller in self._callers:
            await caller.http.close()


async def sent(web, data):
    reader, writer = await asyncio.open_connection("127.0.0.1", web.port)
    writer.write(data)
    await web.stranger().get("/session")  # by now the driver has read it
    return reader, writer


async def until_closed(reader, writer):
    try:
        with suppress(ConnectionError):
            return await asyncio.wait_for(reader.read(), 60)
    finally:
        writer.close()


class Refusal(Exception):
    def __init__(self, status, text):
        super().__init__(text)
        self.status = status


class Caller:
    """Paths are under /api/<role>. A failure raises Refusal."""

    def __init__(self, url, role):
        self.base = f"{url}/api/{role}"
        connector = aiohttp.TCPConnector(force_close=True)
        self.http = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.CookieJar(unsafe=True), timeout=aiohttp.ClientTimeout()
        )
        self._ids = count(1)

    async def request(self, method, path, **options):
        async with self.http.request(method, self.base + path, **options) as response:
            is_json = response.content_type == "application/json"
            body = await response.json() if is_json else await response.read()
            if response.status >= 400:
                raise Refusal(response.status, body["error"] if is_json else body.decode())
            return body

    async def get(self, path, /, **query):
        return await self.request("GET", path, params=query)

    async def post(self, path, /, **data):
        return await self.request("POST", path, json=data)

    async def put(self, path, /, **data):
        return await self.request("PUT", path, json=data)

    async def patch(self, path, /, **data):
        return await self.request("PATCH", path, json=data)

    async def delete(self, path):
        return await self.request("DELETE", path)

    async def watch(self, feed, /, **given):
        socket = await self.http.ws_connect(f"{self.base}/live", max_msg_size=0)
        await socket.send_json({"id": next(self._ids), "feed": feed, "given": given})
        return Feed(socket)


class Feed:
    def __init__(self, socket):
        self.socket = socket

    async def next(self):
        async with asyncio.timeout(60):
            message = await self.socket.receive_json()
        if "error" in message:
            raise Refusal(message["code"], message["error"])
        return message["data"]

    async def until(self, condition):
        while not condition(item := await self.next()):
            pass
        return item

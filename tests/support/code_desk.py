"""The Code Editor without a browser."""

import asyncio
import re
from itertools import count

from tests.support.installation import write
from tests.support.mcp import OLD, Raw, approved, start


class Desk:
    """The Code Editor as a page uses it, and its tools as an approved MCP client does."""

    def __init__(self, web):
        self.web, self.home, self.root = web, web.site.home, web.site.home.parent / "hsyco"
        self.shown, self.on_flush, self._numbers, self._answering = [], None, count(), None
        self.root.mkdir()

    async def start(self, files, settings=""):
        for name, content in files.items():
            write(self.home / name, content)
        self.manager = await start(self.web, f"hsyco.root = {self.root}\nrules = rules/*.txt\n{settings}", wait=30)

    async def with_tools(self):
        self.client = await Raw(self.web, OLD).open()
        await approved(self.web, self.client.call("vars_query"))
        self.page = await self.manager.watch("questions", id="the-only-tab")
        await self.page.next()
        self._answering = asyncio.create_task(self._answer())
        return self.client.call

    async def _answer(self):
        while asked := await self.page.next():
            if asked["method"] == "code.show":
                self.shown.append(asked["given"])
            elif self.on_flush:
                work, self.on_flush = self.on_flush, None
                await work()
            await self.manager.post(f"/tabs/the-only-tab/answers/{asked['id']}")

    async def leave(self):
        if self._answering:
            self._answering.cancel()
            await asyncio.gather(self._answering, return_exceptions=True)
            await self.page.socket.close()

    async def files(self):
        feed = await self.manager.watch("code")
        items = await feed.next()
        await feed.socket.close()
        return {item["name"]: item | {key: text["lines"] for key, text in item["texts"].items()} for item in items}

    async def text(self, name):
        return "\n".join((await self.files())[name]["lines"])

    async def post(self, verb, name, **more):
        if verb in ("edit", "save", "revert"):
            more.setdefault("revision", (await self.files())[name]["revisions"][-1])
        return await self.manager.post(f"/code/{verb}", name=name, **more)

    async def type(self, name, text, **more):
        end, called = len((await self.files())[name]["lines"]), f"typed_{next(self._numbers):04}"
        await self.post("edit", name, called=called, start=0, end=end, lines=text.split("\n"), **more)

    async def revision(self, name):
        return re.search(r"revision: (\w+)", await self.client.call("ce_read_file", path=name))[1]

    async def edit(self, name, *pairs):
        edits = [{"oldString": old, "newString": new} for old, new in pairs]
        return await self.client.call("ce_apply_edits", path=name, revision=await self.revision(name), edits=edits)

"""The Project Editor without a browser: a small project, the editor's routes, and a client that plays the page."""

import asyncio
import base64
from contextlib import asynccontextmanager, suppress

from tests.support import media
from tests.support.installation import root_of, write

HOUSE = """<project title="House" width="640" height="480" skin="odd">
  <!-- made by hand -->
  <page id="home" title="Home">
    <text id="hello" pos="x10y10" text="Hello"/>
    <container id="box" pos="x10y60" width="300" height="200">
      <button pos="x10y10" label="One"/>
      <button pos="x10y70" label="Two"/>
    </container>
    <gadget kind="unknown">words<part/></gadget>
  </page>
  <page id="garden" title="The garden"/>
</project>"""


def file_of(web, name="house"):
    return root_of(web.site) / "www/projects" / name / "index.xml"


async def start(web, settings="", profile="", **projects):
    """Returns the Manager."""
    for name, text in ({"house": HOUSE} | projects).items():
        write(file_of(web, name), text)
    return await web.start(f"hsyco.root = {root_of(web.site)}\n{settings}", profile)


def nodes(node):
    yield node
    for child in node["children"]:
        yield from nodes(child)


class Editor:
    def __init__(self, manager):
        self.manager = manager

    async def state(self):
        """What a page that connects now is told of the open project."""
        feed = await self.manager.watch("editor")
        try:
            return (await feed.next())["open"]
        finally:
            await feed.socket.close()

    async def keys(self):
        """By ID, label or type."""
        everything = nodes((await self.state())["project"])
        return {n["attributes"].get("id") or n["attributes"].get("label") or n["type"]: n["key"] for n in everything}

    async def do(self, action, /, **data):
        if action in ("edits", "save", "discard"):
            data.setdefault("version", (await self.state())["version"])
        return await self.manager.post(f"/editor/{action}", **data)

    async def edit(self, *edits, **more):
        return await self.do("edits", edits=edits, **more)


class Page:
    """`answers` has, for each method, the result or an async function that gives it."""

    def __init__(self, manager, feed):
        self.manager, self.feed, self.asked = manager, feed, []
        self.answers = {"editor.capture": {"png": base64.b64encode(media.picture("green")).decode(), "warnings": []}}

    async def serve(self):
        while not self.feed.socket.closed:
            question = (await self.feed.socket.receive_json())["data"]  # however long it is until the next
            self.asked.append((question["method"], question["given"]))
            result = self.answers.get(question["method"])
            if callable(result):
                result = await result()
            if not self.feed.socket.closed:
                await self.manager.post(f"/tabs/stand-in-page/answers/{question['id']}", result=result)


@asynccontextmanager
async def page_of(manager):
    page = Page(manager, await manager.watch("questions", id="stand-in-page"))
    await page.feed.next()
    serving = asyncio.create_task(page.serve())
    try:
        yield page
    finally:
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving
        await page.feed.socket.close()

"""The chat as a person uses it, and a provider that can stop in mid-answer."""

import asyncio
from collections import deque

import aiohttp.web
from playwright.async_api import expect

from driver.assistant.prompts import TITLE
from sim.provider.script import Answer

PAUSE = "…"
_PAUSES = (PAUSE.encode(), rb"\u2026")


class Script(deque):
    """Replies for the conversation. A request for a title takes none of them, and gets the next of `titles`."""

    def __init__(self, stand_in, monkeypatch):
        super().__init__()
        self.titles = deque()
        self._stand_in, stand_in.script = stand_in, self
        self._resumed = asyncio.Semaphore(0)
        write = aiohttp.web.StreamResponse.write

        async def write_and_pause(response, data):
            await write(response, data)
            if any(pause in data for pause in _PAUSES):
                await self._resumed.acquire()

        monkeypatch.setattr(aiohttp.web.StreamResponse, "write", write_and_pause)

    def resume(self):
        """Lets an answer go on past a PAUSE in its text."""
        self._resumed.release()

    @property
    def _is_for_title(self):
        return self._stand_in.requests[-1].system.startswith(TITLE)

    def __bool__(self):
        return self._is_for_title or len(self) > 0

    def popleft(self):
        if self._is_for_title:
            return Answer(self.titles.popleft() if self.titles else "A conversation")
        return super().popleft()


class ChatPage:
    def __init__(self, page):
        self.page = page
        self.box = page.get_by_role("textbox", name="Message")
        self.transcript = page.get_by_role("region", name="Transcript")
        self.answers = page.locator(".answer .prose")
        self.tags = page.locator(".tags li")
        self.title = page.get_by_role("heading", level=1)
        self.sessions = page.get_by_role("navigation", name="Conversations")
        self.announced = page.locator("body > .unseen")
        self.model = page.get_by_role("combobox", name="Model")
        self.reasoning = page.get_by_role("combobox", name="Reasoning")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    async def send(self, text):
        await self.box.fill(text)
        await self.button("Send").click()
        await expect(self.box).to_have_value("")

    async def ask(self, text):
        """Returns once the answer is finished."""
        finished = self.page.locator(".entries > .user ~ .answer:not(:has(~ .user, ~ .work)) > footer:not([hidden])")
        await self.send(text)
        await expect(self.page.locator(".entries > .user").last).to_contain_text(text)
        await expect(finished).to_be_attached()
        await expect(self.button("Send")).to_be_visible()

    async def list(self):
        """Opens the drawer, if there is one."""
        await expect(self.title).to_be_visible()
        if await self.button("Conversations").is_visible() and not await self.page.locator(".sessions.open").count():
            await self.button("Conversations").click()
        return self.sessions

    async def open(self, title):
        await (await self.list()).locator(".opener", has_text=title).click()

    async def new(self):
        await (await self.list()).locator(".top .button").click()

    async def attach(self, *names, content=b"room,lux\nhall,120\n"):
        await expect(self.button("Attach files")).to_be_visible()
        files = [{"name": name, "mimeType": "text/plain", "buffer": content} for name in names]
        await self.page.locator("input[type=file]").set_input_files(files)

    async def below(self):
        """How far the transcript is from its end."""
        return await self.transcript.evaluate("node => node.scrollHeight - node.scrollTop - node.clientHeight")

    async def at_end(self):
        is_there = "node => node.scrollHeight - node.scrollTop - node.clientHeight < 2"
        async with asyncio.timeout(20):
            while not await self.transcript.evaluate(is_there):
                await asyncio.sleep(0.02)

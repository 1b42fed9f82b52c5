"""The project that is open in the Project Editor, with its unsaved edits."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import TypeVar

from lxml import etree

from datapoints.refusal import Refused, excerpt
from driver.changes import Signal
from driver.clock import Clock
from driver.config.load import Config
from driver.site.projects.document import Document
from driver.site.projects.draft import Draft
from driver.site.projects.draft_file import DraftFile, Kept
from driver.site.projects.store import Projects, Saved
from driver.tasks import Tasks
from state.outage import RETRY_PAUSE

T = TypeVar("T")

KEEP_GAP = 1


class Unsaved(Refused):
    def __init__(self, name: str) -> None:
        super().__init__("busy", f"the project {excerpt(name)} has unsaved edits; save or discard them first")
        self.name = name


class Drafts:
    """Its methods raise Refused. All work on the XML is done on one thread, in the order in which it was asked for."""

    def __init__(self, config: Config, projects: Projects, clock: Clock) -> None:
        self.changed = Signal()
        self._projects, self._file = projects, DraftFile(config.home)
        self._draft: Draft | None = None
        self._thread = ThreadPoolExecutor(1, "draft")
        self._turn = asyncio.Lock()  # for what takes several steps, like saving
        # A page that has outlived a restart must not take a new version for one that it knows.
        self._versions = count(int(clock().timestamp() * 1000))
        self._kept: object = None

    @asynccontextmanager
    async def keeping(self) -> AsyncIterator[None]:
        tasks = Tasks()
        await self._run(self._restore)
        tasks.start(self._keep_up(), "keeping the Project Editor's draft")
        try:
            yield
        finally:
            await tasks.cancel_all()
            await self._run(self._keep)
            self._thread.shutdown(wait=False)

    def document(self, name: str) -> Document | None:
        """As edited, if that project is open."""
        draft = self._draft
        return draft.document if draft and draft.name == name else None

    @property
    def name(self) -> str | None:
        draft = self._draft
        return draft.name if draft else None

    async def peek(self, read: Callable[[Draft], T]) -> T | None:
        """None while no project is open."""
        return await self._run(lambda: read(draft) if (draft := self._draft) else None)

    async def use(self, work: Callable[[Draft], T], name: str | None = None) -> T:
        """Reads or edits the open project. With a name, that project is opened first."""
        async with self._changing():
            if name is not None:
                await self._open(name)
            return await self._run(lambda: work(self._opened()))

    async def create(self, name: str, title: str, width: int, height: int) -> None:
        root = etree.Element("project", title=title or name, width=str(width), height=str(height))
        etree.SubElement(root, "page", id="home", title="Home")
        etree.indent(root, "\t")
        async with self._changing():
            await self._run(self._check_clean)
            await self._adopt(await self._projects.save(name, etree.tostring(root, encoding="utf-8") + b"\n", None))

    async def close(self, name: str | None = None) -> str | None:
        """Returns the name of the project that it closed. With a name, no other is."""
        async with self._changing():
            if name not in (None, closed := self.name):
                return None
            await self._run(self._check_clean)
            self._draft = None
            return closed

    async def discard(self, seen: int) -> None:
        """`seen` is the version that was on show when the person chose."""
        async with self._changing():
            await self._run(lambda: self._opened().check_seen(seen, is_to_go=True))
            try:
                await self._adopt(await self._projects.load(self._opened().name))
            except Refused as refusal:
                self._draft = None  # there is no file to go back to
                if refusal.code != "unknown":
                    raise

    async def save(self, seen: int, *, overwrite: bool) -> None:
        async with self._changing():
            draft = self._opened()
            await self._run(lambda: draft.check_seen(seen, is_to_go=False))
            await self._follow_disk()
            if draft is not self._draft or not (draft.is_dirty or draft.changed_on_disk):
                return
            replaces: str | None = draft.revision
            if draft.changed_on_disk:
                if not overwrite:
                    raise Refused("busy", "the project's file has changed since it was opened")
                replaces = await self._projects.revision(draft.name)
            saved = await self._projects.save(draft.name, await self._run(draft.document.serialized), replaces)
            draft.revision, draft.changed_on_disk = saved.revision, False
            draft.history.mark_saved()
            await self._run(self._keep)

    async def look_at_disk(self) -> None:
        async with self._turn:
            if await self._follow_disk():
                self.changed.fire()

    async def _open(self, name: str) -> None:
        if name == self.name:
            await self._follow_disk()
        else:
            saved = await self._projects.load(name)
            await self._run(self._check_clean)
            await self._adopt(saved)

    async def _follow_disk(self) -> bool:
        """A clean draft becomes what is saved, and one with edits is marked. Returns whether anything changed."""
        if not (draft := self._draft):
            return False
        saved = await self._on_disk(draft.name)
        differs = not saved or saved.revision != draft.revision
        if saved and differs and not await self._run(lambda: draft.is_dirty):
            await self._adopt(saved)
            return True
        was, draft.changed_on_disk = draft.changed_on_disk, differs
        return was != differs

    async def _on_disk(self, name: str) -> Saved | None:
        with suppress(Refused):
            return await self._projects.load(name)
        return None

    async def _adopt(self, saved: Saved) -> None:
        def replace() -> None:
            draft = Draft(saved.name, saved.data, saved.revision, self._versions, is_saved=True)
            if self._draft and self._draft.name == saved.name:
                draft.show_page(self._draft.page_id)
            self._draft = draft

        await self._run(replace)

    def _opened(self) -> Draft:
        if not (draft := self._draft):
            raise Refused("unknown", "no project is open in the Project Editor")
        return draft

    def _check_clean(self) -> None:
        if self._draft and self._draft.is_dirty:
            raise Unsaved(self._draft.name)

    @asynccontextmanager
    async def _changing(self) -> AsyncIterator[None]:
        async with self._turn:
            try:
                yield
            finally:
                self.changed.fire()

    def _run(self, work: Callable[[], T]) -> Awaitable[T]:
        return asyncio.wrap_future(self._thread.submit(work))

    async def _keep_up(self) -> None:
        async for _ in self.changed.changes(KEEP_GAP):
            await self._run(self._keep)
            while self._file.outage.reason:
                await asyncio.sleep(RETRY_PAUSE)
                await self._run(self._keep)

    def _keep(self) -> None:
        draft = draft if (draft := self._draft) and draft.is_dirty else None
        mark = draft and (draft.version, draft.revision, draft.page_id)
        if mark == self._kept and not self._file.outage.reason:
            return
        kept = None
        if draft:
            kept = Kept(name=draft.name, revision=draft.revision, page=draft.page_id, data=draft.document.serialized())
        if self._file.write(kept):
            self._kept = mark

    def _restore(self) -> None:
        if not (kept := self._file.read()):
            return
        try:
            self._draft = draft = Draft(kept.name, kept.data, kept.revision, self._versions, is_saved=False)
        except Refused:
            self._file.set_aside()
            return
        draft.show_page(kept.page)
        self._kept = draft.version, draft.revision, draft.page_id

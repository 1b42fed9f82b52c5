"""The Code Editor's tools. They work on its buffers, and never make or save a file."""

import asyncio
import io
from contextlib import suppress
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, Field

from datapoints.refusal import Refused, excerpt
from driver.config.load import Config
from driver.site.buffers import Buffers
from driver.site.buffers.buffer import Buffer
from driver.site.buffers.places import Place
from driver.site.buffers.saved import Lines as Text
from driver.site.buffers.saved import checked, shared_ends
from driver.site.files.pages import page
from driver.site.files.search import Search, search
from driver.site.files.text import Document, is_named_as_log
from driver.site.tabs import Tab, Tabs
from driver.tools.children import Children
from driver.tools.code.edits import Edit, edited
from driver.tools.code.keystrokes import flush
from driver.tools.installation.rows import Lines
from driver.tools.leniency import as_list
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import Arguments, Paged, ToolError, tool

_MOST_MISTAKES = 5


class File(Arguments):
    path: str


class Opening(File):
    line: int = Field(0, ge=0)


class BufferSearch(Paged):
    path: str
    query: str = Field(min_length=1, max_length=1_000)
    regex: bool = False


class Edits(File):
    revision: str = Field(description="From the last read or search")
    edits: Annotated[list[Edit], BeforeValidator(as_list)] = Field(min_length=1, max_length=100)


class CodeTools:
    def __init__(self, config: Config, show: Presenter, tabs: Tabs, buffers: Buffers) -> None:
        self._secrets, self._show, self._tabs, self._buffers = config.secrets, show, tabs, buffers
        self._seconds = config.limits.tool_seconds
        self._children = Children(config)

    @tool
    async def ce_read_file(self, lines: Lines, caller: Caller) -> str:
        """Open a file in the Code Editor and read it, unsaved changes included. Gives the revision for editing."""
        buffer = await self._shown(lines.path)
        heading, text = self._heading(buffer), buffer.lines
        notes = "" if lines.offset else await self._mistakes(buffer.place, text)
        window = lines.window(self._show)
        window = window._replace(max_bytes=max(500, window.max_bytes - len((heading + notes).encode())))
        return f"{heading}{notes}\n{await asyncio.to_thread(page, self._document(buffer.place, text), window)}"

    @tool
    async def ce_search_file(self, wanted: BufferSearch, caller: Caller) -> str:
        """Find lines in one file in the Code Editor, unsaved changes included. Gives the revision for editing."""
        buffer = await self._shown(wanted.path)
        heading, document = self._heading(buffer), self._document(buffer.place, buffer.lines)
        query = Search(wanted.query, wanted.regex, wanted.offset, wanted.limit, self._seconds / 2)
        findings = await self._children.call(search, [document], query, is_one=True)
        total = findings.counts.total()
        lines = [heading, f"Matching lines: {total}", *(f"Incomplete: {gap}." for gap in findings.gaps)]
        rows = (f"{hit.line}{f', column {hit.column}' * bool(hit.column)}: {hit.text}" for hit in findings.hits)
        return self._show.page("\n".join(lines), rows, total, wanted)

    @tool
    async def ce_apply_edits(self, given: Edits, caller: Caller) -> str:
        """Replace exact texts in a file that you just read in the Code Editor: in order, all or none. The user saves.

        oldString must be unique unless replaceAll, and is empty only to fill an empty file.
        """
        tab, buffer = await self._open_one(given.path, "; call hsyco_ce_read_file first")
        self._require(buffer, given.revision)
        place, old = buffer.place, buffer.lines
        new = await asyncio.to_thread(lambda: checked(edited(old, given.edits, partial(self._masked, place))))
        self._require(buffer, given.revision)
        if new == old:
            return f"Those edits change nothing. {self._heading(buffer)}"
        self._buffers.edit(buffer, buffer.revision, new)
        heading, line = self._heading(buffer), min(shared_ends(old, new)[0] + 1, len(new))
        with suppress(Refused):  # the edit is made, and waits for the next page
            await tab.ask("code.show", name=buffer.name, line=line)
        return (
            f"Edits applied: {len(given.edits)}, from line {line}. {heading}{await self._mistakes(place, new)}\n"
            "Nothing is on disk or in effect until the user checks the marked lines and saves."
        )

    @tool
    async def ce_open_file(self, given: Opening, caller: Caller) -> str:
        """Show the user a file in the Code Editor, at a line if you give one."""
        buffer = await self._shown(given.path, given.line)
        return f"{self._show.cell(buffer.name, 500)} is open. {self._open_files()}"

    @tool
    async def ce_close_file(self, given: File, caller: Caller) -> str:
        """Close a file's tab in the Code Editor. One with unsaved changes stays open."""
        _, buffer = await self._open_one(given.path)
        if buffer.is_unsaved:
            raise ToolError(
                f"{excerpt(buffer.name, 200)} has unsaved changes, so it stays open; the user must save or discard"
            )
        self._buffers.close(buffer)
        return f"{self._show.cell(buffer.name, 500)} is closed. {self._open_files()}"

    async def _page(self) -> Tab:
        await flush(self._tabs, self._buffers, tab := self._tabs.manager())
        return tab

    async def _shown(self, path: str, line: int = 0) -> Buffer:
        tab = await self._page()
        try:
            buffer = await self._admitted(await self._buffers.open(path))
        except Refused as refusal:
            reason = str(refusal).replace("with no path, this tool lists what there is", "check the path")
            advice = " A file that does not exist needs New file in the Code Editor: ask the user."
            raise ToolError(f"{reason}. {self._open_files()}{advice * (refusal.code == 'unknown')}") from None
        await tab.ask("code.show", name=buffer.name, line=line)
        return buffer

    async def _open_one(self, path: str, advice: str = "") -> tuple[Tab, Buffer]:
        tab = await self._page()
        if buffer := await self._buffers.find(path):
            return tab, await self._admitted(buffer)
        raise ToolError(f"{excerpt(path, 200)} is not open in the Code Editor{advice}. {self._open_files()}")

    async def _admitted(self, buffer: Buffer) -> Buffer:
        """Unsaved text outlasts a restart that puts its file out of reach, but then only for the person to rescue."""
        await asyncio.to_thread(self._buffers.places.admit, buffer.place.path)
        return buffer

    def _require(self, buffer: Buffer, revision: str) -> None:
        try:
            self._buffers.require(buffer, revision.strip(" .'\""))
        except Refused:
            raise ToolError(
                "no edit was applied: that is not the file's revision now, so it may have changed. Call "
                "hsyco_ce_read_file, and make the edits for the text and revision that it gives"
            ) from None

    def _heading(self, buffer: Buffer) -> str:
        state = "new and never saved" if buffer.saved is None else "unsaved changes" if buffer.is_edited else "as saved"
        disk = {"same": "", "changed": "; the file on disk has changed since", "gone": "; the file is gone from disk"}
        return f"revision: {buffer.revision} ({state}{disk[buffer.on_disk]})"

    def _open_files(self) -> str:
        names = (self._show.cell(each.name) + " (unsaved)" * each.is_unsaved for each in self._buffers)
        return f"Open files: {', '.join(names) or 'none'}."

    def _document(self, place: Place, lines: Text) -> Document:
        opened = partial(io.StringIO, "\n".join(lines))
        return Document(place.name, opened, self._secrets, is_named_as_log(place.name, place.real))

    def _masked(self, place: Place, lines: Text) -> Text:
        return tuple(line for _, line in self._document(place, (*lines, "")).lines())

    async def _mistakes(self, place: Place, lines: Text) -> str:
        """Found in the masked text, since an error quotes what it met."""
        if place.language != "EVENTS":
            return ""
        shown = await asyncio.to_thread(self._masked, place, lines)
        hidden = {number for number, pair in enumerate(zip(lines, shown, strict=False), 1) if pair[0] != pair[1]}
        found = [each for each in await self._buffers.mistakes(place, "\n".join(shown)) if each.line not in hidden]
        rows = (f"\nerror at line {each.line}: {self._show.cell(each.text, 300)}" for each in found[:_MOST_MISTAKES])
        return f"\nEVENTS errors: {len(found)}{' (lines with a secret are not checked)' * bool(hidden)}{''.join(rows)}"

"""Searches, lists and opens the manual and the installer's documents."""

import difflib
import unicodedata
from functools import cached_property

from pydantic import Field

from datapoints.refusal import excerpt
from driver.config.load import Config
from driver.tools.knowledge.common import Text
from driver.tools.knowledge.document import Document, first_lines, folded
from driver.tools.knowledge.library import Library
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.threads import OwnThread
from driver.tools.tool import Arguments, Paged, ToolError, tool
from driver.tools.wording import first_of
from resolvers.guard import FileGuard

_SCOPE = "These are aigen's manual and the site's documents; HSYCO does not expose its own documentation."
_PAGE_BYTES = 6_000
_FRAME_BYTES = 100
_MOST_HITS = 50


class Search(Paged):
    query: Text
    limit: int = Field(5, ge=1)


class List(Paged):
    pattern: Text = Field("", description="Part of a path or title")
    limit: int = Field(40, ge=1)


class Open(Arguments):
    path: Text
    section: Text = ""
    offset: int = Field(0, ge=0)


class Docs:
    def __init__(self, config: Config, show: Presenter, guard: FileGuard) -> None:
        self._config, self._show, self._guard, self._thread = config, show, guard, OwnThread()

    @tool
    async def docs_search(self, search: Search, caller: Caller) -> str:
        """Search the aigen manual, device manuals and site notes for how something works."""
        return await self._thread.run(self._search, search, caller)

    @tool
    async def docs_list(self, listing: List, caller: Caller) -> str:
        """List the pages of the manual and the site's documents."""
        return await self._thread.run(self._list, listing, caller)

    @tool
    async def docs_open(self, opening: Open, caller: Caller) -> str:
        """Read a document from hsyco_docs_search, whole or one section."""
        return await self._thread.run(self._open, opening, caller)

    @cached_property
    def _library(self) -> Library:
        return Library(self._config, self._guard)

    def _hidden(self, caller: Caller) -> set[str]:
        objects = [] if caller.may_call("hsyco_object_reference") else self._library.objects
        return {*objects, *(self._library.unshared() if caller.anonymous else [])}

    def _search(self, search: Search, caller: Caller) -> str:
        self._library.refresh()
        index, hidden, cell = self._library.index, self._hidden(caller), self._show.cell
        paging = Paged(offset=search.offset, limit=min(search.limit, _MOST_HITS))
        hits = index.search(search.query, hidden, paging.limit + 1, paging.offset)
        notes = self._left_out(caller)
        if absent := index.absent(search.query, hidden):
            notes.insert(0, f"No document has: {self._show.echo(', '.join(absent), 100)}. {_SCOPE}")
        if not hits and not search.offset:
            return "\n".join(["Nothing found.", *notes])
        heading = ["Best first; read more with hsyco_docs_open.", *notes, "path | section | offset | text"]
        rows = (
            f"{cell(hit.source, 500)} | {cell(hit.section or '-')} | {hit.start} | {cell(_flat(hit.snippet), 400)}"
            for hit in hits
        )
        return self._show.page("\n".join(heading), rows, None, paging)

    def _list(self, listing: List, caller: Caller) -> str:
        self._library.refresh()
        wanted, cell = folded(listing.pattern), self._show.cell
        hidden = {*self._hidden(caller), *self._library.objects}
        rows = [
            f"{cell(path, 500)} | {cell(document.title or '-')} | {len(document.text)}"
            for path, document in sorted(self._library.documents.items())
            if path not in hidden and wanted in folded(path + document.title)
        ]
        heading = [f"Documents: {len(rows)}. {_SCOPE}", *self._left_out(caller), "path | title | characters"]
        return self._show.page("\n".join(heading), rows[listing.offset :], len(rows), listing)

    def _open(self, opening: Open, caller: Caller) -> str:
        if not self._library.is_current(opening.path):
            self._library.refresh()
        path, anchor = self._find(opening.path, caller)
        document, title = self._library.documents[path], (opening.section or anchor).strip("#- ")
        span = self._span(document, title, opening.offset) if title else range(len(document.text))
        start = opening.offset or span.start
        if start and start not in span:
            raise ToolError(f"the offset must be from {span.start} to {max(span.stop - 1, 0)}")
        name = self._show.cell(path, 100)
        room = min(_PAGE_BYTES, self._show.max_bytes - len(name.encode()) - _FRAME_BYTES)
        text = document.text[start : min(span.stop, start + _PAGE_BYTES + 1)]
        text = first_lines(text, len(text.encode()[:room].decode(errors="ignore")))
        end = start + len(text)
        more = f"\n(More: call again with offset={end})" if end < span.stop else ""
        return f"{name}, characters {start} to {end} of {len(document.text)}\n{text}{more}"

    def _find(self, written: str, caller: Caller) -> tuple[str, str]:
        """The path, and the section after any #. Only names are compared, so none leads anywhere on the disk."""
        hidden = self._hidden(caller)
        paths = [path for path in self._library.documents if path not in hidden]
        written = unicodedata.normalize("NFC", written).removeprefix("./")
        for name, anchor in (written, ""), written.rpartition("#")[::2]:
            if name in paths:
                return name, anchor
            endings = tuple(f"/{name.lower()}{suffix}" for suffix in ("", ".md", ".txt"))
            found = [path for path in paths if f"/{path.lower()}".endswith(endings)]
            if len(found) == 1:
                return found[0], anchor
            if found:
                raise ToolError(f"give the whole path: {self._some(found, 10)}")
        for reason, names in self._library.left_out.items():
            if written and written in names and not (caller.anonymous or caller.is_occupant):
                raise ToolError(f"{excerpt(written)} is left out: {reason}")
        nearest = difflib.get_close_matches(written[:200], paths, n=1, cutoff=0.7)
        hint = f"did you mean {self._some(nearest, 1)}?" if nearest else "hsyco_docs_list shows what there is."
        raise ToolError(f"there is no document {excerpt(written)}; {hint} {_SCOPE}")

    def _span(self, document: Document, title: str, offset: int) -> range:
        if not (spans := document.spans(title)):
            titles = self._some([section.title for section in document.sections], 30)
            raise ToolError(f"there is no section {excerpt(title)}; the document has: {titles or 'none'}")
        return next((span for span in spans if offset in span), spans[0])

    def _left_out(self, caller: Caller) -> list[str]:
        if caller.is_occupant:
            return []
        if caller.anonymous and (self._library.left_out or self._library.unshared()):
            return ["Some site documents are left out: a prompt from MQTT reads only those in attach.roots."]
        parts = [
            f"{len(names)} {reason}" + (f" ({self._some(told, 2)})" if (told := list(filter(None, names))) else "")
            for reason, names in self._library.left_out.items()
        ]
        return [f"Left out of docs.folders: {'; '.join(parts)}"] if parts else []

    def _some(self, names: list[str], most: int) -> str:
        return first_of((self._show.cell(name, 100) for name in names), most)


def _flat(markdown: str) -> str:
    """On one line, without the bars that would make it several cells."""
    return "; ".join(" ".join(part.split()) for part in markdown.split("|") if part.strip("-: \n"))

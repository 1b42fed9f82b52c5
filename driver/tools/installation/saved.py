"""Reading and searching saved text files, and reading pictures."""

import asyncio
import re
from dataclasses import replace
from pathlib import PurePath

from pydantic import Field

from driver.config.load import Config
from driver.site.files.reach import Reach, clean
from driver.site.files.search import Findings, Search
from driver.site.files.shelf import Listing, Shelf
from driver.tools.children import Children
from driver.tools.installation import ini
from driver.tools.installation.rows import Lines, file_row
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import Paged, Result, ToolError, tool
from providers.messages import Media
from resolvers.errors import Unavailable
from resolvers.files import IMAGES, Files

_READABLE_SETTINGS = (ini.OURS, ini.HSYCO)


class FileLines(Lines):
    path: str = Field("", description="A folder is listed")


class FileSearch(Paged):
    query: str = Field(min_length=1, max_length=1_000)
    path: str = Field("", description="A file, folder or *.log; default all")
    regex: bool = False


class Picture(Paged):
    path: str = Field("", description="A folder is listed")


class SavedFileTools:
    def __init__(self, config: Config, show: Presenter, reach: Reach, files: Files, children: Children) -> None:
        self._config, self._show, self._reach, self._files, self._children = config, show, reach, files, children
        self._pictures = replace(reach, types=IMAGES)
        public = [reach.guard.root / "www", *(config.home / folder for folder in config.site.files_folders)]
        self._public_pictures = replace(self._pictures, bases=[*reach.bases, *public], folders=public)
        self._shared = [reach.guard.root / folder for folder in config.site.attach_roots]

    @tool
    async def file_read(self, lines: FileLines, caller: Caller) -> str:
        """Read lines of a saved text file, or list a folder."""
        shelf, path = await self._shelf(lines.path, caller, with_all_settings=False)
        found = await self._children.call(shelf.read, path, lines.window(self._show))
        if isinstance(found, str):
            return found
        start = max(0, len(found.entries) + lines.offset) if lines.offset < 0 else lines.offset
        return self._listed("Text files and folders", found, Paged(offset=start, limit=lines.limit))

    @tool
    async def file_search(self, wanted: FileSearch, caller: Caller) -> str:
        """Find and count the lines that contain a text in saved files."""
        shelf, path = await self._shelf(wanted.path, caller, with_all_settings=True)
        search = Search(wanted.query, wanted.regex, wanted.offset, wanted.limit, self._config.limits.tool_seconds / 2)
        findings = await self._children.call(shelf.search, path, search)
        rows = (
            f"{self._show.cell(hit.name, 500)} | {hit.line}{f', column {hit.column}' * bool(hit.column)} | {hit.text}"
            for hit in findings.hits
        )
        return self._show.page(self._summary(findings, wanted), rows, findings.counts.total(), wanted)

    @tool
    async def image_read(self, picture: Picture, caller: Caller) -> str | Result:
        """Look at a saved image file. Not for cameras."""
        reach = self._for(caller, self._public_pictures if caller.is_occupant else self._pictures)
        try:
            found = await self._children.call(Shelf(reach, self._config.secrets).picture, picture.path)
        except Unavailable as refusal:
            raise ToolError(str(refusal), "there is no such image; with no path, this tool lists them") from None
        if isinstance(found, Listing):
            return self._listed("Images, newest first", found, picture)
        name = self._show.cell(found.name, 500)
        try:
            image = (await self._files.attach(str(found.path), frozenset())).part
        except Unavailable as refusal:
            raise ToolError(f"{name}: {refusal}") from None
        assert isinstance(image, Media)
        return Result(f"{name}, saved {self._show.time(found.modified)}", [image])

    def _for(self, caller: Caller, reach: Reach) -> Reach:
        if not caller.anonymous:
            return reach
        if not self._shared:
            raise ToolError("a prompt from MQTT can read only files in the folders of attach.roots, which names none")
        return replace(reach, bases=[*reach.bases, *self._shared], folders=self._shared, setting="attach.roots")

    async def _shelf(self, path: str, caller: Caller, *, with_all_settings: bool) -> tuple[Shelf, str]:
        """Configuration is never read from its path: the name picks the masked form."""
        name, may_see = PurePath(clean(path)).name.lower(), caller.has("runtime_config")
        shelf = Shelf(self._for(caller, self._reach), self._config.secrets)
        if name.endswith(".ini") and "*" not in name:
            if not may_see:
                raise ToolError("configuration files need the runtime_config bundle as well, which is off here")
            if name not in _READABLE_SETTINGS:
                raise ToolError(f"of the configuration files only {' and '.join(_READABLE_SETTINGS)} are read")
            file = await asyncio.to_thread(ini.read, self._config, name)
            if file.problem:
                raise ToolError(file.problem)
            return replace(shelf, settings={name: file.as_text()}), name
        if may_see and with_all_settings:
            files = await asyncio.to_thread(ini.read_all, self._config, _READABLE_SETTINGS)
            shelf = replace(shelf, settings={file.name: file.as_text() for file in files if not file.problem})
        return shelf, path

    def _listed(self, subject: str, listing: Listing, paging: Paged) -> str:
        count = len(listing.entries)
        heading = "\n".join([f"{subject}: {count}", *(f"Incomplete: {gap}." for gap in listing.gaps)])
        rows = (file_row(self._show, entry) for entry in listing.entries[paging.offset :])
        return self._show.page(heading + "\npath | bytes | saved" * bool(count), rows, count, paging)

    def _summary(self, findings: Findings, wanted: FileSearch) -> str:
        total = findings.counts.total()
        lines = [f"Matching lines: {'at least ' * bool(findings.gaps)}{total} (files searched: {findings.searched})"]
        lines += [f"Incomplete: {gap}." for gap in findings.gaps]
        if len(findings.counts) > 1:
            most = (f"{self._show.cell(name, 60)} {count}" for name, count in findings.counts.most_common(5))
            lines.append(f"Files that match: {len(findings.counts)}. Most in: {', '.join(most)}")
        if total:
            lines.append("path | line | text")
        elif not wanted.regex and re.search(r"[*|\\^$\[]", wanted.query):
            lines.append("The query was taken as plain text; regex=true makes it a regular expression.")
        return "\n".join(lines)

"""A file in memory, in the best form that the model can take."""

import asyncio
from typing import NamedTuple

from driver.config.load import Config
from driver.site.files.names import mime_of
from driver.site.privacy import masked_for
from driver.site.visitors import Person
from driver.tools.presenter import Presenter
from driver.tools.session.texts import Part, blocks, page
from driver.tools.tool import Result, ToolError
from driver.tools.workspace import Workspace
from resolvers.errors import Unavailable
from resolvers.files import DOCUMENTS, IMAGES, Files, Unsuitable, format_of
from resolvers.limits import MB
from resolvers.text import plain_text

# A secret across the end of an extract would not be recognised, so its last characters are given up.
_MARGIN = 4_000


class Extract(NamedTuple):
    text: str  # masked
    is_whole: bool


class Reader:
    def __init__(self, config: Config, show: Presenter, files: Files) -> None:
        self._config, self._show, self._files = config, show, files
        # A workbook is compressed, so its text can be far longer than any upload.
        self.most_characters = int(2 * config.limits.file_mb * MB)

    async def read(self, name: str, data: bytes, workspace: Workspace, part: Part) -> Result:
        capabilities, owner = workspace.capabilities, workspace.owner
        name, suffix = self._masked(name, owner), format_of(name, data)
        subject = f"{name} ({mime_of(name)}, {len(data)} bytes)"
        try:
            if suffix in IMAGES and "image" not in capabilities:
                raise Unsuitable("you cannot be shown images")
            if suffix in IMAGES:
                return Result(subject, [await self._files.image(name, data)])
            may_be_native = suffix in DOCUMENTS and not (part.as_text or part.offset)
            if may_be_native and (document := await self._files.native(name, suffix, data, capabilities)):
                return Result(f"{subject}. If you cannot see all of it, call again with as_text=true.", [document])
            return Result(await self._page(subject, name, data, part, owner))
        except Unsuitable as reason:
            return Result(f"{subject}. Its content cannot be read: {reason}.")
        except Unavailable as reason:
            raise ToolError(f"{subject} cannot be read: {reason}") from None

    async def text(self, name: str, data: bytes, characters: int, owner: Person) -> Extract:
        """All of a text file, and about so many characters of a document. Raises Unavailable."""
        if not (suffix := format_of(name, data)):
            try:
                return Extract(await asyncio.to_thread(lambda: self._masked(plain_text(data), owner)), True)
            except Unavailable as reason:
                raise Unsuitable(f"it is no known image or document type, and {reason}") from None
        if suffix not in DOCUMENTS:
            raise Unsuitable("it is a picture" if suffix in IMAGES else "it is audio")
        raw = await self._files.extracted(suffix, data, characters + _MARGIN)
        if not raw or raw.isspace():
            raise Unsuitable("no text could be extracted, as from a scan or an old Word or PowerPoint file")
        text, is_whole = await asyncio.to_thread(self._masked, raw, owner), len(raw) < characters + _MARGIN
        return Extract(text if is_whole else text[:-_MARGIN], is_whole)

    async def _page(self, subject: str, name: str, data: bytes, part: Part, owner: Person) -> str:
        # A manual of many pages takes long to extract whole. Twice the need, as masking shortens it.
        needed = 2 * (part.offset + min(part.limit, self._show.max_bytes)) if part.offset >= 0 else self.most_characters
        text, is_whole = await self.text(name, data, min(needed, self.most_characters), owner)
        if not is_whole and not 0 <= part.offset < len(text):
            raise Unavailable(f"its text goes on past the {len(text)} characters that are extracted (limits.file_mb)")
        return await asyncio.to_thread(page, subject, text, part, self._show.max_bytes, is_whole=is_whole)

    def _masked(self, text: str, owner: Person) -> str:
        return "".join(map(masked_for(owner, self._config).mask_content, blocks(text)))

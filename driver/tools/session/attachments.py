"""The files that the user has sent with a message."""

from pydantic import Field

from driver.site.cache import CachedFile, FileCache
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.session.holdings import attachment, attachments, why_none, workspace_of
from driver.tools.session.reader import Reader
from driver.tools.session.texts import Part
from driver.tools.tool import Arguments, Paged, Result, tool


class Named(Arguments):
    name: str = Field("", max_length=1_000, description="The file's name or ID")


# In this order, the name comes first in the schema.
class AttachmentPart(Part, Named):
    pass


class AttachmentTools:
    def __init__(self, show: Presenter, cache: FileCache, reader: Reader) -> None:
        self._show, self._cache, self._reader = show, cache, reader

    @tool
    async def attachment_list(self, paging: Paged, caller: Caller) -> str:
        """List the files that the user has attached."""
        if not (files := attachments(self._cache, caller)[::-1]):
            return f"None: {why_none(caller)}."
        heading = f"Attachments, newest first: {len(files)}\nID | name | type | bytes | expires"
        return self._show.page(heading, map(self._row, files[paging.offset :]), len(files), paging)

    @tool
    async def attachment_read(self, part: AttachmentPart, caller: Caller) -> Result:
        """Read a file that the user has attached: text, a picture, PDF or Office."""
        file = attachment(self._cache, caller, part.name)
        return await self._reader.read(file.name, file.data, workspace_of(caller), part)

    def _row(self, file: CachedFile) -> str:
        cells = file.id, self._show.echo(file.name), file.mime, str(len(file.data)), self._show.time(file.expires)
        return " | ".join(cells)

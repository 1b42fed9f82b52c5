"""Downloads from the file cache."""

import re
import unicodedata
from collections.abc import AsyncIterator
from urllib.parse import quote

from starlette.responses import PlainTextResponse, Response, StreamingResponse

from driver.site.cache import FileCache
from driver.web.api import Call, route

_PIECE = 2**16
# The same for another person's file, so that it does not tell which exist.
_GONE = (
    "This file is no longer available, or was made for someone else.\n\n"
    "Files that the Assistant makes are kept for at most 1 hour, and uploads for at most 4 hours. "
    "A restart removes them all.\n\n"
    "Go back to the conversation, and ask for the file again.\n"
)


class Downloads:
    def __init__(self, cache: FileCache) -> None:
        self._cache = cache

    @route("GET", "/files/{id}")
    async def download(self, call: Call) -> Response:
        file = self._cache.get(call["id"])
        if file is None or file.owner != call.who:
            return PlainTextResponse(_GONE, 404)
        # A model or an occupant wrote it, so no browser may take it for a page or a script of ours.
        headers = {
            "content-length": str(len(file.data)),
            "content-disposition": _attachment(file.name),
            "content-security-policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
        }
        return StreamingResponse(_pieces(file.data), headers=headers, media_type="application/octet-stream")

    @route("GET", "/files/{id}/{name}")
    async def download_named(self, call: Call) -> Response:
        """For programs that name a download after its address."""
        return await self.download(call)


async def _pieces(data: bytes) -> AsyncIterator[bytes]:
    """Sent whole, it would be copied for each download, and TLS would drop what is unsent 30 s after closing."""
    for start in range(0, len(data), _PIECE):
        yield data[start : start + _PIECE]


def _attachment(name: str) -> str:
    """The plain form is for programs such as curl, which read no other."""
    unaccented = "".join(letter for letter in unicodedata.normalize("NFD", name) if not unicodedata.combining(letter))
    plain = re.sub(r"[^\w .()-]", "_", unaccented, flags=re.ASCII)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"

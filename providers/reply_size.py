"""Stops reading a reply that goes on and on. The SDKs would hold any length of it."""

import weakref
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING, Any

from providers.errors import Failure, ProviderError

if TYPE_CHECKING:
    import aiohttp

MAX_WHOLE_MB = 8
# A stream wraps each token in some hundred bytes.
MAX_STREAM_MB = 64
# Of its visible text, which is copied many times on its way to a page. No model writes a quarter of this.
MAX_STREAMED_TEXT_MB = 2
_STREAMS = ("text/event-stream", "application/x-ndjson")


async def limit_httpx(response: Any) -> None:
    """A response hook. Every way of reading goes through `aiter_bytes`, which comes after decompression."""
    # Weakly, or the request and its attachments would stay in memory until the next collection.
    chunks: Any = weakref.WeakMethod(response.aiter_bytes)
    headers = response.headers
    response.aiter_bytes = lambda *size: _limited(chunks()(*size), headers)


async def limit_aiohttp(
    request: "aiohttp.ClientRequest", send: "aiohttp.ClientHandlerType"
) -> "aiohttp.ClientResponse":
    """A middleware."""
    response = await send(request)
    response.content = _Content(response.content, response.headers)  # type: ignore[assignment]
    return response


class _Content:
    def __init__(self, content: "aiohttp.StreamReader", headers: Mapping[str, str]) -> None:
        self._content, self._headers = content, headers

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    def iter_any(self) -> AsyncIterator[bytes]:
        return _limited(self._content.iter_any(), self._headers)

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self.iter_any()])


async def _limited(chunks: AsyncIterator[bytes], headers: Mapping[str, str]) -> AsyncIterator[bytes]:
    is_stream = headers.get("content-type", "").startswith(_STREAMS)
    size = line = 0
    async for chunk in chunks:
        size += len(chunk)
        line = len(chunk) - end if is_stream and (end := chunk.rfind(b"\n") + 1) else line + len(chunk)
        require_within(line, MAX_WHOLE_MB)
        require_within(size, MAX_STREAM_MB)
        yield chunk


def require_within(size: int, most_mb: int) -> None:
    if size > most_mb * 2**20:
        raise ProviderError(Failure.GARBLED, f"its reply is larger than {most_mb} MB", fate="unknown")

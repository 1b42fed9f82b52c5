"""JPEG over HTTP: a snapshot address that is polled, or an MJPEG stream. The reply's type tells which."""

import asyncio
import os
import re
import time
from urllib.parse import unquote, urlsplit

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError
from yarl import URL

from resolvers.cameras.capture_clock import CaptureClock, Timestamps
from resolvers.cameras.gop import JPEG, Gop, Packet
from resolvers.cameras.source import UNTRUSTED, Address, Feed, LoginRefused
from resolvers.errors import Unavailable
from resolvers.limits import MB

MAX_PICTURE = 32 * MB
_MAX_BAD_PARTS = 100
_LEAST_INTERVAL = 0.1
_CAPTURE_TIME = re.compile(rb"(?i)x-timestamp: *(\d+\.\d+)")


class HttpSource:
    def __init__(self, address: Address, interval: float | None, *, trust_timestamps: bool) -> None:
        """With no interval, a snapshot is fetched only when it is wanted."""
        self._address, self._interval, self._trust_timestamps = address, interval, trust_timestamps
        url = urlsplit(address.url)
        self._url = URL(address.url_without_login, encoded=address.url.isascii())
        self._login = (unquote(url.username), unquote(url.password or "")) if url.username else None
        self._tls = address.tls_context() if url.scheme == "https" else True

    async def receive(self, feed: Feed) -> None:
        timeout = aiohttp.ClientTimeout(connect=self._address.timeout, sock_read=self._address.timeout)
        try:
            async with aiohttp.ClientSession(
                timeout=timeout,
                headers={"Cache-Control": "no-cache"},
                middlewares=[aiohttp.DigestAuthMiddleware(*self._login)] if self._login else [],
            ) as session:
                while True:
                    async with await self._get(session) as response:
                        if response.content_type.startswith("multipart/"):
                            return await _stream(response, feed, self._trust_timestamps)
                        await _snapshot(response, feed)
                    await asyncio.sleep(_LEAST_INTERVAL)
                    await feed.wanted(self._interval and self._interval - _LEAST_INTERVAL)
        except aiohttp.ClientConnectorCertificateError:
            raise Unavailable(UNTRUSTED) from None
        except TimeoutError:
            raise Unavailable("the camera does not answer") from None
        except OSError as error:
            raise Unavailable(
                os.strerror(error.errno) if error.errno and error.errno > 1 else str(error.strerror or error)
            ) from None
        except (aiohttp.ClientError, HttpProcessingError, asyncio.IncompleteReadError) as error:
            raise Unavailable(f"the camera's reply broke off or was malformed ({type(error).__name__})") from None

    async def _get(self, session: aiohttp.ClientSession) -> aiohttp.ClientResponse:
        response = await session.get(
            self._url, ssl=self._tls, server_hostname=self._address.certificate_name, allow_redirects=False
        )
        # Basic login shows the password, so it is given only to a camera that asks for it.
        challenge = response.headers.get("WWW-Authenticate", "").lower()
        wants_basic = response.status == 401 and challenge.startswith("basic")
        if wants_basic and self._login and "Authorization" not in session.headers:
            response.close()
            session.headers["Authorization"] = aiohttp.encode_basic_auth(*self._login)
            return await self._get(session)
        if response.status != 200:
            response.close()
            if response.status in (401, 403):
                raise LoginRefused()
            raise Unavailable(f"the camera answered HTTP {response.status}")
        return response


async def _snapshot(response: aiohttp.ClientResponse, feed: Feed) -> None:
    taken = time.monotonic()
    if response.headers.get("X-Frigate-Offline", "").lower() == "true":
        raise Unavailable("Frigate says that the camera is offline")
    data = bytearray()
    async for chunk in response.content.iter_any():
        data += chunk
        if len(data) > MAX_PICTURE:
            raise Unavailable(f"the camera's picture is larger than {MAX_PICTURE // MB} MB")
    if not _pass_on(bytes(data), taken, feed):
        raise Unavailable(f"the camera sent {len(data)} bytes that are not a whole JPEG")


async def _stream(response: aiohttp.ClientResponse, feed: Feed, trust_timestamps: bool) -> None:
    buffer, scanned, skipped = bytearray(), 0, 0
    boundary = _boundary(response.headers["Content-Type"])
    timestamps, clock = Timestamps(), CaptureClock()
    async for chunk in response.content.iter_any():
        buffer += chunk
        while (found := boundary.search(buffer, scanned)) or _ends_picture(buffer):
            end, following = found.span() if found else (len(buffer), len(buffer))
            headers, start, rest = bytes(buffer[:end]).partition(b"\xff\xd8")
            del buffer[:following]
            taken, scanned = time.monotonic(), 0
            if trust_timestamps and start and (stamp := _CAPTURE_TIME.search(headers)):
                pts = timestamps.next(float(stamp[1]), 0, taken)
                taken = clock.origin(pts, taken) + pts
            skipped = 0 if _pass_on(start + rest, taken, feed) else skipped + 1
        scanned = max(0, len(buffer) - len(boundary.pattern))  # no match is longer than that
        if len(buffer) > MAX_PICTURE or skipped > _MAX_BAD_PARTS:
            raise Unavailable("the camera's stream holds no whole JPEG")


def _boundary(content_type: str) -> re.Pattern[bytes]:
    """Cameras disagree on dashes and line ends too much for a strict multipart reader.

    A word such as "frame" also occurs in pictures, so it must end a line, and follow a dash, a line or a picture.
    """
    if not (declared := re.search(r'(?i)boundary="?-*([^";]*[^"; ])', content_type)):
        return re.compile(rb"\r\n--")
    word = re.escape(declared[1].encode(errors="replace"))
    return re.compile(rb"%b(?<![^-\n\xd9]%b)[- ]{0,8}\r?\n" % (word, word))


def _ends_picture(buffer: bytearray) -> bool:
    """So that a picture need not wait for the next one's boundary. An embedded thumbnail has both markers too."""
    has_end = buffer[-8:].rstrip(b"\r\n").endswith(b"\xff\xd9")
    return has_end and buffer.count(b"\xff\xd8\xff") <= buffer.count(b"\xff\xd9")


def _pass_on(data: bytes, taken: float, feed: Feed) -> bool:
    # The last scan must have its end marker; some cameras add bytes after that.
    is_whole = data.startswith(b"\xff\xd8") and data.rfind(b"\xff\xd9") > data.rfind(b"\xff\xda") > 0
    if is_whole:
        feed.begin(Gop(JPEG, None, taken, [Packet(data, 0)]))
    elif len(data) > 256:
        feed.stalled("the camera's pictures are damaged")
    return is_whole

"""What a kind of live source, such as RTSP, is given and has to do."""

import asyncio
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol
from urllib.parse import urlsplit

from resolvers.cameras.gop import Gop, Packet
from resolvers.cameras.memory import Memory
from resolvers.errors import Unavailable


class LoginRefused(Unavailable):
    """Cameras lock out a client that keeps trying."""

    def __init__(self, reason: str = "the camera refused the login; check its user and password") -> None:
        super().__init__(reason)


UNTRUSTED = "the camera's certificate is not trusted; see its certificate and certificate.name options"


@dataclass(frozen=True, slots=True)
class Address:
    url: str = field(repr=False)  # with the login
    timeout: float = 5
    certificate: Path | Literal["any"] | None = None
    certificate_name: str | None = None

    @property
    def url_without_login(self) -> str:
        url = urlsplit(self.url)
        return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()

    def tls_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.certificate if isinstance(self.certificate, Path) else None)
        context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN  # a camera's own certificate will do, without its issuer
        if self.certificate == "any":
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context


class Feed:
    """One connection's way into the memory. The source calls it from one thread at a time."""

    def __init__(
        self, memory: Memory, demand: asyncio.Event, on_frame: Callable[[], None], on_gop: Callable[[Gop], None]
    ) -> None:
        """`on_frame` is called on the event loop, on becoming ready and then only while `is_watched`."""
        self.is_watched = False
        self.knows_the_time = True
        self.is_ready = False  # it has a frame, and knows its age
        self.stall = "the camera does not answer"
        # A source that holds packets back sets this to what hands them over.
        self.catch_up: Callable[[], None] = lambda: None
        self._memory, self._demand, self._on_frame, self._on_gop = memory, demand, on_frame, on_gop
        self._loop = asyncio.get_running_loop()
        self._gop: Gop | None = None
        self._ended = False

    def begin(self, gop: Gop) -> None:
        if self._ended:
            return
        finished, self._gop = self._gop, gop
        self._memory.begin(gop)
        if finished:
            self._on_gop(finished)
        self._added()

    def extend(self, packet: Packet, origin: float) -> bool:
        """False if the group can take no more."""
        if self._ended or not self._gop or not self._memory.extend(packet):
            return False
        self._gop.origin = origin
        self._added()
        return True

    def stalled(self, reason: str) -> None:
        """Why no frames are being added, for whoever gives up waiting."""
        self.stall = reason

    async def wanted(self, within: float | None) -> None:
        """Returns when somebody wants a new frame, or after that many seconds."""
        await wait_at_most(self._demand, within)

    def end(self) -> None:
        self.catch_up()
        # Also undoes a cycle that would keep the source's buffers until the next garbage collection.
        self._ended, self.catch_up = True, lambda: None
        if self._gop:
            self._on_gop(self._gop)

    def _added(self) -> None:
        self.stall = "the camera has sent no new picture"
        if self.knows_the_time and (self.is_watched or not self.is_ready):
            self.is_ready = True
            self._loop.call_soon_threadsafe(self._on_frame)


async def wait_at_most(event: asyncio.Event, seconds: float | None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class Source(Protocol):
    async def receive(self, feed: Feed) -> None:
        """Connect, and feed until cancelled. Raises Unavailable when the connection fails or ends."""

"""A file as a model can take it: image, audio, document or text."""

import asyncio
import base64
import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import TypeVar

from providers.messages import Media, MediaKind, Text
from providers.models import Capability
from resolvers.accents import as_saved
from resolvers.converter import Converter
from resolvers.errors import Unavailable
from resolvers.guard import FileGuard
from resolvers.limits import KB, Limits

MAX_TEXT_BYTES = 256 * KB
MAX_TEXT_CHARACTERS = 12_000
# A dead network share answers nothing at all.
READ_DEADLINE = 30

IMAGES = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic")
AUDIO = (".wav", ".mp3", ".ogg", ".oga", ".opus", ".flac", ".aac", ".m4a", ".weba", ".aif", ".aiff", ".amr")
# For files whose names say nothing, such as snapshot.cgi.
_SIGNATURES = {b"\xff\xd8\xff": ".jpg", b"\x89PNG\r\n": ".png", b"%PDF-": ".pdf"}
_OFFICE_XML = "application/vnd.openxmlformats-officedocument."
# With None, no provider is known to take the format, and its text is sent.
DOCUMENTS = {
    ".pdf": "application/pdf",
    ".docx": _OFFICE_XML + "wordprocessingml.document",
    ".xlsx": _OFFICE_XML + "spreadsheetml.sheet",
    ".pptx": _OFFICE_XML + "presentationml.presentation",
    ".doc": "application/msword",
    ".xls": "application/vnd.ms-excel",
    ".ppt": "application/vnd.ms-powerpoint",
    **dict.fromkeys((".xlsm", ".xlsb", ".odt", ".ods", ".odp")),
}

T = TypeVar("T")


class Unsuitable(Unavailable):
    """A sound file that this model cannot take in any form."""


@dataclass(frozen=True, slots=True)
class Attachment:
    part: Text | Media
    warning: str = ""


def media(kind: MediaKind, name: str, mime: str, data: bytes) -> Media:
    return Media(kind, name, mime, base64.b64encode(data).decode())


def format_of(name: str, head: bytes = b"") -> str:
    """The usual suffix of an image, audio or a document. Anything else has none."""
    if (suffix := PurePath(name).suffix.lower()) in (*IMAGES, *AUDIO, *DOCUMENTS):
        return suffix
    return next((suffix for start, suffix in _SIGNATURES.items() if head.startswith(start)), "")


def _prepared_if_light(data: bytes, max_megapixels: float) -> tuple[str, bytes] | None:
    from resolvers import images  # on a worker, and only on a site that has pictures

    return None if images.is_heavy(data, max_megapixels) else images.prepare(data, max_megapixels)


class Files:
    def __init__(self, guard: FileGuard, limits: Limits, mask: Callable[[str], str]) -> None:
        self._guard = guard
        self.limits = limits
        self._mask = mask
        self._converter = Converter(limits)
        # Few, since each may hold a whole decoded picture.
        self._workers = ThreadPoolExecutor(4, "files")
        # Large files wait unread. Pictures have places of their own, since they are not slow as documents can be.
        self._large_pictures, self._large_others = asyncio.Semaphore(4), asyncio.Semaphore(4)

    async def attach(self, path: str, capabilities: frozenset[Capability], *, anonymous: bool = False) -> Attachment:
        path = path if path.isascii() else await self._off_loop(as_saved, self._guard.root, path)
        attachment = await self._attach(path, capabilities, anonymous)
        if isinstance(attachment.part, Media) and (camera := await self._off_loop(self._guard.camera_of, path)):
            return replace(attachment, part=replace(attachment.part, recorded_by=camera))
        return attachment

    async def _attach(self, path: str, capabilities: frozenset[Capability], anonymous: bool) -> Attachment:
        read = partial(self._guard.read, path, self.limits.file_mb, anonymous=anonymous)
        name = self._mask(PurePath(path).name)
        head = await self._off_loop(read, MAX_TEXT_BYTES)
        if not (suffix := format_of(path, head)):
            return self._plain_text(name, head)
        if len(head) < MAX_TEXT_BYTES:
            return await self._converted(name, suffix, head, capabilities)
        async with self._large_pictures if suffix in IMAGES else self._large_others:
            return await self._converted(name, suffix, await self._off_loop(read), capabilities)

    async def _converted(self, name: str, suffix: str, data: bytes, capabilities: frozenset[Capability]) -> Attachment:
        if suffix in IMAGES:
            return Attachment(await self.image(name, data))
        if suffix in DOCUMENTS:
            return await self._document(name, suffix, data, capabilities)
        if "audio" not in capabilities:
            raise Unsuitable("this model takes no audio")
        return Attachment(media("audio", name, *await self._converter.media(data, "audio")))

    async def image(self, name: str, data: bytes) -> Media:
        light = await self._off_loop(_prepared_if_light, data, self.limits.megapixels)
        return media("image", name, *(light or await self._converter.media(data, "image")))

    async def native(self, name: str, suffix: str, data: bytes, capabilities: frozenset[Capability]) -> Media | None:
        """The document as it is, if the model takes it so."""
        kind: MediaKind = "pdf" if suffix == ".pdf" else "office"
        if kind not in capabilities or not (mime := DOCUMENTS[suffix]):
            return None
        # A provider would fail the whole turn over a damaged file.
        await self._converter.document_text(data, suffix, 0)
        return media(kind, name, mime, data)

    async def extracted(self, suffix: str, data: bytes, characters: int) -> str:
        """The start of a document's text, not yet masked."""
        return await self._converter.document_text(data, suffix, characters)

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)

    async def _document(self, name: str, suffix: str, data: bytes, capabilities: frozenset[Capability]) -> Attachment:
        if document := await self.native(name, suffix, data, capabilities):
            return Attachment(document)
        # More than is kept, so that a secret across the cut is still recognised.
        text = await self.extracted(suffix, data, 2 * MAX_TEXT_CHARACTERS)
        if not text.strip():
            raise Unsuitable(f"this model takes no {suffix} files, and no text could be extracted")
        return self._text(name, text.strip())

    def _plain_text(self, name: str, data: bytes) -> Attachment:
        if b"\0" in data:
            raise Unsuitable("it is neither UTF-8 text nor a known image, audio or document type")
        return self._text(name, io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read())

    def _text(self, name: str, original: str) -> Attachment:
        text = self._mask(original)
        cut = f", cut after {MAX_TEXT_CHARACTERS} characters" if len(text) > MAX_TEXT_CHARACTERS else ""
        body = text[:MAX_TEXT_CHARACTERS].removesuffix("\n")
        warnings = []
        if not original.startswith(body):
            warnings.append("it holds a configured password or key, which was replaced by ***")
        if "\ufffd" in body:
            warnings.append("it is not UTF-8, so some characters were replaced")
        return Attachment(Text(f"[file {name}]\n{body}\n[end of file {name}{cut}]"), "; ".join(warnings))

    async def _off_loop(self, function: Callable[..., T], *arguments: object) -> T:
        try:
            async with asyncio.timeout(READ_DEADLINE):
                return await asyncio.wrap_future(self._workers.submit(function, *arguments))
        except TimeoutError:
            raise Unavailable(f"reading it took more than {READ_DEADLINE} s") from None

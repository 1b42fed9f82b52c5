"""The pictures of a page's image and camera objects."""

import asyncio
import hashlib
import os
from base64 import b64encode
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from starlette.responses import Response

from datapoints.refusal import Refused
from driver.clock import Clock
from driver.config.load import Config
from driver.site.projects.access import Access
from driver.site.projects.store import Projects
from driver.web.api import Call, route
from driver.web.project.address import Address
from resolvers.captions import CameraResolver, Captioned
from resolvers.errors import Unavailable
from resolvers.guard import FileGuard
from resolvers.tokens import CameraToken

MAX_IMAGE_MB = 10
# However many pages ask, and however often, they cannot take the decoders from the prompts.
SHARED_SECONDS = 0.5
_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
# An SVG file that is opened by itself is a page, and could have script.
_HEADERS = {
    "content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "cache-control": "private, no-cache",
}


class Image(Address):
    v: str = ""  # only for the browser's cache


@dataclass(slots=True)
class _Latest:
    """What a camera last gave to a page: a picture, or the reason for none."""

    shot: Captioned | str = ""
    until: float = 0
    taking: asyncio.Lock = field(default_factory=asyncio.Lock)


class PicturesApi:
    def __init__(
        self,
        config: Config,
        projects: Projects,
        access: Access,
        cameras: CameraResolver,
        guard: FileGuard,
        clock: Clock,
    ) -> None:
        self._projects, self._access, self._cameras, self._guard, self._clock = projects, access, cameras, guard, clock
        self._www, self._mask = config.root / "www", config.secrets.mask
        self._latest: defaultdict[str, _Latest] = defaultdict(_Latest)

    @route("GET", "/project/image")
    async def image(self, call: Call, given: Image) -> Response:
        source = (await given.element(self._access, call.who, "image")).get("src", "")
        if not (media_type := _TYPES.get(Path(source).suffix.lower())):
            raise Refused("invalid", "an image's src names a PNG, JPEG, GIF, WebP or SVG file")
        data, tag = await asyncio.to_thread(self._read, await self._projects.folder(given.project), source)
        if call.request.headers.get("if-none-match") == tag:
            return Response(None, 304, _HEADERS | {"etag": tag})
        return Response(data, 200, _HEADERS | {"etag": tag}, media_type)

    @route("GET", "/project/camera")
    async def camera(self, call: Call, given: Address) -> object:
        name = (await given.element(self._access, call.who, "camera")).get("camera", "")
        if isinstance(picture := await self._shot(name), str):
            # The cause may name the camera's address.
            cause = f": {self._mask(picture)}" if call.who.role == "manager" else ""
            raise Refused("offline", f"the camera gives no picture{cause}")
        return {
            "url": f"data:image/jpeg;base64,{b64encode(picture.jpeg).decode()}",
            "is_live": picture.live and not picture.remark,
            "taken": picture.time,
        }

    async def _shot(self, name: str) -> Captioned | str:
        latest, now = self._latest[name.lower()], asyncio.get_running_loop().time
        async with latest.taking:
            if now() >= latest.until:
                try:
                    [latest.shot] = await self._cameras.pictures(CameraToken(name, None), self._clock())
                except Unavailable as error:
                    latest.shot = str(error)
                latest.until = now() + SHARED_SECONDS
            return latest.shot

    def _read(self, folder: Path, source: str) -> tuple[bytes, str]:
        """From the project's folder, the www that it is in, or the installation's. No link leads out of them."""
        folders = [folder, folder.parent.parent, self._www]
        allowed = list(map(os.path.realpath, folders))
        for written in (each / source.lstrip("/") for each in folders):
            path = Path(os.path.realpath(written))
            if not any(map(path.is_relative_to, allowed)) or path.suffix.lower() not in _TYPES:
                continue
            with suppress(Unavailable):
                data = self._guard.read(str(written), MAX_IMAGE_MB)
                return data, f'"{hashlib.sha256(data).hexdigest()[:16]}"'
        raise Refused("unknown", f"the project's folder and www have no such picture of up to {MAX_IMAGE_MB} MB")

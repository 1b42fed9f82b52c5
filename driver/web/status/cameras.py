"""The cameras and their pictures, which come masked as for any prompt."""

from base64 import b64encode
from collections.abc import AsyncIterator

from pydantic import Field

from datapoints.refusal import Refused, excerpt
from datapoints.table import Table
from driver.clock import Clock
from driver.config.cameras import CameraSettings
from driver.config.load import Config
from driver.site.visitors import Person
from driver.web.api import Call, Given, feed, route
from driver.web.status.following import following
from resolvers.captions import CameraResolver
from resolvers.errors import Unavailable
from resolvers.tokens import CameraToken, parse_time


class Wanted(Given):
    camera: str = Field(max_length=256)  # or camera.region
    time: str | None = Field(None, max_length=64)  # as in a cam: token


class CamerasApi:
    def __init__(self, config: Config, table: Table, resolver: CameraResolver, clock: Clock) -> None:
        self._config, self._table, self._resolver, self._clock = config, table, resolver, clock
        self._names = {camera.name.lower() for camera in config.cameras}
        self._names |= {f"{camera.name}.{region}".lower() for camera in config.cameras for region in camera.regions}

    @feed
    def cameras(self, who: Person) -> AsyncIterator[object]:
        async def read() -> object:
            return list(map(self._described, self._config.cameras))

        return following(self._table, ["camera.*"], read)

    @route("GET", "/status/picture")
    async def picture(self, call: Call, given: Wanted) -> object:
        now, mask = self._clock(), self._config.secrets.mask
        if given.camera.lower() not in self._names:
            raise Refused("unknown", f"there is no camera {excerpt(given.camera)}")
        try:
            if given.time is not None and parse_time(given.time, now, self._config.zone) > now:
                raise Refused("invalid", "that time is still to come")
        except Unavailable as error:
            raise Refused("invalid", str(error)) from None
        try:
            [picture] = await self._resolver.pictures(CameraToken(given.camera, given.time), now)
        except Unavailable as error:
            raise Refused("offline", mask(str(error))) from None
        return {
            "url": f"data:image/jpeg;base64,{b64encode(picture.jpeg).decode()}",
            "is_live": picture.live,
            "taken": f"{picture.time:%Y-%m-%dT%H:%M:%S}",  # on the site's clock
            "warning": mask(picture.warning if given.time else picture.remark),
        }

    def _described(self, camera: CameraSettings) -> object:
        prefix, get = f"camera.{camera.name.lower()}.", self._table.get
        return {
            "name": camera.name,
            "description": camera.description,
            "regions": list(camera.regions),
            "has_stream": camera.url is not None,
            "has_recordings": camera.record or camera.recordings is not None,
            "connection": get(prefix + "connection"),
            "error": get(prefix + "error"),
            "motion": get(prefix + "motion") == "1",
        }

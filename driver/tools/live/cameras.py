"""Cameras: how they are, what they see, and when something moved."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from datapoints.refusal import excerpt
from datapoints.table import Table
from driver.config.secrets import Secrets
from driver.site.devices import words
from driver.tools.periods import Period, instant
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import Arguments, Paged, Result, ToolError, tool
from driver.tools.trail import current_trail
from resolvers.captions import CameraResolver, shortfall
from resolvers.errors import Unavailable
from resolvers.tokens import CameraToken

if TYPE_CHECKING:
    from driver.site.cameras.opening import SiteCamera


class CameraQuery(Paged):
    name: str | None = None


class FrameQuery(Arguments):
    name: str
    time: str | None = Field(None, description="For a recording: 10m, 07:30 or 2027-01-31 07:30")


class MotionQuery(Period):
    name: str


class CameraTools:
    def __init__(
        self, cameras: "Sequence[SiteCamera]", resolver: CameraResolver, table: Table, show: Presenter, secrets: Secrets
    ) -> None:
        self._cameras, self._resolver, self._table, self._show = cameras, resolver, table, show
        self._by_view = {view.name.lower(): camera for camera in cameras for view in camera.views()}
        self._started, self._secrets = show.now(), secrets

    @tool
    async def camera_get(self, query: CameraQuery, caller: Caller) -> str:
        """List the cameras, and whether they are online."""
        self._require_cameras()
        cameras = [self._by_view[self._view(query.name)]] if query.name else self._cameras
        offline = sum(self._value(camera, "connection") == "offline" for camera in cameras)
        rows = (self._row(camera, caller) for camera in cameras[query.offset :])
        return self._show.page(f"{len(cameras)} cameras, {offline} offline.", rows, len(cameras), query)

    @tool
    async def camera_get_frame(self, query: FrameQuery, caller: Caller) -> Result:
        """Look through a camera, now or at an earlier time."""
        now, when = self._show.now(), None
        if (asked := (query.time or "now").strip().lower()) not in ("now", "live", "latest", "current"):
            if (moment := instant(asked, now, self._show.zone)) > now:
                raise ToolError(f"that time is still to come; it is now {self._show.time(now)}")
            when = moment.isoformat(timespec="milliseconds")
        token = CameraToken(view := self._view(query.name), when)
        try:
            [picture] = await self._resolver.pictures(token, now)
        except Unavailable as reason:
            self._note_missing(shortfall(token, str(reason)))
            raise ToolError(str(reason), f"{view} has no picture {'of that time' if when else 'now'}") from None
        self._note_missing(shortfall(token, [picture]))
        remark = "" if caller.is_occupant else picture.remark
        return Result(f"{picture.caption} {remark}".strip(), [picture.media])

    @tool
    async def camera_get_motions(self, query: MotionQuery, caller: Caller) -> str:
        """List the times at which a camera saw motion."""
        camera = self._by_view[self._view(query.name)].whole
        if not camera.detector and not camera.archive_holds_events:
            raise ToolError(f"motion is not recorded for {camera.name}, so nothing can be said about it")
        start, end = query.bounds(self._show.now(), self._show.zone)
        events = (await camera.motions(start.timestamp(), end.timestamp()))[::-1]
        time = self._show.time
        heading = f"{len(events)} motion events at {camera.name} from {time(start)} to {time(end)}, newest first."
        if start < self._started and not camera.archive_holds_events:
            heading += f" Those before {time(self._started)}, when the driver started, are not known here."
        rows = (time(e.start) + (f" | {e.end - e.start:.0f} s" if e.end else "") for e in events[query.offset :])
        return self._show.page(heading, rows, len(events), query)

    def _note_missing(self, reason: str) -> None:
        if reason:
            current_trail().missing.append(self._secrets.mask(reason))

    def _require_cameras(self) -> None:
        if not self._cameras:
            raise ToolError("the driver has no cameras, and HSYCO does not expose its own")

    def _view(self, text: str) -> str:
        self._require_cameras()
        if (name := text.strip().lower().removeprefix("cam:")) in self._by_view:
            return name
        wanted = set(words(name)) - {"camera", "cam", "the"}
        alike = [c for c in self._cameras if wanted <= set(words(f"{c.whole.name} {c.settings.description}"))]
        if len(alike) != 1:
            raise ToolError(f"no camera {excerpt(text)}; there are: {', '.join(self._by_view)}")
        return alike[0].whole.name.lower()

    def _value(self, camera: "SiteCamera", key: str) -> str:
        return self._table.get(f"camera.{camera.whole.name.lower()}.{key}") or ""

    def _row(self, camera: "SiteCamera", caller: Caller) -> str:
        regions = ", ".join(view.name for view in camera.views()[1:])
        cells = (
            camera.whole.name,
            camera.settings.description,
            self._value(camera, "connection"),
            "has recordings" if camera.whole.archive else "no recordings",
            "motion now" if self._value(camera, "motion") == "1" else "",
            regions and f"regions: {regions}",
            "" if caller.is_occupant else self._value(camera, "error"),
        )
        return " | ".join(self._show.cell(cell) for cell in cells if cell)

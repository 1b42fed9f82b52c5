"""The camera.<name>.* datapoints."""

import asyncio
import logging
import math
from datetime import UTC, datetime

from datapoints.names import Pattern
from datapoints.table import Change, Table
from driver.config.secrets import Secrets
from driver.site.cameras.opening import SiteCamera
from resolvers.errors import Unavailable
from state.outage import OutageLog

log = logging.getLogger(__name__)

ROOT = "camera"
TICK = 15
_AT_REST = ("", "0", "off", "false", "no", "clear", "unknown", "unavailable")


class CameraStatus:
    def __init__(self, camera: SiteCamera, table: Table, secrets: Secrets) -> None:
        self._camera, self._recorder = camera.whole, camera.recorder
        self._table, self._secrets = table, secrets
        self._prefix = f"{ROOT}.{camera.whole.name.lower()}."
        self._archive_error: str | None = None  # until the first look
        self._last_motion = -math.inf
        self._outage, self._recording = OutageLog(log), OutageLog(log)
        self._was_down = False  # by its connection
        camera.whole.health.on_request = self._log
        if self._recorder:
            loop = asyncio.get_running_loop()
            self._recorder.on_state = lambda error: loop.call_soon_threadsafe(self._on_recorder, error)
            self._on_recorder(self._recorder.error)
        if camera.whole.live:
            camera.whole.live.on_state = self._publish
        if camera.settings.motion:
            table.subscribe(Pattern(camera.settings.motion), self._on_motion)
        self._publish()

    async def watch(self) -> None:
        while archive := self._camera.archive:
            try:
                async with asyncio.timeout(4 * TICK):
                    newest = await archive.newest_time()
                self._archive_error = ""
                if self._camera.archive_holds_events:
                    self._last_motion = max(self._last_motion, newest)
            except TimeoutError:
                self._archive_error = "the recordings' disk does not answer"
            except Unavailable as error:
                self._archive_error = "" if self._recorder else str(error)  # its own may not have begun
            self._publish()
            await asyncio.sleep(TICK)

    def _on_motion(self, change: Change) -> None:
        assert self._camera.detector
        was_active, time = self._camera.detector.active, change.time.timestamp()
        self._camera.detector.report(active=(change.new or "").strip().lower() not in _AT_REST, time=time)
        if self._camera.detector.active and not was_active:
            self._last_motion = time
        self._publish()

    def _publish(self) -> None:
        camera, live = self._camera, self._camera.live
        connection = live.state if live else "online" if self._archive_error == "" else "offline"
        problems = live.error if live else "", self._archive_error, self._recorder.error if self._recorder else ""
        error = self._secrets.mask("; ".join(filter(None, problems)))
        values = {"error": error, "error.last": self._table.get(self._prefix + "error.last") or ""}
        if error and error != self._table.get(self._prefix + "error"):
            values["error.last"] = f"{_in_utc(camera.now())} {error}"
        if camera.detector:
            values["motion"] = str(int(camera.detector.active))
        if camera.detector or camera.archive_holds_events:
            values["motion.last"] = _in_utc(self._last_motion) if self._last_motion > 0 else ""
        # While it first connects, a complaint about its recordings is no outage.
        is_down = connection == "offline" and bool(live.error if live else error)
        if is_down != self._was_down:
            self._was_down = is_down
            self._log(error if is_down else "")
        values["connection"] = connection
        self._table.commit({self._prefix + name: value for name, value in values.items()}, ROOT)

    def _log(self, error: str) -> None:
        if error:
            self._outage.failed(f"camera {self._camera.name} is offline: {self._secrets.mask(error)}")
        elif not self._was_down:
            self._outage.ended(f"camera {self._camera.name} is online again")
        self._camera.health.is_down = self._outage.is_down

    def _on_recorder(self, error: str) -> None:
        if error:
            self._recording.failed(f"camera {self._camera.name}: {error}")
        else:
            self._recording.ended(f"camera {self._camera.name} is being recorded again")
        self._publish()


def _in_utc(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"

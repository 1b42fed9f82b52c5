"""Builds the configured cameras. This is where the video libraries get imported."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from driver.clock import Clock
from driver.config.cameras import CameraSettings
from driver.config.load import Config
from driver.config.properties import ConfigError
from driver.tasks import Tasks
from resolvers.cameras.archive import Archive
from resolvers.cameras.camera import Camera
from resolvers.cameras.darkroom import Darkroom
from resolvers.cameras.http import HttpSource
from resolvers.cameras.live import Live
from resolvers.cameras.memory import Memory
from resolvers.cameras.motion import Detector
from resolvers.cameras.recorder import Recorder
from resolvers.cameras.rtsp import RtspSource
from resolvers.cameras.source import Address, Source
from resolvers.cameras.view import View
from resolvers.limits import MB


@dataclass(frozen=True, slots=True)
class SiteCamera:
    settings: CameraSettings
    whole: Camera
    recorder: Recorder | None

    def views(self) -> list[Camera]:
        """What a cam: token can name: the camera, and each of its regions."""
        whole, regions = self.whole, self.settings.regions.items()
        views = {f"{whole.name}.{name}": replace(whole.view, region=box) for name, box in regions}
        return [whole, *(replace(whole, name=name, view=view) for name, view in views.items())]


@asynccontextmanager
async def open_cameras(config: Config, clock: Clock, *, recording: bool) -> AsyncIterator[list[SiteCamera]]:
    """Only the driver itself records, never a command run beside it."""
    async with AsyncExitStack() as stack:
        darkroom = Darkroom(config.limits.megapixels)
        stack.push_async_callback(darkroom.close)
        cameras = [_build(settings, config, clock, darkroom, stack, recording) for settings in config.cameras]
        connections = await stack.enter_async_context(Tasks())
        for camera in cameras:
            if camera.whole.live:
                connections.start(camera.whole.live.run(), f"camera {camera.whole.name}")
        yield cameras


def _build(
    settings: CameraSettings, config: Config, clock: Clock, darkroom: Darkroom, stack: AsyncExitStack, recording: bool
) -> SiteCamera:
    def now() -> float:
        return clock().timestamp()

    live = recorder = archive = None
    if settings.url:
        memory = Memory(settings.memory_seconds, round(settings.memory_mb * MB))
        live = Live(_source(settings, config.home), memory, on_demand=settings.on_demand)
    if live and settings.record and recording:
        limits = settings.record_days * 86_400, settings.record_gb * 1024 * MB
        recorder = Recorder(settings.name, settings.own_recordings(config.home), *limits, now)
        stack.push_async_callback(asyncio.to_thread, recorder.close)
        live.on_gop = recorder.add
    if pattern := settings.archive(config.home, config.zone):
        archive = Archive(pattern)
        stack.callback(archive.close)
    camera = Camera(
        name=settings.name,
        view=View(masks=settings.masks, max_side=settings.size),
        live=live,
        archive=archive,
        darkroom=darkroom,
        now=now,
        timeout=settings.timeout,
        freshness=settings.freshness,
        detector=Detector() if settings.motion else None,
        archive_holds_events=settings.holds_events,
    )
    return SiteCamera(settings, camera, recorder)


def _source(settings: CameraSettings, home: Path) -> Source:
    address = Address(settings.url_with_login, settings.timeout, certificate_name=settings.certificate_name)
    if settings.certificate:
        is_any = settings.certificate.lower() == "any"
        address = replace(address, certificate="any" if is_any else home / settings.certificate)
        try:
            address.tls_context()
        except OSError as error:
            reason = "it is not a certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
            raise ConfigError(
                f"camera.{settings.name}.certificate: cannot use {address.certificate}: {reason}"
            ) from error
    trust_timestamps = settings.timestamps == "camera"
    if address.url.startswith("http"):
        return HttpSource(address, None if settings.on_demand else settings.interval, trust_timestamps=trust_timestamps)
    return RtspSource(address, settings.transport, trust_timestamps=trust_timestamps)

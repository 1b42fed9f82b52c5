"""The camera as tests and the demo see it."""

import asyncio
import ssl
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

from PIL import Image

from sim.background import in_background
from sim.camera.device import Device, Scene
from sim.camera.encoder import Codec, JpegEncoder, NalEncoder, ParameterSets
from sim.camera.faults import Fault, WatchedFaults
from sim.camera.http import MJPEG_PATH, SNAPSHOT_PATH
from sim.camera.login import Login, Scheme
from sim.camera.port import HOST
from sim.camera.rtsp import PATH
from sim.camera.server import CameraServer


class SimCamera:
    """Films `scene` from entry to exit on threads of its own, whether or not anyone watches.

    With `cached_gop`, a new RTSP client first gets the current GOP in one burst, as from some restreamers.
    An error of the scene ends the filming and is raised on entry or exit.
    """

    rtsp_url: str
    snapshot_url: str
    mjpeg_url: str

    def __init__(
        self,
        scene: Scene | None = None,
        *,
        codec: Codec = "h264",
        size: tuple[int, int] = (640, 360),
        fps: int = 10,
        gop: int = 10,
        b_frames: int = 0,
        login: tuple[str, str] | None = None,
        auth: Scheme = "basic",
        tls: ssl.SSLContext | None = None,
        cached_gop: bool = False,
        parameter_sets: ParameterSets = "both",
    ) -> None:
        encoder = (
            JpegEncoder(size, fps, gop)
            if codec == "mjpeg"
            else NalEncoder(codec, size, fps, gop, b_frames, parameter_sets)
        )
        scene = scene or (lambda: Image.new("RGB", size, "#2878c8"))
        self._device = Device(scene, size, fps, encoder, Login(login, auth), cached_gop)
        self._tls = tls
        self._server: CameraServer | None = None
        self._faults = WatchedFaults((), self._apply_faults)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._server = server = stack.enter_context(in_background(CameraServer(self._device, self._tls)))
            self._apply_faults()
            self._running = stack.pop_all()
        secure = "s" if self._tls else ""
        self.rtsp_url = f"rtsp{secure}://{HOST}:{server.rtsp.number}{PATH}"
        self.snapshot_url = f"http{secure}://{HOST}:{server.http.number}{SNAPSHOT_PATH}"
        self.mjpeg_url = f"http{secure}://{HOST}:{server.http.number}{MJPEG_PATH}"
        return self

    def __exit__(self, *_: object) -> None:
        self._server = None
        self._running.close()

    @property
    def scene(self) -> Scene:
        return self._device.scene

    @scene.setter
    def scene(self, scene: Scene) -> None:
        self._device.scene = scene

    @property
    def login(self) -> tuple[str, str] | None:
        return self._device.login.credentials

    @login.setter
    def login(self, login: tuple[str, str] | None) -> None:
        self._device.login.credentials = login

    @property
    def faults(self) -> set[Fault]:
        """Replace or mutate it; the change is in force on return."""
        return self._faults

    @faults.setter
    def faults(self, faults: Iterable[Fault]) -> None:
        self._faults = WatchedFaults(faults, self._apply_faults)
        self._apply_faults()

    @property
    def connections(self) -> int:
        """RTSP and HTTP connections accepted so far."""
        return self._device.connections

    @property
    def snapshots(self) -> int:
        return self._device.snapshots

    @property
    def refused_logins(self) -> int:
        """Requests with wrong credentials, or credentials in another scheme; not those with none."""
        return self._device.login.refused

    @property
    def clients(self) -> int:
        """RTSP and MJPEG streams that are open now."""
        return len(self._device.viewers)

    def drop_clients(self) -> None:
        """Resets every open connection."""
        if server := self._server:
            asyncio.run_coroutine_threadsafe(server.drop_clients(), server.loop).result()

    def _apply_faults(self) -> None:
        if server := self._server:
            asyncio.run_coroutine_threadsafe(server.apply(frozenset(self._faults)), server.loop).result()

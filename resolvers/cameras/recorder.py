"""Copies a live source's packets to segments, within an age and a size."""

import math
import queue
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import av

from resolvers.cameras import ffmpeg
from resolvers.cameras.ages import ages
from resolvers.cameras.gop import JPEG, Gop
from resolvers.cameras.index import Index
from resolvers.cameras.pattern import PathPattern, recorder_pattern
from resolvers.limits import MB

SEGMENT_SECONDS = 60
STILL_INTERVAL = 1.0
# Left free, or a twentieth of a small disk, so that sessions can still be saved.
_RESERVE = 1024 * MB
_BACKLOG = 64
_MAX_CLOCK_ERROR = 0.2
_TICKS = 90_000
# Decoding times precede presentation by this much, which is room for any reordering.
_LEAD = 1


class _Segment:
    """A transport stream, which can be read while it grows and needs no closing to survive a crash."""

    def __init__(self, path: Path, gop: Gop, start: float) -> None:
        self.path, self.start, self.began = path, start, gop.start
        self._codec, self._first_pts, self._last_dts = gop.codec, gop.packets[0].pts, -1
        self._file = path.open("xb")
        self._container = av.open(self._file, "w", format="mpegts")
        self._stream = self._container.add_mux_stream(gop.codec, time_base=Fraction(1, _TICKS))

    def continues_with(self, gop: Gop, start: float) -> bool:
        elapsed = gop.packets[0].pts - self._first_pts
        in_step = abs(start - self.start - elapsed) < _MAX_CLOCK_ERROR
        return gop.codec == self._codec and in_step and elapsed < SEGMENT_SECONDS

    def write(self, gop: Gop) -> None:
        packets = gop.packets[:]
        ticks = [round((packet.pts - self._first_pts) * _TICKS) for packet in packets]
        for position, (packet, pts, in_order) in enumerate(zip(packets, ticks, sorted(ticks), strict=True)):
            # Some cameras give their parameter sets only when the connection opens.
            data = (gop.extradata or b"") + packet.data if position == 0 else packet.data
            self._last_dts = max(self._last_dts + 1, in_order + _LEAD * _TICKS)
            muxed = ffmpeg.to_packet(data, max(self._last_dts, pts + 2 * _LEAD * _TICKS))
            muxed.stream, muxed.time_base, muxed.dts = self._stream, Fraction(1, _TICKS), self._last_dts  # type: ignore[assignment]
            muxed.is_keyframe = position == 0
            self._container.mux(muxed)
        self._file.flush()

    def close(self) -> None:
        with suppress(OSError, av.FFmpegError), self._file:
            self._container.close()


class Recorder:
    def __init__(
        self, camera: str, folder: Path, max_seconds: float, max_bytes: float, now: Callable[[], float]
    ) -> None:
        self.error = ""
        self.on_state: Callable[[str], object] = lambda _: None  # with a new `error`, on any thread
        self._camera, self._folder, self._now = camera, folder, now
        self._max_seconds, self._max_bytes = max_seconds, max_bytes
        self._gops: queue.Queue[Gop | None] = queue.Queue(_BACKLOG)
        self._segment: _Segment | None = None
        self._files: deque[tuple[float, str, int]] = deque()  # finished: monotonic start, path, size; oldest first
        self._total = 0
        self._last_still = -math.inf
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def add(self, gop: Gop) -> None:
        """From any thread."""
        if gop.codec == JPEG:
            if gop.start - self._last_still < STILL_INTERVAL:
                return
            self._last_still = gop.start
        try:
            self._gops.put_nowait(gop)
        except queue.Full:
            self._fail("the disk is too slow")

    def close(self) -> None:
        with suppress(queue.Full):
            self._gops.put(None, timeout=5)
        self._thread.join(5)

    def _run(self) -> None:
        self._attempt(self._find_own_files)
        while True:
            try:
                if (gop := self._gops.get(timeout=SEGMENT_SECONDS)) is None:
                    return self._finish_segment()
            except queue.Empty:
                self._finish_segment()
                self._attempt(self._make_room)
            else:
                self._attempt(self._record, gop)

    def _attempt(self, work: Callable[..., object], *arguments: Gop) -> None:
        try:
            work(*arguments)
        except (OSError, ValueError, av.FFmpegError) as error:
            self._fail(ffmpeg.reason(error))
            self._finish_segment()

    def _fail(self, reason: str) -> None:
        self._report(f"recording has stopped: {reason}")

    def _report(self, error: str) -> None:
        if error != self.error:
            self.error = error
            self.on_state(error)

    def _find_own_files(self) -> None:
        index = Index(PathPattern(recorder_pattern(self._folder, self._camera), UTC))
        own = [each for each in index.after(-math.inf) if each.path.name.endswith(("@aigen.ts", "@aigen.jpg"))]
        index.close()
        found = zip(ages([each.time for each in own], self._now(), self._max_seconds), own, strict=True)
        for age, recording in sorted(found, key=lambda pair: -pair[0]):
            self._remember(recording.path, time.monotonic() - age)

    def _record(self, gop: Gop) -> None:
        start = gop.start + self._now() - time.monotonic()
        if self._segment and not self._segment.continues_with(gop, start):
            self._finish_segment()
        if not self._make_room(sum(len(packet.data) for packet in gop.packets)):
            raise ValueError("the disk is nearly full, or record.gb is too small")
        if gop.codec == JPEG:
            with self._new_path(start, "jpg") as path:
                path.write_bytes(gop.packets[0].data)
            self._remember(path, gop.start)
        else:
            if not self._segment:
                with self._new_path(start, "ts") as path:
                    self._segment = _Segment(path, gop, start)
            self._segment.write(gop)
        self._report("")

    @contextmanager
    def _new_path(self, start: float, suffix: str) -> Iterator[Path]:
        """A file that could not be begun is not left behind uncounted."""
        path = Path(datetime.fromtimestamp(start, UTC).strftime(recorder_pattern(self._folder, self._camera, suffix)))
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield path
        except Exception:
            path.unlink(missing_ok=True)
            raise

    def _finish_segment(self) -> None:
        if segment := self._segment:
            self._segment = None
            segment.close()
            self._remember(segment.path, segment.began)

    def _remember(self, path: Path, start: float) -> None:
        with suppress(OSError):
            size = path.lstat().st_size
            self._files.append((start, str(path), size))
            self._total += size

    def _make_room(self, coming: int = 0) -> bool:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        while True:
            disk = shutil.disk_usage(self._folder)
            growing = self._segment.path.stat().st_size if self._segment else 0
            is_spare = disk.free - coming > min(_RESERVE, disk.total / 20)
            fits = is_spare and self._total + growing + coming <= self._max_bytes
            if fits and not (self._files and self._files[0][0] < time.monotonic() - self._max_seconds):
                return True
            if not self._files:
                self._finish_segment()
            if not self._files:
                return False
            _, name, size = self._files[0]
            path = Path(name)
            path.unlink(missing_ok=True)
            self._files.popleft()
            self._total -= size
            with suppress(OSError):  # not yet empty
                path.parent.rmdir()
                path.parent.parent.rmdir()

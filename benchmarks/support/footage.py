"""Synthetic clips with their own time drawn in, and cameras that play them through MediaMTX."""

import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from pathlib import Path

import av

from resolvers.cameras.ffmpeg import to_packet
from sim.camera import read_time, stamp

FPS = 15
SECONDS = 10
_EPOCH = 1_800_000_000
_CACHE = Path(tempfile.gettempdir()) / "aigen-benchmark-clips"


@dataclass(frozen=True)
class Clip:
    codec: str = "libx264"
    size: tuple[int, int] = (1920, 1080)
    gop_seconds: int = 2
    megabits: int = 4

    def __str__(self) -> str:
        return f"{self.size[1]}p {'H.264' if self.codec == 'libx264' else 'H.265'}, {self.gop_seconds} s GOP"

    def path(self) -> Path:
        """A moving test card with sensor noise, without B-frames, as cameras send it."""
        path = _CACHE / f"{self.codec}-{self.size[1]}-{self.gop_seconds}-{self.megabits}.mp4"
        if not path.exists():
            _CACHE.mkdir(exist_ok=True)
            self._encode(draft := path.with_suffix(".draft.mp4"))
            draft.rename(path)
        return path

    def _encode(self, path: Path) -> None:
        card = f"testsrc2=size={self.size[0]}x{self.size[1]}:rate={FPS}:duration={SECONDS},noise=alls=10:allf=t"
        options = {"g": str(self.gop_seconds * FPS), "bf": "0", "sc_threshold": "0", "preset": "veryfast"}
        options["x265-params"] = "log-level=error:scenecut=0:open-gop=0:bframes=0"
        with av.open(card, format="lavfi") as source, av.open(path, "w", options={"movflags": "faststart"}) as output:
            stream = output.add_stream(self.codec, FPS, options, bit_rate=self.megabits * 10**6, pix_fmt="yuv420p")
            stream.width, stream.height = self.size
            for number, plain in enumerate(source.decode(video=0)):
                frame = av.VideoFrame.from_image(stamp(plain.to_image(), _EPOCH + number / FPS))
                frame.pts, frame.time_base = number, Fraction(1, FPS)
                output.mux(stream.encode(frame))
            output.mux(stream.encode(None))


def clip_time(jpeg: bytes) -> float:
    return read_time(jpeg) - _EPOCH


@dataclass(frozen=True)
class Playing:
    url: str
    began: float

    def age(self, jpeg: bytes, asked: float, took: float) -> float:
        """At the moment of asking; negative for a frame from after it."""
        ahead = took + 0.1  # the clip repeats, and no frame is later than its own delivery
        return (asked - self.began - clip_time(jpeg) + ahead) % SECONDS - ahead

    def until_phase(self, share: float, gop_seconds: int) -> float:
        """Seconds until the stream is that far through a group."""
        return (share * gop_seconds - (time.monotonic() - self.began)) % gop_seconds


@contextmanager
def play(clip: Clip, url: str) -> Iterator[Playing]:
    stop = threading.Event()
    with av.open(clip.path()) as source, av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        packets = [(bytes(packet), packet.is_keyframe) for packet in source.demux(video=0) if packet.size]
        output.start_encoding()
        playing = Playing(url, time.monotonic())

        def send() -> None:
            for number in count():
                if stop.wait(playing.began + number / FPS - time.monotonic()):
                    return
                data, is_keyframe = packets[number % len(packets)]
                packet = to_packet(data, number)
                packet.stream, packet.time_base, packet.dts = stream, Fraction(1, FPS), number
                packet.is_keyframe = is_keyframe
                output.mux(packet)

        thread = threading.Thread(target=send)
        thread.start()
        try:
            yield playing
        finally:
            stop.set()
            thread.join()

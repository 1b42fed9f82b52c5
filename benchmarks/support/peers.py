"""The alternatives' ways of getting a frame, re-enacted. Each ends at the JPEG; none has to reach a provider."""

import io
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from PIL import Image

from benchmarks.support.rig import cpu_seconds

SIZE = (1280, 720)
_FFMPEG = ["ffmpeg", "-hide_banner", "-nostdin", "-loglevel", "fatal"]
_ONE_JPEG = ["-frames:v", "1", "-c:v", "mjpeg", "-vf", "scale=-1:720", "-f", "image2pipe", "-"]

# How to get a JPEG, and how to read the CPU time spent so far on keeping that possible.
Standing = tuple[Callable[[], bytes], Callable[[], float]]


def require_ffmpeg() -> None:
    if not shutil.which("ffmpeg"):
        sys.exit("the peers need ffmpeg on PATH; on Debian, run `sudo apt-get install ffmpeg`")


def one_shot(url: str, codec: str = "libx264") -> bytes:
    """A new ffmpeg for each picture, with probing turned off."""
    opening = ["-probesize", "32", "-analyzeduration", "0", "-threads", "1", "-rtsp_transport", "tcp"]
    if codec == "libx265":
        opening += "-skip_frame", "nokey"  # or else its picture is grey
    return subprocess.check_output([*_FFMPEG, *opening, "-i", url, "-an", *_ONE_JPEG])


def frigate_recorded(segment: Path, offset: float) -> bytes:
    return subprocess.check_output([*_FFMPEG, "-ss", f"{offset:.3f}", "-i", segment, *_ONE_JPEG])


def pillow_resize(path: Path) -> bytes:
    """As LLM Vision: a full decode, then bicubic."""
    with Image.open(path) as image:
        return _jpeg(image.resize(SIZE))


@contextmanager
def stored_keyframe(url: str) -> Iterator[Standing]:
    """As Home Assistant: a thread keeps the last keyframe, and a request decodes it."""
    kept, stop = [], threading.Event()
    with av.open(url, options={"rtsp_transport": "tcp"}) as container:
        stream = container.streams.video[0]
        decoder = av.CodecContext.create(stream.codec.name, "r")
        decoder.extradata, decoder.skip_frame, decoder.thread_type = stream.codec_context.extradata, "NONKEY", "NONE"

        def keep() -> None:
            for packet in container.demux(stream):
                if stop.is_set():
                    return
                if packet.is_keyframe:
                    kept[:] = [packet]

        def picture() -> bytes:
            frame, *_ = decoder.decode(kept[0]) or decoder.decode(None)
            decoder.flush_buffers()
            return _jpeg(frame.reformat(*SIZE).to_image(), quality=85, subsampling="4:2:2")

        thread = threading.Thread(target=keep)
        thread.start()
        try:
            yield picture, lambda: time.clock_gettime(time.pthread_getcpuclockid(thread.ident))
        finally:
            stop.set()
            thread.join()


@contextmanager
def constant_decoding(url: str) -> Iterator[Standing]:
    """As Frigate: ffmpeg decodes all day to 5 frames a second, and a request encodes the last."""
    output = ["-r", "5", "-vf", "fps=5,scale=1280:720", "-f", "rawvideo", "-pix_fmt", "yuv420p", "-"]
    command, kept = [*_FFMPEG, "-threads", "2", "-rtsp_transport", "tcp", "-i", url, *output], []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:

        def keep() -> None:
            while data := process.stdout.read(SIZE[0] * SIZE[1] * 3 // 2):
                kept[:] = [data]

        def picture() -> bytes:
            frame, data = av.VideoFrame(*SIZE, "yuv420p"), io.BytesIO(kept[0])
            for plane in frame.planes:
                plane.update(data.read(plane.buffer_size))
            return _jpeg(frame.to_image(), quality=70)

        thread = threading.Thread(target=keep)
        thread.start()
        try:
            yield picture, lambda: cpu_seconds(process.pid)
        finally:
            process.kill()
            thread.join()


def _jpeg(image: Image.Image, **options: object) -> bytes:
    output = io.BytesIO()
    image.save(output, "JPEG", **options)
    return output.getvalue()

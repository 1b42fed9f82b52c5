"""Recorded frames and stills, beside the alternatives' methods. Needs ffmpeg."""

import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import mean, median

import av
from PIL import Image

from benchmarks.support import peers
from benchmarks.support.asking import asker
from benchmarks.support.footage import FPS, SECONDS, Clip, clip_time
from benchmarks.support.parts import chosen
from tests.support.processes import memory_mb

START = datetime(2026, 6, 1, tzinfo=UTC).timestamp()
SAMPLES = 30
LAYOUTS = {
    "Dated folders (Frigate)": "%Y-%m-%d/%H/a/%M.%S.mp4",
    "One folder (MediaMTX)": "%Y-%m-%d_%H-%M-%S-%f.mp4",
    "Stills by file time, any depth": "%m%d/%H/%M%S.jpg",
}


def token(instant: float) -> str:
    return f"cam:a:{datetime.fromtimestamp(instant, UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


def place(pattern: Path, number: int) -> Path:
    path = Path(datetime.fromtimestamp(START + number * SECONDS, UTC).strftime(str(pattern)))
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def compare(label: str, source: Path, folder: Path, peer: Callable[[Path, float], bytes]) -> None:
    """Each sample is another file and another place in its group of pictures, ours and the peer's in turn."""
    pattern, is_video = folder / label.replace(" ", "") / f"%Y%m%d%H%M%S{source.suffix}", source.suffix == ".mp4"
    paths = [Path(shutil.copy(source, place(pattern, number))) for number in range(SAMPLES)]
    ours, theirs, sizes = [], [], []
    with asker(f"camera.a.recordings = {pattern}") as site:
        for number, path in enumerate(paths):
            offset = (30 * (number % 5) + number) / FPS if is_video else 0
            [(seconds, jpeg)] = site.ask(token(START + number * SECONDS + offset))
            if is_video and abs(clip_time(jpeg) - offset) > 0.002:
                raise RuntimeError("the frame is not the exact one")
            start = time.monotonic()
            sizes.append((len(jpeg) / 1024, len(peer(path, offset)) / 1024))
            theirs.append((time.monotonic() - start) * 1e3)
            ours.append(seconds * 1e3)
    our_size, their_size = map(mean, zip(*sizes, strict=True))
    ratio = mean(theirs) / mean(ours)
    print(f"| {label} | {mean(ours):.0f} | {mean(theirs):.0f} | {ratio:.1f}x | {our_size:.0f} | {their_size:.0f} |")


def frames(folder: Path) -> None:
    print("\n| Source | aigen ms | Peer ms | Faster | aigen KB | Peer KB |\n|---|---|---|---|---|---|")
    four_k = Clip(size=(3840, 2160), megabits=12)
    for clip in Clip(), Clip("libx265"), four_k, Clip(gop_seconds=10):
        compare(str(clip), clip.path(), folder, peers.frigate_recorded)
    with av.open(four_k.path()) as video:
        next(video.decode(video=0)).to_image().save(still := folder / "still.jpg", quality=85)
    compare(
        f"2160p JPEG of {still.stat().st_size // 1024} KB", still, folder, lambda path, _: peers.pillow_resize(path)
    )


def add_link(segment: Path, pattern: Path, number: int) -> None:
    place(pattern, number).symlink_to(segment)


def add_still(still: Path, pattern: Path, number: int) -> None:
    os.utime(shutil.copy(still, place(pattern, number)), (0, START + number * SECONDS))


def look_ups(folder: Path) -> None:
    """With tiny segments, so that the look-up shows, and with a recorder's coming and going between look-ups."""
    print("\n| Layout | Segments | Any time, ms | Newest, ms | First, ms | Memory MB |\n|---|---|---|---|---|---|")
    Image.new("RGB", (64, 64), "red").save(still := folder / "tiny.jpg")
    segment = Clip(size=(320, 180), megabits=1).path()
    for label, layout in LAYOUTS.items():
        by_file_time = layout.endswith(".jpg")
        add = partial(add_still, still) if by_file_time else partial(add_link, segment)
        for count in 2_600, 260_000:
            pattern, chance = folder / "look-up" / layout, random.Random(1)
            for number in range(count):
                add(pattern, number)
            with asker(
                f"camera.a.recordings = {folder / 'look-up' if by_file_time else pattern}", "camera.a.timeout = 60"
            ) as site:
                [(first, _)], anywhere, newest = site.ask(token(START)), [], []
                for added in range(100):
                    place(pattern, added).unlink()
                    add(pattern, count + added)
                    newest.append(site.ask(token(START + (count + added) * SECONDS))[0][0] * 1e3)
                    anywhere.append(site.ask(token(START + chance.randrange(100, count) * SECONDS))[0][0] * 1e3)
                figures = f"{median(anywhere):.1f} | {median(newest):.1f} | {first * 1e3:.0f}"
                print(f"| {label} | {count} | {figures} | {memory_mb(site.driver.pid):.0f} |")
            shutil.rmtree(folder / "look-up")


if __name__ == "__main__":
    parts = chosen(frames, look_ups)
    peers.require_ffmpeg()
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            part(Path(scratch))

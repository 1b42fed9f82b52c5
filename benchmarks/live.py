"""Live frames from MediaMTX, beside the alternatives' methods. Needs ffmpeg, and the services of .ci/services."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.support import peers
from benchmarks.support.asking import asker
from benchmarks.support.footage import Clip, Playing, play
from benchmarks.support.parts import chosen
from benchmarks.support.rig import cpu_seconds
from resolvers.cameras.live import LINGER
from tests.support.processes import memory_mb
from tests.support.services import MediaServer, mediamtx

SAMPLES = 10
IDLE_SECONDS = 10
WARM_UP = 25  # until the memory of the recent past is full
OTHER_CLIPS = (Clip("libx265"), Clip(size=(3840, 2160), megabits=12), Clip(gop_seconds=10))


def row(
    label: str,
    clip: Clip,
    playing: Playing,
    get: Callable[[], tuple[float, bytes]],
    cpu=None,
    samples=SAMPLES,
    pause=0.0,
) -> None:
    """Asks at moments spread evenly over the group of pictures."""
    idle = "0"
    if cpu:
        time.sleep(WARM_UP)
        before = cpu()
        time.sleep(IDLE_SECONDS)
        idle = f"{(cpu() - before) / IDLE_SECONDS * 100:.2f}"
    times, ages, sizes = [], [], []
    for sample in range(samples):
        time.sleep(pause)
        # Three steps at a time, so that no frame is near enough to the last to be reused.
        time.sleep(playing.until_phase((3 * sample % samples + 0.5) / samples, clip.gop_seconds))
        asked = time.monotonic()
        seconds, jpeg = get()
        times.append(seconds * 1e3)
        ages.append(playing.age(jpeg, asked, seconds))
        sizes.append(len(jpeg) / 1024)
    latency, age = f"{mean(times):.0f} | {max(times):.0f}", f"{mean(ages):.2f} | {max(ages):.2f}"
    print(f"| {label} | {latency} | {age} | {idle} | {mean(sizes):.0f} |")


def timed(get: Callable[[], bytes]) -> Callable[[], tuple[float, bytes]]:
    def run() -> tuple[float, bytes]:
        start = time.monotonic()
        jpeg = get()
        return time.monotonic() - start, jpeg

    return run


def ours(label: str, clip: Clip, playing: Playing, *options: str, **timing) -> None:
    with asker(f"camera.a.url = {playing.url}", *(f"camera.a.{option}" for option in options)) as site:
        row(label, clip, playing, lambda: site.ask("cam:a")[0], lambda: cpu_seconds(site.driver.pid), **timing)


def heading() -> None:
    print(
        "\n| Method | Mean ms | Worst ms | Mean age s | Worst age s | Idle CPU % | KB |\n|---|---|---|---|---|---|---|"
    )


def methods(server: MediaServer) -> None:
    heading()
    with play(clip := Clip(), server.url_with_credentials("methods")) as playing:
        ours("aigen", clip, playing)
        row("One-shot ffmpeg", clip, playing, timed(lambda: peers.one_shot(playing.url)))
        ours("aigen, `freshness = 2.2`", clip, playing, "freshness = 2.2", pause=2.2)
        for label, peer in ("Stored keyframe", peers.stored_keyframe), ("Constant decoding", peers.constant_decoding):
            with peer(playing.url) as (picture, cpu):
                row(label, clip, playing, timed(picture), cpu)
        ours("aigen, on demand", clip, playing, "on_demand = true", pause=LINGER + 0.5)


def formats(server: MediaServer) -> None:
    heading()
    for number, clip in enumerate(OTHER_CLIPS):
        with play(clip, server.url_with_credentials(f"format{number}")) as playing:
            ours(f"aigen, {clip}", clip, playing)
            row(
                f"One-shot ffmpeg, {clip}",
                clip,
                playing,
                timed(partial(peers.one_shot, playing.url, clip.codec)),
                samples=4,
            )


def crowds(server: MediaServer) -> None:
    print("\n| At once | Mean ms | Worst ms | Idle CPU % | Memory MB |\n|---|---|---|---|---|")
    with play(clip := Clip(), server.url_with_credentials("crowd")) as playing:
        for label, cameras, tokens, apart in (
            ("16 cameras, a frame each", 16, [f"cam:c{number}" for number in range(16)], 0),
            ("100 sessions, one camera", 1, ["cam:c0"] * 100, 0),
            ("100 sessions, one camera, 20 ms apart", 1, ["cam:c0"] * 100, 0.02),
            ("A period of 15 s from memory", 1, ["cam:c0:15..0"], 0),
        ):
            with asker(*(f"camera.c{number}.url = {playing.url}" for number in range(cameras))) as site:
                time.sleep(WARM_UP)
                before = cpu_seconds(site.driver.pid)
                time.sleep(5)
                idle, times = (cpu_seconds(site.driver.pid) - before) / 5 * 100, []
                for sample in range(4):
                    time.sleep(0.5)
                    time.sleep(playing.until_phase((sample + 0.5) / 4, clip.gop_seconds))
                    times += (seconds * 1e3 for seconds, _ in site.ask(*tokens, apart=apart))
                memory = memory_mb(site.driver.pid)
                print(f"| {label} | {mean(times):.0f} | {max(times):.0f} | {idle:.1f} | {memory:.0f} |")


if __name__ == "__main__":
    parts = chosen(methods, formats, crowds)
    peers.require_ffmpeg()
    with tempfile.TemporaryDirectory() as folder, mediamtx(Path(folder)) as media_server:
        for part in parts:
            part(media_server)

"""A watch on simulated days in the real driver: its model calls and misses, and what a look costs.

Arguments are seeds. The detector was tuned on the porch, the yard and the garage, with seeds below 20.
"""

import asyncio
import io
import sys
import time
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from itertools import cycle, product, repeat
from random import Random

from PIL import Image, ImageStat

from resolvers.cameras.lookout import Lookout
from sim.watchday import MINUTES, PLACES, Day
from sim.watchday.light import Light
from sim.watchday.run import minutes_asked

SEEDS = 21, 22
TRIALS, SIDES = 20, (4, 6, 10, 16, 32)
TIMED_MINUTES = range(700, 760)


def cpu_a_look(pictures: Sequence[bytes]) -> float:
    lookout = Lookout(may_have_clock=True)
    lookout.look(pictures[0])
    lookout.accept()
    start = time.process_time()
    for picture in pictures[1:]:
        lookout.look(picture)
    return (time.process_time() - start) / len(pictures[1:])


def compressed(image: Image.Image) -> bytes:
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG")
    return jpeg.getvalue()


def caught(minutes: range, side: int, brightness: float) -> int:
    """Of TRIALS squares, each so many times as bright as the ground that it appears on, how many count as change."""
    random, count = Random(0), 0
    for _, name in zip(range(TRIALS), cycle(("porch", "yard", "garage", "car park"))):
        scene, light, minute = PLACES[name].draw(random), Light(PLACES[name], random), random.choice(minutes)
        left, top = random.randint(140, 560), random.randint(215, 310)
        box, lookout = (left, top, left + side, top + side), Lookout(may_have_clock=False)
        lookout.look(compressed(light.film(scene, minute, random)))
        lookout.accept()
        scene.paste(tuple(round(level * brightness) for level in ImageStat.Stat(scene.crop(box)).mean), box)
        count += (lookout.look(compressed(light.film(scene, minute + 1, random))) or 0) >= 1
    return count


def smallest_changes(cores: Executor) -> None:
    print(f"| Caught of {TRIALS} |", " | ".join(f"{side} px" for side in SIDES), "|")
    print("|---" * (len(SIDES) + 1) + "|")
    for name, minutes in ("Day", range(420, 1140)), ("Night", range(300)):
        for darker in 15, 30, 60:
            counts = " | ".join(map(str, cores.map(caught, repeat(minutes), SIDES, repeat(1 - darker / 100))))
            print(f"| {name}, {darker}% darker | {counts} |", flush=True)


def played(place: str, seed: int) -> list[int]:
    return asyncio.run(minutes_asked(Day(place, seed).picture))


def days(seeds: Sequence[int], cores: Executor) -> None:
    print("| Place | Seed | Model calls | Times fewer | Missed | CPU ms to compare, 360p | 1568x882 |")
    print("|---|---|---|---|---|---|---|")
    # Counts do not depend on the load, so the days share the cores. Nothing is timed until all have ended.
    playing = {(place, seed): cores.submit(played, place, seed) for seed, place in product(seeds, PLACES)}
    for (place, seed), asked in {key: each.result() for key, each in playing.items()}.items():
        day = Day(place, seed)
        pictures = [day.picture(minute) for minute in TIMED_MINUTES]
        enlarged = [compressed(Image.open(io.BytesIO(each)).resize((1568, 882))) for each in pictures]
        small, large = cpu_a_look(pictures), cpu_a_look(enlarged)
        counts = f"{len(asked)} | {MINUTES / len(asked):.1f} | {'; '.join(day.missed(asked)) or 'none'}"
        print(f"| {place} | {seed} | {counts} | {small * 1e3:.1f} | {large * 1e3:.1f} |", flush=True)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        days([int(seed) for seed in sys.argv[1:]] or SEEDS, pool)
        print()
        smallest_changes(pool)

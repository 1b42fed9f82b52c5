"""Drives the camera `a` through the running driver, and looks at what the provider receives."""

import os
import re
import time
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from PIL import ImageChops

from sim.camera import read_time, stamp
from tests.support import media

ROME = ZoneInfo("Europe/Rome")
NOON = datetime(2026, 7, 14, 12, tzinfo=UTC).timestamp()


class Shot(NamedTuple):
    asked: float
    prompt: str
    images: list
    warning: str

    @property
    def kind(self):
        return re.match(r"\[camera (?:frame |[\w.-]+, )(\w+)", self.prompt)[1]

    @property
    def time(self):
        """As the camera drew it into the picture."""
        [image] = self.images
        return read_time(image)

    @property
    def colour(self):
        """Of the circle, provided that the picture below its stamp is undamaged."""
        [image] = self.images
        colour, picture = media.colour_at(image), media.opened(image).convert("RGB")
        assert colour in media.COLOURS
        difference = ImageChops.difference(picture, media.circle(colour, picture.size)).convert("L")
        wrong = sum(difference.crop((0, picture.height // 6, *picture.size)).histogram()[40:])
        assert wrong < picture.width * picture.height / 100
        return colour


def keys(name="a", **options):
    """In option names, __ stands for a dot."""
    return "".join(f"camera.{name}.{option.replace('__', '.')} = {value}\n" for option, value in options.items())


async def start(site, wait="online", **options):
    client = await site.start(keys(**options), history=False, loopguard=0)
    if wait:
        await client.wait_for("camera.a.connection", wait)
    return client


async def shoot(site, client, token="cam:a"):
    asked = time.time()
    values = await client.ask(token)
    assert values["status"] == "idle"
    return Shot(asked, site.prompt, site.message.images, values["warning"])


def show(camera, colour):
    camera.scene = lambda: media.circle(colour, (640, 360))


def at(time):
    return f"cam:a:{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


def record(folder, pattern, time, seconds=1, zone=ROME, **options):
    """A segment or a still that began at the time, with the file time that its recorder would leave."""
    path = folder / datetime.fromtimestamp(time, zone).strftime(pattern)
    if path.suffix == ".jpg":
        path.parent.mkdir(parents=True, exist_ok=True)
        stamp(media.circle("red"), time).save(path)
    else:
        media.write_video(path, ["red"] * seconds, start=time, **options)
    os.utime(path, (time, time + (0 if path.suffix == ".jpg" else seconds - 0.1)))
    return path


def own_file(folder, days_ago, size=10, mark="a@aigen.ts"):
    path = folder / datetime.fromtimestamp(time.time() - days_ago * 86_400, UTC).strftime(
        f"%Y-%m-%d/%H/%M-%S-%f_{mark}"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(size))
    return path

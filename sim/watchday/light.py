"""The day's light, and what a camera makes of it."""

import math
from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from sim.scenes import SIZE
from sim.watchday.places import Place, speckled

MINUTES = 24 * 60
SUNRISE, SUNSET = 6 * 60, 20 * 60
_TWILIGHT = 50
# Light is worked out at half the picture's size, and the shadows are drawn at twice it, so that they move smoothly.
_MAP = SIZE[0] // 2, SIZE[1] // 2
_CLOUD_SPEED = 9  # pixels of the cloud strip a minute; the view is 4 wide
_HEADROOM = 1.5  # light can be this much brighter than even, which burns out pale things


class Light:
    def __init__(self, place: Place, random: Random) -> None:
        self._place = place
        cover = random.uniform(0.2, 0.6)
        banks = Image.frombytes("L", (100, 2), random.randbytes(200))
        clouds = banks.resize(((MINUTES + 1) * _CLOUD_SPEED, 3), Image.Resampling.BICUBIC)
        self._sunshine = clouds.point(lambda level: 128 + 8 * (level - 255 * cover))
        self._lamp_minutes = set(range(SUNSET + random.randint(0, 40), 23 * 60))
        for start in random.sample(range(MINUTES), 12):  # a motion sensor's, or someone's who comes in
            self._lamp_minutes.update(range(start, start + random.randint(2, 15)))
        self._pool = Image.radial_gradient("L").resize(_MAP).point(lambda level: 255 / (1 + (level / 130) ** 2))
        self._leaves = [(random.gauss(0, 60), random.gauss(0, 30), random.uniform(25, 55)) for _ in range(14)]

    def daylight(self, minute: int) -> float:
        """From 0 at night to 1."""
        return max(0, min(1, (min(minute - SUNRISE, SUNSET - minute) + _TWILIGHT) / (2 * _TWILIGHT)))

    def film(self, scene: Image.Image, minute: int, random: Random) -> Image.Image:
        day, place = self.daylight(minute), self._place
        is_infrared = place.has_infrared and day < 0.3
        sky = 0.28 + (0.25 if place.is_indoors else 0.5) * day
        light = Image.new("RGB", _MAP, _tinted(sky, (0.94, 1, 1.08)))
        if is_infrared:
            light = self._add(light, self._pool, 0.4, (1, 1, 1))
        elif minute in self._lamp_minutes and (place.is_indoors or day < 0.5):
            light = self._add(light, self._pool, 0.55, (1.15, 1, 0.75))
        if (height := math.sin(math.pi * (minute - SUNRISE) / (SUNSET - SUNRISE))) > 0:
            strength = (0.12 if place.is_indoors else 0.42) * min(1, 3 * height)
            light = self._add(light, self._sun(minute), strength, (1.25 - 0.15 * height, 1, 0.7 + 0.15 * height))
        image = ImageChops.multiply(scene, light.resize(SIZE, Image.Resampling.BILINEAR))
        # The exposure hunts, and the tone curve is flatter in poor light.
        gain, gamma = _HEADROOM * random.uniform(0.96, 1.04), 0.9 + 0.1 * day
        image = image.point([min(255, round(255 * (gain * level / 255) ** gamma)) for level in range(256)] * 3)
        image = speckled(speckled(image, random, 7 - 5 * day), random, 4 - 3 * day, 3, "RGB")
        return image.convert("L").convert("RGB") if is_infrared else image

    def _sun(self, minute: int) -> Image.Image:
        """Where it shines: past the clouds, a roof, a post and a tree."""
        left = minute * _CLOUD_SPEED
        sunshine = self._sunshine.resize(_MAP, Image.Resampling.BILINEAR, (left, 0, left + 4, 3))
        if self._place.is_indoors:
            return sunshine
        turn = (minute - SUNRISE) / (SUNSET - SUNRISE)
        lit = Image.new("L", (2 * SIZE[0], 2 * SIZE[1]), 255)
        draw = ImageDraw.Draw(lit)
        eave = 120 + 220 * math.sin(math.pi * turn)
        draw.polygon([(0, 0), (1280, 0), (1280, eave + 80 * turn), (0, eave + 80 * (1 - turn))], 0)
        draw.line([(1000, 420), (1500 - 1000 * turn, 760)], 0, 36)
        for x, y, radius in self._leaves:
            draw.circle((100 + 700 * turn + x, 600 + y), radius, 0)
        return ImageChops.multiply(sunshine, lit.reduce(4).filter(ImageFilter.GaussianBlur(self._place.penumbra / 2)))

    def _add(self, light: Image.Image, where: Image.Image, strength: float, tint: tuple[float, ...]) -> Image.Image:
        source = Image.new("RGB", _MAP, _tinted(strength, tint))
        return ImageChops.add(light, ImageChops.multiply(source, where.convert("RGB")))


def _tinted(strength: float, tint: tuple[float, ...]) -> tuple[int, ...]:
    return tuple(round(255 * strength * share / _HEADROOM) for share in tint)

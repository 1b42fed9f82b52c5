"""What the camera faces, as it would look in even light."""

from collections.abc import Callable
from random import Random
from statistics import NormalDist
from typing import NamedTuple

from PIL import Image, ImageChops, ImageDraw

from sim.scenes import SIZE

Colour = tuple[int, int, int]
_NORMAL = [NormalDist().inv_cdf((level + 0.5) / 256) for level in range(256)]


class Place(NamedTuple):
    draw: Callable[[Random], Image.Image]
    penumbra: float = 4  # the blur of the sun's shadows, in pixels
    is_indoors: bool = False
    has_infrared: bool = False  # the night is grey and evenly lit
    wind: float = 0  # how far the plants at the left sway, in pixels


def speckled(image: Image.Image, random: Random, deviation: float, grain: int = 1, mode: str = "L") -> Image.Image:
    """With Gaussian noise added, in blotches of `grain` pixels."""
    size = image.width // grain + 1, image.height // grain + 1
    noise = Image.frombytes(mode, size, random.randbytes(size[0] * size[1] * len(mode)))
    noise = noise.point([round(128 + deviation * value) for value in _NORMAL] * len(mode))
    noise = noise.resize((size[0] * grain, size[1] * grain), Image.Resampling.BILINEAR).crop((0, 0, *image.size))
    return ImageChops.add(image, noise.convert("RGB"), offset=-128)


def _porch(random: Random) -> Image.Image:
    image = Image.new("RGB", SIZE, (176, 170, 160))
    draw = ImageDraw.Draw(image)
    _tile(draw, random, (0, 0, 640, 210), (34, 13), (150, 88, 68))
    _tile(draw, random, (0, 210, 640, 360), (72, 38), (146, 143, 136))
    draw.rectangle((250, 62, 350, 210), (52, 78, 64), (228, 226, 220), 5)
    draw.rectangle((450, 80, 560, 160), (44, 54, 70), (228, 226, 220), 4)
    draw.rectangle((255, 216, 345, 244), (92, 70, 46))
    _plant(draw, random, (10, 130, 100, 230))
    return _weathered(image, random, 6)


def _yard(random: Random) -> Image.Image:
    image = Image.new("RGB", SIZE, (58, 48, 40))
    draw = ImageDraw.Draw(image)
    _tile(draw, random, (0, 0, 640, 150), (19, 150), (142, 112, 80))
    draw.rectangle((0, 150, *SIZE), (84, 118, 62))
    draw.polygon([(260, 150), (420, 150), (600, 360), (150, 360)], (158, 152, 142))
    _plant(draw, random, (0, 70, 130, 220))
    return _weathered(image, random, 16)


def _garage(random: Random) -> Image.Image:
    image = Image.new("RGB", SIZE, (196, 194, 186))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 190, *SIZE), (122, 124, 126))
    for top in 70, 112, 154:
        draw.rectangle((40, top + 30, 330, top + 34), (70, 70, 76))
        for left in range(44, 310, 30):
            colour = random.randint(50, 200), random.randint(50, 170), random.randint(40, 170)
            draw.rectangle((left, top + random.randint(0, 18), left + random.randint(12, 26), top + 30), colour)
    _tile(draw, random, (400, 60, 620, 190), (220, 26), (170, 174, 180))
    return _weathered(image, random, 2)


def _car_park(random: Random) -> Image.Image:
    image = Image.new("RGB", SIZE, (112, 112, 116))
    draw = ImageDraw.Draw(image)
    for left in range(20, 640, 86):
        draw.line([(left, 70), (left - 12, 200)], (236, 236, 230), 4)
        if random.random() < 0.7:
            paint = random.randint(30, 240), random.randint(30, 200), random.randint(30, 240)
            draw.rounded_rectangle((left + 10, 76, left + 66, 190), 14, paint)
            draw.rounded_rectangle((left + 16, 140, left + 60, 162), 5, (28, 36, 46))
    for left in range(0, 640, 90):
        draw.line([(left, 275), (left + 44, 275)], (222, 196, 60), 5)
    return _weathered(image, random, 9)


def _tile(
    draw: ImageDraw.ImageDraw, random: Random, box: tuple[int, int, int, int], size: tuple[int, int], colour: Colour
) -> None:
    left, top, right, bottom = box
    for row, y in enumerate(range(top, bottom, size[1])):
        for x in range(left - row % 2 * size[0] // 2, right, size[0]):
            shade = random.uniform(0.88, 1.12)
            corners = max(left, x), y, min(right, x + size[0] - 3), min(bottom, y + size[1] - 3)
            draw.rectangle(corners, tuple(round(level * shade) for level in colour))


def _plant(draw: ImageDraw.ImageDraw, random: Random, box: tuple[int, int, int, int]) -> None:
    for _ in range(500):
        x, y, green = random.triangular(box[0], box[2]), random.triangular(box[1], box[3]), random.randint(60, 150)
        draw.ellipse((x - 5, y - 3, x + 5, y + 3), (green // 2, green, green // 3))


def _weathered(image: Image.Image, random: Random, roughness: float) -> Image.Image:
    return speckled(speckled(image, random, roughness, 2), random, 5, 24)


PLACES = {
    "porch": Place(_porch),
    "yard": Place(_yard, penumbra=6, has_infrared=True),
    "garage": Place(_garage, is_indoors=True),
    "car park": Place(_car_park, penumbra=3),
    "porch, hard shadows": Place(_porch, penumbra=1),
    "yard, windy": Place(_yard, penumbra=6, wind=3),
}

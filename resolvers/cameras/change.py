"""Measures how much a scene has changed between two pictures, whatever the light did meanwhile.

Light multiplies what it falls on, and varies gently from place to place. So each point is divided by its
surroundings, and these local contrasts are compared: at a fine scale, and at coarser ones that noise hardly reaches.
"""

import io
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple

from PIL import Image, ImageChops, ImageFilter, ImageMath, ImageStat

CELL = 8  # the side of a cell in the map of changes, in the points that are compared
UNIT = 16  # a cell's level at a change of 1, the least that counts by default
CLOCK_MARGIN = 0.2  # of the height, at the top and at the bottom, where a camera may print the time


class _Scale(NamedTuple):
    least: float  # the least change of contrast that counts in a picture without noise
    least_noise: float  # in levels: compression leaves this much beside an edge, though the rest be smooth
    most_noise: float  # a larger median difference is not noise but another scene
    # A shadow's outline is soft, so it shows less at one scale than at the next. A thing's shows alike at both.
    shadow_share: float
    most_shadow: float


# Each has half the points across of the one before.
_SCALES = _Scale(0.07, 1.2, 5, 0.4, 0.08), _Scale(0.02, 0.4, 2.5, 0.75, 0.25), _Scale(0.025, 0.2, 1.5, 1.4, 0.45)
_POINTS = 320 * 180
_BLACK = 4  # levels added to every point, since contrast means nothing in the black
_NOISE_MARGIN = 9  # times the median difference
# An edge that both pictures have may change by this share, as exposure, focus and compression make it do.
_EDGE_SHARE = 0.4
# Sunlight is yellower than shade, so colour may change by this share of the change in brightness.
_TINT_SHARE = 0.5
# Noise as a share of brightness. Between these the light gets too poor for the sun to be casting shadows.
_SUNNY, _DIM = 0.02, 0.04
# The broadest change of contrast, in all but the most changed parts: in steady light, when strong shadows have moved,
# and when they have come or gone with a cloud, which is all that they can do between two looks in a row.
_CALM, _MOVED, _CLOUDED = 0.005, 0.04, 0.16
# Changes of the whole picture that count: a region may show nothing but a lamp or a plain door.
_BRIGHTNESS_RATIO = 4
_COLOUR_SHARE = 0.15

_least = ImageMath.imagemath_min


class _Layer(NamedTuple):
    contrast: Image.Image
    surroundings: Image.Image


class Glance:
    """What is compared of a picture. Making and comparing them is work for a thread."""

    def __init__(self, jpeg: bytes) -> None:
        with Image.open(io.BytesIO(jpeg)) as image:
            scale = min(1, math.sqrt(_POINTS / (image.width * image.height)))
            columns, rows = (max(1, round(side * scale / CELL)) for side in image.size)
            self.size = columns * CELL, rows * CELL
            image.draft("RGB", self.size)
            small = image.convert("RGB").resize(self.size, Image.Resampling.BILINEAR)
        if scale > 0.5:  # shrinking has not smoothed the ripples that compression leaves beside edges
            small = small.filter(ImageFilter.BoxBlur((scale - 0.5) * 0.6))
        self.grey = small.convert("L")
        self.colour = [level + 4 * _BLACK for level in ImageStat.Stat(small).mean]
        self.layers = _layers(self.grey, len(_SCALES) + 1)
        # A red coat can be as bright as a grey wall. Compression keeps colour true only at the coarsest scale.
        self.tints = [_layers(_halved(_halved(small.getchannel(name))), 1)[0] for name in "RB"]


def local_changes(old: Glance, new: Glance, *, in_a_row: bool) -> Image.Image:
    """A map with a point for each cell, in which UNIT is a change of 1. The glances are of one size."""
    maps = _found(old, new, _CLOUDED if in_a_row else _MOVED)
    return reduce(ImageChops.lighter, (peaks(found, CELL * found.width // new.size[0]) for found in maps))


def overall_change(old: Glance, new: Glance) -> float:
    """Of the whole picture's brightness or colour."""
    before, after = sum(old.colour), sum(new.colour)
    colour = max(abs(a / before - b / after) for a, b in zip(old.colour, new.colour, strict=True))
    return max(abs(math.log(after / before, _BRIGHTNESS_RATIO)), colour / _COLOUR_SHARE)


def peaks(image: Image.Image, side: int) -> Image.Image:
    """The highest level in each square of this side, which is a power of two."""
    while side > 1:
        size, side = (image.width // 2, image.height // 2), side // 2
        image = ImageChops.lighter(image, ImageChops.offset(image, 1, 0))
        image = ImageChops.lighter(image, ImageChops.offset(image, 0, 1)).resize(size, Image.Resampling.NEAREST)
    return image


def _halved(image: Image.Image) -> Image.Image:
    return image.resize((max(1, image.width // 2), max(1, image.height // 2)), Image.Resampling.BILINEAR)


def _layers(plane: Image.Image, count: int) -> list[_Layer]:
    pyramid = [plane.convert("F").point(lambda level: level + _BLACK)]
    for _ in range(count + 1):
        pyramid.append(_halved(pyramid[-1]))
    layers = []
    for fine, coarse in zip(pyramid, pyramid[2:], strict=False):
        around = coarse.resize(fine.size, Image.Resampling.BILINEAR)
        layers.append(_Layer(_each(lambda a, b: (a - b) / (a + b) * 2, fine, around), around))
    return layers


def _found(old: Glance, new: Glance, restless: float) -> Iterator[Image.Image]:
    """The changes in brightness at each scale, and in colour."""
    shifts = [_each(lambda a, b: b - a, a.contrast, b.contrast) for a, b in zip(old.layers, new.layers, strict=True)]
    sizes = [_each(abs, shift) for shift in shifts]
    shadows = _shadows(sizes, new, restless)
    for index, scale in enumerate(_SCALES):
        nearby = sizes[index + 1].filter(ImageFilter.MaxFilter(3))
        shadow = _each(lambda a, s=scale: _least(a * s.shadow_share, s.most_shadow * shadows), nearby)
        shadow = shadow.resize(sizes[index].size, Image.Resampling.BILINEAR)
        yield _unexplained(sizes[index], shadow, old.layers[index], new.layers[index], scale)
    tinted = _each(lambda grey: grey * _TINT_SHARE, sizes[2])
    for before, after in zip(old.tints, new.tints, strict=True):
        size = _each(lambda a, b, grey: abs(b - a - grey), before.contrast, after.contrast, shifts[2])
        yield _unexplained(size, tinted, before, after, _SCALES[2])


def _shadows(sizes: list[Image.Image], new: Glance, restless: float) -> float:
    """From 0 to 1, how far shadows may have changed. They move all over the scene at once, and a thing does not."""
    grain = _median_levels(sizes[0], new.layers[0].surroundings) * 3 / sum(new.colour)
    broad, margin = sizes[-1], int(sizes[-1].height * CLOCK_MARGIN)
    middle = _each(lambda a: a * 1000, broad.crop((0, margin, broad.width, broad.height - margin)))
    unrest = _quantile(middle.convert("L").histogram(), 0.85) / 1000
    return _between(grain, _DIM, _SUNNY) * _between(unrest, _CALM, restless)


def _between(value: float, zero: float, one: float) -> float:
    return min(1, max(0, (value - zero) / (one - zero)))


def _unexplained(size: Image.Image, by_light: Image.Image, old: _Layer, new: _Layer, scale: _Scale) -> Image.Image:
    """What is left of a difference once light and edges have had their share, measured against the noise."""
    darker = _each(_least, old.surroundings, new.surroundings)
    noise = _NOISE_MARGIN * min(scale.most_noise, max(scale.least_noise, _median_levels(size, darker)))
    by_edges = _each(lambda a, b: _least(abs(a), abs(b)) * _EDGE_SHARE, old.contrast, new.contrast)
    left = _each(lambda whole, a, b: whole - a - b, size, by_light, by_edges)
    return _each(lambda a, level: a * level / (level * (scale.least / UNIT) + noise / UNIT), left, darker).convert("L")


def _median_levels(size: Image.Image, brightness: Image.Image) -> float:
    """Points that are the same in both pictures are masked or burnt out, and say nothing of the noise."""
    sixteenths = _each(lambda a, b: a * b * 16, size, brightness).convert("L")
    return (_quantile(sixteenths.histogram()[1:], 0.5) + 1) / 16


def _quantile(histogram: list[int], share: float) -> int:
    counts = list(accumulate(histogram))
    return bisect_left(counts, counts[-1] * share)


def _each(formula: Callable[..., Any], *images: Image.Image) -> Image.Image:
    """The formula at each point of the images."""
    named: dict[str, Any] = {f"image{number}": image for number, image in enumerate(images)}
    result: Image.Image = ImageMath.lambda_eval(lambda given: formula(*(given[name] for name in named)), **named)
    return result

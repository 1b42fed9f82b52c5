"""Makes any common picture into one that every provider takes."""

import io
import math
from contextlib import suppress
from typing import NamedTuple

from PIL import ExifTags, Image, ImageOps

from resolvers.errors import Unavailable
from resolvers.limits import KB, MAX_SIDE

MAX_BYTES = 150 * KB
# Anthropic refuses larger sides once a request has more than 20 images.
_MAX_UNSCALED_SIDE = 2000
# Named, because some of Pillow's other formats run outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
# The others can take gigabytes for a first frame or a tile, before their size is known or whatever it is.
_PREDICTABLE = ("JPEG", "PNG", "BMP")
_QUALITIES = (85, 70, 55)
UNREADABLE = (OSError, SyntaxError, ValueError, EOFError)

Image.preinit()  # with cameras that is at the start, and not during the first prompt
Image.MAX_IMAGE_PIXELS = None  # `prepare` applies the configured limit


class Picture(NamedTuple):
    mime: str
    data: bytes


def prepare(data: bytes, max_megapixels: float) -> Picture:
    """A small, upright JPEG or PNG stays as it is. Anything else becomes a JPEG of at most MAX_BYTES."""
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            check_size(image, max_megapixels)
            if len(data) <= MAX_BYTES and _is_plain(image):
                image.load()
                return Picture(f"image/{str(image.format).lower()}", data)
            small = _scaled(image, fitted(image.size))
            small.getexif().update({ExifTags.Base.Orientation: _orientation(image)})
            return Picture("image/jpeg", to_jpeg(ImageOps.exif_transpose(small)))
    except Image.DecompressionBombError:
        raise _too_large(max_megapixels) from None
    except UNREADABLE as error:
        raise Unavailable(f"it is not a whole picture in one of these formats: {', '.join(_FORMATS)}") from error


def prepare_apart(data: bytes, max_megapixels: float) -> Picture:
    """In a process of its own, where Pillow's global check can be set. That refuses at twice its figure."""
    Image.MAX_IMAGE_PIXELS = math.ceil(max_megapixels * 1e6 / 2)
    return prepare(data, max_megapixels)


def is_heavy(data: bytes, max_megapixels: float) -> bool:
    """Whether decoding may take so much memory and time that it should not happen in the driver's process."""
    with suppress(*UNREADABLE), Image.open(io.BytesIO(data), formats=_PREDICTABLE) as image:
        check_size(image, max_megapixels)
        return image.width * image.height > (25e6 if image.format in ("JPEG", "MPO") else 4e6)
    return True


def check_size(image: Image.Image, max_megapixels: float) -> None:
    if image.width * image.height > max_megapixels * 1e6:
        raise _too_large(max_megapixels)


def _too_large(max_megapixels: float) -> Unavailable:
    return Unavailable(f"it has more than {max_megapixels:g} megapixels (limits.megapixels)")


def _scaled(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """In RGB. Most of a JPEG's scaling happens as it is decoded, if it has not been yet."""
    image.draft("RGB", size)
    if image.mode.startswith("I;16"):  # converting directly would clip nearly everything to white
        image = image.point(lambda value: value / 256).convert("L")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    small = (image if image.mode == mode else image.convert(mode)).resize(
        size, Image.Resampling.HAMMING, reducing_gap=2
    )
    return small if mode == "RGB" else Image.alpha_composite(Image.new("RGBA", size, "white"), small).convert("RGB")


def fitted(size: tuple[int, int], max_side: int = MAX_SIDE) -> tuple[int, int]:
    scale = min(1, max_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def to_jpeg(image: Image.Image) -> bytes:
    while True:
        for quality in _QUALITIES:
            output = io.BytesIO()
            image.save(output, "JPEG", quality=quality)
            if output.tell() <= MAX_BYTES:
                return output.getvalue()
        image = image.resize(fitted(image.size, max(image.size) * 3 // 4), Image.Resampling.BICUBIC)


def _orientation(image: Image.Image) -> int:
    return int(image.getexif().get(ExifTags.Base.Orientation, 1))


def _is_plain(image: Image.Image) -> bool:
    return (
        image.format in ("JPEG", "PNG")
        and image.mode in ("1", "L", "LA", "P", "RGB", "RGBA")
        and max(image.size) <= _MAX_UNSCALED_SIDE
        and _orientation(image) == 1
    )

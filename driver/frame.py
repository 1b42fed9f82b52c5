"""`aigen frame`: a token's pictures, from the running driver or else from the camera itself."""

import io
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from datapoints.refusal import Refused
from driver.clock import system_clock
from driver.config import settings
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.config.settings_file import SettingsFile
from driver.transports.client import LineClient, LinkError, Picture
from resolvers.captions import CameraResolver
from resolvers.errors import Unavailable
from resolvers.tokens import CameraToken, parse_staged

# A new connection has to wait for a keyframe, which the driver's standing one need not.
_LEAST_TIMEOUT = 15


def from_driver(home: Path, token: str) -> list[Picture] | None:
    """None if no driver answers. Only it has the recent past in memory."""
    line = SettingsFile(home).section(settings.LineSettings)
    if not line.address:
        return None
    try:
        with LineClient(line.address, line.password.get_secret_value()) as client:
            return client.pictures(token)
    except LinkError:
        return None
    except Refused as refusal:
        raise Unavailable(f"{refusal} (from the running driver; --direct uses aigen.ini as it is now)") from refusal


async def from_camera(home: Path, text: str) -> list[Picture]:
    from driver.site.cameras.opening import open_cameras

    config, token = load(home), parse_staged(text)
    assert isinstance(token, CameraToken)
    named = [
        camera.model_copy(update={"on_demand": True, "timeout": max(camera.timeout, _LEAST_TIMEOUT)})
        for camera in config.cameras
        if token.name.lower()
        in (name.lower() for name in (camera.name, *(f"{camera.name}.{r}" for r in camera.regions)))
    ]
    if not named:
        known = ", ".join(camera.name for camera in config.cameras) or "none"
        raise ConfigError(f"{config.home / settings.FILE} has no camera or region {token.name}; it has: {known}")
    async with open_cameras(replace(config, cameras=named), system_clock, recording=False) as [camera]:
        try:
            pictures = await CameraResolver(camera.views(), config.zone).pictures(token, system_clock())
        except Unavailable as error:
            raise Unavailable(config.secrets.mask(str(error))) from None
    return [Picture(picture.caption, config.secrets.mask(picture.warning), picture.jpeg) for picture in pictures]


def with_grid(jpeg: bytes) -> bytes:
    image = Image.open(io.BytesIO(jpeg)).convert("RGB")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(max(10, image.width // 64))
    for percent in range(10, 100, 10):
        x, y = image.width * percent / 100, image.height * percent / 100
        draw.line([(x, 0), (x, image.height)], "yellow")
        draw.line([(0, y), (image.width, y)], "yellow")
        for corner in (x + 3, 2), (3, y + 2):
            draw.text(corner, f"{percent}%", "yellow", font, stroke_width=2, stroke_fill="black")
    output = io.BytesIO()
    image.save(output, "JPEG", quality=90)
    return output.getvalue()

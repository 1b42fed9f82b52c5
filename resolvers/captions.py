"""The pictures that a cam: token means, each with the words that tell a model where it comes from."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo

from providers.messages import Media
from resolvers.errors import Unavailable
from resolvers.frames import Frame, FrameSource
from resolvers.tokens import CameraToken, parse_period, parse_time

FAR_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Captioned:
    label: str
    jpeg: bytes
    camera: str
    time: datetime
    live: bool
    distance: str = ""  # set if it is far from the time asked for
    remark: str = ""

    @property
    def media(self) -> Media:
        data, taken = base64.b64encode(self.jpeg).decode(), self.time.isoformat(timespec="milliseconds")
        return Media("image", self.label, "image/jpeg", data, self.camera, taken)

    @property
    def caption(self) -> str:
        return f"[{self.label}] [{self.distance}]" if self.distance else f"[{self.label}]"

    @property
    def warning(self) -> str:
        return "; ".join(filter(None, (self.remark, self.distance)))


class CameraResolver:
    def __init__(self, cameras: Iterable[FrameSource], zone: tzinfo) -> None:
        self._cameras = {camera.name.lower(): camera for camera in cameras}
        self._zone = zone

    def is_down(self, token: CameraToken) -> bool:
        return (camera := self._cameras.get(token.name.lower())) is not None and camera.is_down

    async def pictures(self, token: CameraToken, now: datetime) -> list[Captioned]:
        """Raises Unavailable, with a reason in which secrets are not yet masked."""
        if (camera := self._cameras.get(token.name.lower())) is None:
            raise Unavailable(f"unknown camera: {token.name}")
        if token.when is None:
            return [self._captioned(camera, await camera.latest(now), now)]
        if token.is_period:
            frames = await camera.period(*parse_period(token.when, now, self._zone), token.frames)
            return [self._captioned(camera, frame, frame.time) for frame in frames]
        wanted = parse_time(token.when, now, self._zone)
        return [self._captioned(camera, await camera.recorded(wanted), wanted)]

    def _captioned(self, camera: FrameSource, frame: Frame, wanted: datetime) -> Captioned:
        taken = frame.time.astimezone(self._zone)
        label = f"camera {camera.name}, {'latest' if frame.live else 'recorded'} {taken:%Y-%m-%d %H:%M:%S}"
        offset, distance = frame.time.timestamp() - wanted.timestamp(), ""
        if abs(offset) > FAR_SECONDS:
            distance = (
                f"this frame is {_duration(abs(offset))} {'after' if offset > 0 else 'before'} the time asked for"
            )
        return Captioned(label, frame.jpeg, camera.name.lower(), taken, frame.live, distance, frame.remark)


def shortfall(token: CameraToken, shot: list[Captioned] | str) -> str:
    """Why this is not what the token asks for, or nothing. A shot that is text is the reason for having none."""
    if isinstance(shot, str):
        return f"camera {token.name}: {shot}"
    if shot[0].distance or (token.when is None and not shot[0].live):
        return f"camera {token.name}: {shot[0].warning or 'there is no live frame'}"
    return ""


def _duration(seconds: float) -> str:
    """In its two largest units, such as 2 h 5 min."""
    rest = round(seconds)
    amounts: list[str] = []
    for unit, length in ("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1):
        amount, rest = divmod(rest, length)
        if amount or amounts:
            amounts.append(f"{amount} {unit}" if amount else "")
    return " ".join(amounts[:2]).strip()

"""The camera.<name>.* keys of aigen.ini."""

import re
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import quote, urlsplit

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PlainValidator,
    PositiveFloat,
    SecretStr,
    field_validator,
    model_validator,
)

from datapoints.names import parse_name
from datapoints.refusal import Refused
from driver.config import properties
from driver.config.properties import ConfigError, Entries, Section
from driver.config.values import NO_SECRET, AnyCase, Flag, Zone, url_with
from resolvers.cameras.pattern import PathPattern, escaped, recorder_pattern
from resolvers.cameras.view import Box, Polygon
from resolvers.limits import MAX_SIDE
from state.home import recordings_folder

SHAPE_OPTION = r"(?:region|mask)\.[A-Za-z0-9_-]*[A-Za-z0-9_]"
_PRESETS = {
    "frigate": "%Y-%m-%d/%H/{name}/%M.%S.mp4",
    "mediamtx": "{name}/%Y-%m-%d_%H-%M-%S-%f*",
    "motion": "*-%Y%m%d%H%M%S.m*",
    "motion_stills": "*-%Y%m%d%H%M%S-*.jpg",
}


def _fractions(text: str) -> list[float]:
    # The sign is required, so that pixels are not taken for percentages.
    words = re.findall(r"[^\s,;]+", re.sub(r"(?<!\s)\s+%", "%", text))
    numbers = [float(word[:-1]) / 100 for word in words if re.fullmatch(r"\d+(\.\d+)?%", word)]
    if len(numbers) != len(words) or any(number > 1 for number in numbers):
        raise ValueError("expected percentages of the picture, such as 60%, 10%, 25%, 12.5%")
    return numbers


def _box(text: str) -> Box:
    match _fractions(text):
        case [left, top, width, height] if width and height and max(left + width, top + height) < 1.0001:
            return Box(left, top, min(1, left + width), min(1, top + height))
    raise ValueError("expected left, top, width and height, within the picture")


def _polygon(text: str) -> Polygon:
    numbers = _fractions(text)
    if len(numbers) == 4:
        return _box(text).corners
    if len(numbers) < 6 or len(numbers) % 2:
        raise ValueError("expected left, top, width and height, or the x and y of three corners or more")
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


class _Shape(Section):
    region: Annotated[Box | None, PlainValidator(_box)] = None
    mask: Annotated[Polygon, PlainValidator(_polygon)] = ()


class CameraSettings(Section):
    name: str = Field(exclude=True)
    regions: dict[str, Box] = Field({}, exclude=True)
    masks: tuple[Polygon, ...] = Field((), exclude=True)
    url: Annotated[str, AfterValidator(url_with("rtsp", "rtsps", "http", "https"))] | None = Field(None, repr=False)
    user: str = ""
    password: SecretStr = NO_SECRET
    transport: Annotated[Literal["tcp", "udp"], AnyCase] = "tcp"
    timestamps: Annotated[Literal["camera", "arrival"], AnyCase] = "camera"
    description: str = ""
    certificate: str | None = None
    certificate_name: str | None = Field(None, alias="certificate.name")
    local_only: Flag = False
    on_demand: Flag = False
    interval: float = Field(2, ge=0.1)
    timeout: float = Field(5, gt=0, le=600)
    freshness: float = Field(0.2, ge=0, le=60)
    size: int = Field(MAX_SIDE, ge=64, le=2000)
    memory_seconds: NonNegativeFloat = Field(20, alias="memory.seconds")
    memory_mb: PositiveFloat = Field(64, alias="memory.mb")
    recordings: str | None = None
    preset: Annotated[Literal["frigate", "mediamtx", "motion", "motion_stills"] | None, AnyCase] = Field(
        None, alias="recordings.preset"
    )
    recorder_name: str | None = Field(None, alias="recordings.name")
    recordings_timezone: Zone | None = Field(None, alias="recordings.timezone")
    events_only: Flag | None = Field(None, alias="recordings.events")
    record: Flag = False
    record_folder: Path | None = Field(None, alias="record.folder")
    record_days: PositiveFloat = Field(7, alias="record.days")
    record_gb: PositiveFloat = Field(10, alias="record.gb")
    motion: str | None = None

    @field_validator("recordings")
    @classmethod
    def _is_a_pattern(cls, pattern: str) -> str:
        PathPattern(pattern, UTC)
        return pattern

    @field_validator("motion")
    @classmethod
    def _is_a_datapoint(cls, name: str) -> str:
        try:
            return parse_name(name)
        except Refused:
            raise ValueError("expected the name of one datapoint") from None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not self.url and not self.recordings:
            raise ValueError("expected a url, recordings, or both")
        if self.password.get_secret_value() and not self.user:
            raise ValueError("a password needs a user")
        if self.preset and (not self.recordings or re.search("[%*]", self.recordings)):
            raise ValueError("with recordings.preset, recordings is the recorder's folder and no pattern")
        if self.record and (self.recordings or self.on_demand):
            raise ValueError("record needs a url that stays connected, and takes the place of recordings")
        if self.transport == "udp" and not (self.url or "").lower().startswith("rtsp:"):
            raise ValueError("transport = udp is only for rtsp://")
        return self

    @property
    def url_with_login(self) -> str:
        url = urlsplit(self.url or "")
        if self.user:
            login = f"{quote(self.user, safe='')}:{quote(self.password.get_secret_value(), safe='')}"
            url = url._replace(netloc=f"{login}@{url.netloc.rpartition('@')[2]}")
        return url.geturl()

    @property
    def holds_events(self) -> bool:
        return self.preset in ("motion", "motion_stills") if self.events_only is None else self.events_only

    def own_recordings(self, home: Path) -> Path:
        return home / self.record_folder if self.record_folder else recordings_folder(home, self.name)

    def archive(self, home: Path, site_zone: tzinfo) -> PathPattern | None:
        if self.record:
            return PathPattern(recorder_pattern(self.own_recordings(home), self.name), UTC)
        if not self.recordings:
            return None
        layout = _PRESETS[self.preset].format(name=escaped(self.recorder_name or self.name)) if self.preset else ""
        zone = self.recordings_timezone or (UTC if self.preset == "frigate" else site_zone)
        return PathPattern(str(Path(escaped(home), self.recordings, layout)), zone)


def read_camera(name: str, entries: Entries, where: str) -> CameraSettings:
    options, regions, masks = {}, {}, []
    for option, entry in entries.items():
        if not re.fullmatch(SHAPE_OPTION, option):
            options[option] = entry
            continue
        if not entry.value:  # a mask that somebody believes in must not be missing
            raise ConfigError(entry.problem("is empty; give its position, or remove the line"))
        kind, _, label = option.partition(".")
        shape = properties.validate(_Shape, {kind: entry}, where)
        if shape.region:
            regions[label] = shape.region
        elif shape.mask:
            masks.append(shape.mask)
    return properties.validate(CameraSettings, options, where, name=name, regions=regions, masks=tuple(masks))

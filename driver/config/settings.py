"""The sections of config/aigen.ini for the site, the line protocol, the limits and the I/O servers."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr

from driver.config.properties import Section
from driver.config.tasks import TaskSettings
from driver.config.values import NO_SECRET, Address, AnyCase, Flag, Listen, Off, PathList, Zone
from resolvers.limits import Limits

FILE = "config/aigen.ini"
_A_CENTURY = 100 * 365 * 24 * 60


class LineSettings(Section):
    listen: Listen = Address("127.0.0.1", 7710)
    password: SecretStr = NO_SECRET
    serial: Annotated[str | None, Off] = None
    baud: int = Field(115_200, ge=50, le=4_000_000, alias="serial.baud")
    rtscts: Flag = Field(False, alias="serial.rtscts")
    serial_description: str = Field("", alias="serial.description")

    @property
    def address(self) -> Address | None:
        """None if the line protocol is off, as it is without a password."""
        return self.listen if self.password.get_secret_value() else None


class LimitSettings(Section):
    line_bytes: int = Field(2**20, ge=1024)
    connections: PositiveInt = 500
    sessions: PositiveInt = 10_000
    history_mb: PositiveFloat = 256
    datapoints: PositiveInt = 1_000_000
    values_mb: PositiveFloat = 128
    attachments: PositiveInt = Limits().attachments
    file_mb: PositiveFloat = Limits().file_mb
    megapixels: PositiveFloat = Limits().megapixels
    unpacked_mb: PositiveFloat = Limits().unpacked_mb
    tool_result_bytes: int = Field(32 * 1024, ge=1024)
    tool_seconds: PositiveFloat = 60

    @property
    def for_attachments(self) -> Limits:
        return Limits(self.attachments, self.file_mb, self.megapixels, self.unpacked_mb)


class SiteSettings(Section):
    timezone: Zone | None = None
    root: Path = Field(Path(), alias="hsyco.root")
    rules: Annotated[list[str], PathList] = Field([])
    attach_roots: Annotated[list[Path], PathList] = Field([], alias="attach.roots")
    catalog: Path | None = None
    docs_folders: Annotated[list[Path], PathList] = Field([], alias="docs.folders")
    files_folders: Annotated[list[Path], PathList] = Field([], alias="files.folders")
    log_days: NonNegativeInt = Field(30, alias="log.days")
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = Field("info", alias="log.level")


class IOServerSettings(Section):
    name: str = Field(exclude=True)
    tasks: tuple[TaskSettings, ...] = Field((), exclude=True)
    profile: Annotated[str, AnyCase]
    model: Annotated[Literal["base", "advanced"], AnyCase] = "base"
    max_output_tokens: PositiveInt = Field(1024, alias="maxoutputtokens")
    system: str = ""
    parallel_tools: Flag = Field(True, alias="tools.parallel")
    max_tool_rounds: PositiveInt = Field(8, alias="tools.maxrounds")
    timeout_minutes: float = Field(0, ge=0, le=_A_CENTURY, alias="session.timeout")
    persist: Flag = Field(False, alias="session.persist")
    history: Flag = True
    max_history: NonNegativeInt = Field(8, alias="history.maxsize")
    busy: Annotated[Literal["ignore", "queue", "latest"], AnyCase] = "ignore"
    busy_size: int = Field(8, ge=1, le=1_000, alias="busy.size")
    busy_seconds: float = Field(120, gt=0, le=86_400, alias="busy.expiry")
    picture_minutes: float = Field(10, ge=0, le=7 * 24 * 60, alias="picture.minutes")
    picture_mqtt: Flag = Field(False, alias="picture.mqtt")
    loopguard: NonNegativeInt = 5
    description: str = ""

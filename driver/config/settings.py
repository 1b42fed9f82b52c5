"""config/aigen.ini: the site, its listeners, I/O servers and cameras."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr

from driver.config import properties
from driver.config.assistant import AssistantSettings
from driver.config.audit import AuditSettings, MetricsSettings
from driver.config.cameras import SHAPE_OPTION, CameraSettings, read_camera
from driver.config.history import DataloggerSettings, DatasourceSettings, TimelineSettings
from driver.config.hsyco import HsycoSettings
from driver.config.mcp import McpClientSettings, McpSettings
from driver.config.mqtt import MIRROR_NAME, MirrorSettings, MqttSettings
from driver.config.properties import ConfigError, Entries, S, Section
from driver.config.tasks import TaskSettings, read_task, take_tasks, task_keys_like
from driver.config.values import NAME, NO_SECRET, Address, AnyCase, Flag, Listen, Off, PathList, Zone
from driver.config.web import ClientUserSettings, HttpSettings, ManagerSettings
from resolvers.limits import Limits
from resolvers.tokens import CAMERA_NAME

FILE = "config/aigen.ini"
_RESERVED_NAMES = ("assistant", "camera", "driver", "mcp", "ui")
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


@dataclass(frozen=True, slots=True)
class SettingsFile:
    """Its keys are checked on reading and its values on use, so that a client needs no camera's password."""

    path: Path
    sections: dict[str, Entries]
    ioserver_sections: dict[str, Entries]
    task_sections: dict[str, dict[str, Entries]]
    camera_sections: dict[str, Entries]
    mirror_sections: dict[str, Entries]
    datalogger_sections: dict[str, Entries]
    datasource_sections: dict[str, Entries]
    client_user_sections: dict[str, Entries]
    mcp_client_sections: dict[str, Entries]

    def site(self) -> SiteSettings:
        return properties.validate(SiteSettings, self.sections[""], f"{self.path}: ")

    def line(self) -> LineSettings:
        return properties.validate(LineSettings, self.sections["line."], f"{self.path}: line.")

    def limits(self) -> LimitSettings:
        return properties.validate(LimitSettings, self.sections["limits."], f"{self.path}: limits.")

    def hsyco(self) -> HsycoSettings:
        return properties.validate(HsycoSettings, self.sections["hsyco."], f"{self.path}: hsyco.")

    def mqtt(self) -> MqttSettings:
        return properties.validate(MqttSettings, self.sections["mqtt."], f"{self.path}: mqtt.")

    def http(self) -> HttpSettings:
        return properties.validate(HttpSettings, self.sections["http."], f"{self.path}: http.")

    def manager(self) -> ManagerSettings:
        return properties.validate(ManagerSettings, self.sections["manager."], f"{self.path}: manager.")

    def assistant(self) -> AssistantSettings:
        return properties.validate(AssistantSettings, self.sections["assistant."], f"{self.path}: assistant.")

    def mcp(self) -> McpSettings:
        return properties.validate(McpSettings, self.sections["mcp."], f"{self.path}: mcp.")

    def audit(self) -> AuditSettings:
        return properties.validate(AuditSettings, self.sections["audit."], f"{self.path}: audit.")

    def metrics(self) -> MetricsSettings:
        return properties.validate(MetricsSettings, self.sections["metrics."], f"{self.path}: metrics.")

    def client_users(self) -> list[ClientUserSettings]:
        return self._family(ClientUserSettings, "client.user", self.client_user_sections)

    def mcp_clients(self) -> list[McpClientSettings]:
        return self._family(McpClientSettings, "mcp.client", self.mcp_client_sections)

    def mirrors(self) -> list[MirrorSettings]:
        mirrors = []
        for name, entries in self.mirror_sections.items():
            where = f"{self.path}: mqtt.mirror.{name}"
            if (root := name.partition(".")[0]) in (*_RESERVED_NAMES, *self.ioserver_sections):
                raise ConfigError(f"{where}: other datapoints start with {root}; choose another name")
            if not self.mqtt().url:
                raise ConfigError(f"{where}: mqtt.url is missing")
            mirrors.append(properties.validate(MirrorSettings, entries, f"{where}.", name=name))
        return mirrors

    def timeline(self) -> TimelineSettings:
        return properties.validate(TimelineSettings, self.sections["timeline."], f"{self.path}: timeline.")

    def dataloggers(self) -> list[DataloggerSettings]:
        return self._family(DataloggerSettings, "datalogger", self.datalogger_sections)

    def datasources(self) -> list[DatasourceSettings]:
        return self._family(DatasourceSettings, "datasource", self.datasource_sections)

    def ioservers(self) -> list[IOServerSettings]:
        for name in self.ioserver_sections:
            if name in _RESERVED_NAMES:
                raise ConfigError(f"{self.path}: ioserver.{name}: other datapoints have this name; choose another")
        for name, tasks in self.task_sections.items():
            if name not in self.ioserver_sections:
                entry = next(entry for entries in tasks.values() for entry in entries.values())
                raise ConfigError(entry.problem(f"there is no I/O server {name}; it needs ioserver.{name}.profile"))
        servers = self._family(IOServerSettings, "ioserver", self.ioserver_sections)
        return [server.model_copy(update={"tasks": self._tasks(server.name)}) for server in servers]

    def cameras(self) -> list[CameraSettings]:
        sections = self.camera_sections
        cameras = [read_camera(name, entries, f"{self.path}: camera.{name}.") for name, entries in sections.items()]
        for camera in cameras:
            for region in camera.regions:
                if f"{camera.name}.{region}".lower() in map(str.lower, sections):
                    entry = sections[camera.name][f"region.{region}"]
                    raise ConfigError(entry.problem(f"cam:{camera.name}.{region} means another camera already"))
        return cameras

    def _tasks(self, ioserver: str) -> tuple[TaskSettings, ...]:
        return tuple(
            read_task(name, entries, f"{self.path}: ioserver.{ioserver}.task.{name}.")
            for name, entries in self.task_sections.get(ioserver, {}).items()
        )

    def _family(self, section: type[S], prefix: str, family: dict[str, Entries]) -> list[S]:
        return [
            properties.validate(section, entries, f"{self.path}: {prefix}.{name}.", name=name)
            for name, entries in family.items()
        ]


_SECTIONS = {
    "": SiteSettings.options(),
    "line.": LineSettings.options(),
    "limits.": LimitSettings.options(),
    "hsyco.": HsycoSettings.options(),
    "mqtt.": MqttSettings.options(),
    "timeline.": TimelineSettings.options(),
    "http.": HttpSettings.options(),
    "manager.": ManagerSettings.options(),
    "assistant.": AssistantSettings.options(),
    "mcp.": McpSettings.options(),
    "audit.": AuditSettings.options(),
    "metrics.": MetricsSettings.options(),
}
_FAMILIES = {
    "ioserver.": IOServerSettings.options(),
    "datalogger.": DataloggerSettings.options(),
    "datasource.": DatasourceSettings.options(),
    "client.user.": ClientUserSettings.options(),
    "mcp.client.": McpClientSettings.options(),
}


def read_settings(path: Path, warnings: list[str], data: bytes | None = None) -> SettingsFile:
    entries = properties.read(path, warnings, data)
    sections = {prefix: properties.take(entries, prefix, options) for prefix, options in _SECTIONS.items()}
    ioservers, *others = (
        _folded(properties.take_family(entries, prefix, NAME, options)) for prefix, options in _FAMILIES.items()
    )
    shortest_name = rf"(?={CAMERA_NAME}\.)[\w.-]*?\w"
    cameras = properties.take_family(entries, "camera.", shortest_name, CameraSettings.options(), SHAPE_OPTION)
    mirrors = properties.take_family(entries, "mqtt.mirror.", MIRROR_NAME, MirrorSettings.options())
    tasks = take_tasks(entries)
    for key, entry in entries.items():
        raise ConfigError(properties.unknown(entry, _keys_like(key)))
    return SettingsFile(path, sections, ioservers, tasks, cameras, _folded(mirrors), *others)


def _folded(family: dict[str, Entries]) -> dict[str, Entries]:
    return {name.lower(): section for name, section in family.items()}


def _keys_like(key: str) -> Iterator[str]:
    yield from (prefix + option for prefix, options in _SECTIONS.items() for option in options)
    yield from task_keys_like(key)
    parts = key.split(".")
    for name in {"<name>", *(".".join(parts[1:end]) for end in range(2, len(parts))), *parts[2:3]}:
        if re.fullmatch(NAME, name) or name == "<name>":
            yield from (f"{prefix}{name}.{option}" for prefix, options in _FAMILIES.items() for option in options)
        if re.fullmatch(CAMERA_NAME, name) or name == "<name>":
            shapes = (f"{kind}.{parts[-1]}" for kind in ("region", "mask"))
            yield from (f"camera.{name}.{option}" for option in (*CameraSettings.options(), *shapes))
    mirror = ".".join(parts[2:-1]) or "<name>"
    yield from (f"mqtt.mirror.{mirror}.{option}" for option in MirrorSettings.options())

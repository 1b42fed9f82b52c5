"""Reads config/aigen.ini, and sorts its keys into sections."""

import re
from collections.abc import Iterator
from pathlib import Path

from driver.config import properties
from driver.config.assistant import AssistantSettings
from driver.config.audit import AuditSettings, MetricsSettings
from driver.config.cameras import SHAPE_OPTION, CameraSettings, read_camera
from driver.config.history import DataloggerSettings, DatasourceSettings, TimelineSettings
from driver.config.hsyco import HsycoSettings
from driver.config.mcp import McpClientSettings, McpSettings
from driver.config.mqtt import MIRROR_NAME, MirrorSettings, MqttSettings
from driver.config.properties import ConfigError, Entries, S, Section
from driver.config.settings import FILE, IOServerSettings, LimitSettings, LineSettings, SiteSettings
from driver.config.tasks import TaskSettings, read_task, take_tasks, task_keys_like
from driver.config.values import NAME
from driver.config.web import ClientUserSettings, HttpSettings, ManagerSettings
from resolvers.tokens import CAMERA_NAME

_RESERVED_NAMES = ("assistant", "camera", "driver", "mcp", "ui")
# Keys are <prefix><option>.
SECTIONS: dict[type[Section], str] = {
    SiteSettings: "",
    LineSettings: "line.",
    LimitSettings: "limits.",
    HsycoSettings: "hsyco.",
    MqttSettings: "mqtt.",
    TimelineSettings: "timeline.",
    HttpSettings: "http.",
    ManagerSettings: "manager.",
    AssistantSettings: "assistant.",
    McpSettings: "mcp.",
    AuditSettings: "audit.",
    MetricsSettings: "metrics.",
}
# Keys are <prefix><name>.<option>. The names of cameras, mirrors and tasks have rules of their own.
_FAMILIES: dict[type[Section], str] = {
    IOServerSettings: "ioserver.",
    DataloggerSettings: "datalogger.",
    DatasourceSettings: "datasource.",
    ClientUserSettings: "client.user.",
    McpClientSettings: "mcp.client.",
}


class SettingsFile:
    """Its keys are checked on reading and its values on use, so that a client needs no camera's password."""

    def __init__(self, home: Path, data: bytes | None = None) -> None:
        """`data` stands for the file's content. Raises ConfigError, as its methods do."""
        self.path, self.warnings = home / FILE, list[str]()
        entries = properties.read(self.path, self.warnings, data)
        self.sections = {kind: properties.take(entries, prefix, kind.options()) for kind, prefix in SECTIONS.items()}
        self.families = {
            kind: _folded(properties.take_family(entries, prefix, NAME, kind.options()))
            for kind, prefix in _FAMILIES.items()
        }
        shortest = rf"(?={CAMERA_NAME}\.)[\w.-]*?\w"
        self._cameras = properties.take_family(entries, "camera.", shortest, CameraSettings.options(), SHAPE_OPTION)
        self._mirrors = _folded(properties.take_family(entries, "mqtt.mirror.", MIRROR_NAME, MirrorSettings.options()))
        self.tasks = take_tasks(entries)
        for key, entry in entries.items():
            raise ConfigError(properties.unknown(entry, keys_like(key)))

    def drop_variables(self) -> None:
        """For what reads no secret: its sections and cameras then need nothing from the environment."""
        for section in *self.sections.values(), *self._cameras.values():
            for option in [option for option in section if option.endswith("_env")]:
                del section[option]

    def section(self, kind: type[S]) -> S:
        return properties.validate(kind, self.sections[kind], f"{self.path}: {SECTIONS[kind]}")

    def member(self, kind: type[S], name: str) -> S:
        where = f"{self.path}: {_FAMILIES[kind]}{name}."
        return properties.validate(kind, self.families[kind][name], where, name=name)

    def family(self, kind: type[S]) -> list[S]:
        return [self.member(kind, name) for name in self.families[kind]]

    def mirrors(self) -> list[MirrorSettings]:
        mirrors = []
        for name, entries in self._mirrors.items():
            where = f"{self.path}: mqtt.mirror.{name}"
            if (root := name.partition(".")[0]) in (*_RESERVED_NAMES, *self.families[IOServerSettings]):
                raise ConfigError(f"{where}: other datapoints start with {root}; choose another name")
            if not self.section(MqttSettings).url:
                raise ConfigError(f"{where}: mqtt.url is missing")
            mirrors.append(properties.validate(MirrorSettings, entries, f"{where}.", name=name))
        return mirrors

    def ioservers(self) -> list[IOServerSettings]:
        for name in self.families[IOServerSettings]:
            if name in _RESERVED_NAMES:
                raise ConfigError(f"{self.path}: ioserver.{name}: other datapoints have this name; choose another")
        for name, tasks in self.tasks.items():
            if name not in self.families[IOServerSettings]:
                entry = next(entry for entries in tasks.values() for entry in entries.values())
                raise ConfigError(entry.problem(f"there is no I/O server {name}; it needs ioserver.{name}.profile"))
        servers = self.family(IOServerSettings)
        return [server.model_copy(update={"tasks": self._tasks_of(server.name)}) for server in servers]

    def cameras(self) -> list[CameraSettings]:
        sections = self._cameras
        cameras = [read_camera(name, entries, f"{self.path}: camera.{name}.") for name, entries in sections.items()]
        for camera in cameras:
            for region in camera.regions:
                if f"{camera.name}.{region}".lower() in map(str.lower, sections):
                    entry = sections[camera.name][f"region.{region}"]
                    raise ConfigError(entry.problem(f"cam:{camera.name}.{region} means another camera already"))
        return cameras

    def _tasks_of(self, ioserver: str) -> tuple[TaskSettings, ...]:
        return tuple(
            read_task(name, entries, f"{self.path}: ioserver.{ioserver}.task.{name}.")
            for name, entries in self.tasks.get(ioserver, {}).items()
        )


def _folded(family: dict[str, Entries]) -> dict[str, Entries]:
    return {name.lower(): section for name, section in family.items()}


def keys_like(key: str) -> Iterator[str]:
    """The known keys that an unknown one may have meant."""
    yield from (prefix + option for kind, prefix in SECTIONS.items() for option in kind.options())
    yield from task_keys_like(key)
    parts = key.split(".")
    for name in {"<name>", *(".".join(parts[1:end]) for end in range(2, len(parts))), *parts[2:3]}:
        if re.fullmatch(NAME, name) or name == "<name>":
            yield from (f"{prefix}{name}.{option}" for kind, prefix in _FAMILIES.items() for option in kind.options())
        if re.fullmatch(CAMERA_NAME, name) or name == "<name>":
            shapes = (f"{kind}.{parts[-1]}" for kind in ("region", "mask"))
            yield from (f"camera.{name}.{option}" for option in (*CameraSettings.options(), *shapes))
    mirror = ".".join(parts[2:-1]) or "<name>"
    yield from (f"mqtt.mirror.{mirror}.{option}" for option in MirrorSettings.options())

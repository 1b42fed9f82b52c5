"""What an installation's configuration names on its machine. No secret is read, so no `_env` variable is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from glob import has_magic
from itertools import takewhile
from pathlib import Path

from driver.config import profiles, properties, settings
from driver.config.history import DatasourceSettings
from driver.config.mqtt import MqttSettings
from driver.config.settings_file import SettingsFile
from driver.config.web import HttpSettings
from resolvers.cameras.pattern import PathPattern


@dataclass(frozen=True, slots=True)
class Layout:
    home: Path
    root: Path
    # Files and folders, by the option that names them.
    written: list[tuple[str, Path]] = field(default_factory=list)
    read: list[tuple[str, Path]] = field(default_factory=list)
    recorded: list[tuple[str, Path]] = field(default_factory=list)
    recordings: list[PathPattern] = field(default_factory=list)  # other recorders' too
    ports: list[int] = field(default_factory=list)
    serial: str | None = None
    variables: list[str] = field(default_factory=list)  # the options that end in _env

    def is_inside(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.home.resolve())


def layout_of(home: Path) -> Layout:
    """Raises ConfigError."""
    file = SettingsFile(home)
    file.drop_variables()
    site, line = file.section(settings.SiteSettings), file.section(settings.LineSettings)
    http, mqtt, cameras = file.section(HttpSettings), file.section(MqttSettings), file.cameras()
    written = {
        "hsyco.root": [site.root],
        "files.folders": site.files_folders,
        "rules": [_folder_of(Path(pattern)) for pattern in site.rules],
    }
    read: dict[str, Sequence[Path | None]] = {
        "catalog": [site.catalog],
        "docs.folders": site.docs_folders,
        "http.tls.certificate": [http.certificate],
        "http.tls.key": [http.key],
        "mqtt.certificate": [mqtt.certificate],
        "mqtt.client.certificate": [mqtt.client_certificate],
        "mqtt.client.key": [mqtt.client_key],
        **{f"datasource.{source.name}.file": [source.file] for source in file.family(DatasourceSettings)},
        **{f"camera.{c.name}.certificate": [Path(c.certificate)] for c in cameras if c.certificate},
    }
    return Layout(
        home,
        home / site.root,
        written=[(option, home / path) for option, paths in written.items() for path in paths],
        read=[(option, home / path) for option, paths in read.items() for path in paths if path],
        recorded=[(f"camera.{c.name}.record.folder", c.own_recordings(home)) for c in cameras if c.record],
        recordings=[pattern for camera in cameras if (pattern := camera.archive(home, UTC))],
        ports=[address.port for address in (line.listen, http.listen) if address],
        serial=line.serial,
        variables=list(_variables(home)),
    )


def _folder_of(pattern: Path) -> Path:
    return Path(*takewhile(lambda part: not has_magic(part), pattern.parent.parts))


def _variables(home: Path) -> Iterator[str]:
    """Not their values, which by mistake may be the secrets themselves."""
    for name in settings.FILE, profiles.FILE:
        entries = properties.read(home / name, [])
        yield from (key for key, entry in entries.items() if key.endswith("_env") and entry.value)

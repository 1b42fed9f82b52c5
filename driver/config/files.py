"""The two configuration files as they are on disk, and their replacement."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

from driver.config import profiles, properties, settings
from driver.config.document import Document
from driver.config.load import Config, load
from driver.config.properties import ConfigError, Entries, Section
from driver.config.values import NAME
from state.disk import is_read_only, replace_shared

Kind = Literal["profiles", "ioservers"]


class Family(NamedTuple):
    file: str
    prefix: str
    section: type[Section]
    options: Collection[str]


FAMILIES: dict[Kind, Family] = {
    "profiles": Family(profiles.FILE, "", profiles.Profile, profiles.OPTIONS),
    "ioservers": Family(settings.FILE, "ioserver.", settings.IOServerSettings, settings.IOServerSettings.options()),
}


class ChangedError(ConfigError):
    def __init__(self) -> None:
        super().__init__("the files have changed since this page read them, so nothing was saved")


@dataclass(frozen=True, slots=True)
class Files:
    """Their content, saved or not."""

    home: Path
    data: dict[Kind, bytes]

    @classmethod
    def read(cls, home: Path) -> Self:
        return cls(home, {kind: properties.content(home / family.file) for kind, family in FAMILIES.items()})

    def path(self, kind: Kind) -> Path:
        return self.home / FAMILIES[kind].file

    def having(self, kind: Kind, data: bytes) -> "Files":
        return Files(self.home, self.data | {kind: data})

    def load(self) -> Config:
        return load(self.home, self.data["ioservers"], self.data["profiles"])

    def entries(self, kind: Kind) -> Entries:
        return properties.read(self.path(kind), [], self.data[kind])

    def sections(self, kind: Kind) -> dict[str, Entries]:
        """By name, in the file's order."""
        family = FAMILIES[kind]
        found = properties.take_family(self.entries(kind), family.prefix, NAME, family.options)
        return {name.lower(): section for name, section in found.items()}

    def document(self, kind: Kind) -> Document:
        return Document(self.data[kind], FAMILIES[kind].prefix, FAMILIES[kind].options)

    def obstacle(self, kind: Kind) -> str:
        """Why the file cannot be saved, if it cannot."""
        path = self.path(kind).resolve()
        for place in path, path.parent:
            if is_read_only(place):
                return f"{place} is read-only for the driver: let the driver's user write there, or edit it by hand"
        return ""

    def save(self, steps: list["Files"]) -> None:
        """Goes through the steps, each of which differs in one file at most. A failure takes them back."""
        if Files.read(self.home) != self:
            raise ChangedError
        writes = [
            (kind, before.data[kind], after.data[kind])
            for before, after in zip([self, *steps], steps, strict=False)
            for kind in FAMILIES
            if before.data[kind] != after.data[kind]
        ]
        if obstacle := next(filter(None, (self.obstacle(kind) for kind, _, _ in writes)), None):
            raise ConfigError(obstacle)
        for done, (kind, _, data) in enumerate(writes):
            try:
                replace_shared(self.path(kind), data)
            except OSError as error:
                with suppress(OSError):
                    for written, earlier, _ in reversed(writes[:done]):
                        replace_shared(self.path(written), earlier)
                raise ConfigError(f"cannot write {self.path(kind)}: {error.strerror}") from error

"""The configuration files as they are saved, without comments or secrets. Nothing unmasked leaves this module."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from driver.config import profiles, properties, settings
from driver.config.load import Config
from driver.config.properties import ConfigError
from driver.site.files.text import printable
from driver.tools.installation.masking import masked
from resolvers.errors import Unavailable
from resolvers.limits import MB

OURS, PROFILES, HSYCO = "aigen.ini", "aigen_profiles.ini", "hsyco.ini"
_PATHS = {OURS: settings.FILE, PROFILES: profiles.FILE}
_MAX_MB = 1
_UNREAD = "[this line is not key = value in UTF-8, and is not shown]"
# A stray piece of a password, such as admin:1234 or YWJj==, must not pass for a key.
_PAIR = re.compile(r"(\w[\w.-]{0,200}+)\s*+(?:=(?!=)|:\s)\s*+(.*)")
_ESCAPE = re.compile(r"\\(?:u(?![dD][89a-fA-F])([\da-fA-F]{4})|([:=#! ]))")


class Setting(NamedTuple):
    line: int
    key: str
    value: str


class IniFile(NamedTuple):
    name: str
    settings: list[Setting]
    problem: str = ""  # why there are none
    unread_lines: Sequence[int] = ()

    def as_text(self) -> str:
        """Each setting is on its own line of the file, and comments are blank."""
        lines = {setting.line: printable(f"{setting.key} = {setting.value}") for setting in self.settings}
        lines |= dict.fromkeys(self.unread_lines, _UNREAD)
        return "".join(f"{lines.get(number, '')}\n" for number in range(1, max(lines, default=0) + 1))


def read_all(config: Config, names: Iterable[str]) -> list[IniFile]:
    return [read(config, name) for name in names]


def read(config: Config, name: str) -> IniFile:
    try:
        found = list(_hsyco(config) if name == HSYCO else _ours(config, name))
    except (ConfigError, Unavailable) as error:
        return IniFile(name, [], f"{name} cannot be read: {config.secrets.mask(str(error))}")
    except OSError as error:
        return IniFile(name, [], f"{name} cannot be read: {str(error.strerror).lower()}")
    last = {setting.key.lower(): setting for setting in found if isinstance(setting, Setting)}
    shown = [
        Setting(line, key, masked(key.partition(".")[2] or key if name == PROFILES else key, value, config.secrets))
        for line, key, value in sorted(last.values())
        if value
    ]
    return IniFile(name, shown, unread_lines=[line for line in found if isinstance(line, int)])


def _ours(config: Config, name: str) -> Iterator[Setting | int]:
    for entry in properties.read(config.home / _PATHS[name], []).values():
        yield Setting(entry.line, entry.key, entry.value) if re.fullmatch(r"\w[\w.-]*", entry.key) else entry.line


def _hsyco(config: Config) -> Iterator[Setting | int]:
    """Its syntax is not published. This takes Java properties in UTF-8, and gives the number of any other line."""
    paths = [path for path in (config.root / "config" / HSYCO, config.root / HSYCO) if path.is_file()]
    if not paths:
        raise Unavailable("there is none in hsyco.root or its config folder, so HSYCO's own settings are unknown")
    with max(paths, key=os.path.getmtime).open(encoding="utf-8-sig", errors="replace") as file:
        if os.fstat(file.fileno()).st_size > _MAX_MB * MB:
            raise Unavailable(f"it is larger than {_MAX_MB} MB")
        lines = enumerate(map(str.strip, file), 1)
        for number, line in lines:
            pieces = []
            while (len(line) - len(line.rstrip("\\"))) % 2:
                pieces.append(line[:-1])
                _, line = next(lines, (0, ""))
            line = "".join([*pieces, line])
            if "\0" in line:
                raise Unavailable("it is not UTF-8 text; save the file as UTF-8")
            if line and not line.startswith(("#", "!", ";", "//", "[")):
                pair = None if "\ufffd" in line else _PAIR.fullmatch(line)
                yield Setting(number, pair[1], _ESCAPE.sub(_unescaped, pair[2])) if pair else number


def _unescaped(escape: re.Match[str]) -> str:
    return escape[2] or chr(int(escape[1], 16))

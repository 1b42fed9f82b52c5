"""The systemd unit of one installation."""

import grp
import os
import pwd
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from string import Template

from driver.config.properties import ConfigError
from driver.operation.layout import Layout
from state.home import state_folder

_SERIAL_GROUPS = ("dialout", "uucp")
_FIRST_OPEN_PORT = 1024
# Root is let into other users' files by these alone.
_ROOTS_OWN = ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER"]
_CLOSED_DEVICES = "PrivateDevices=yes\nProtectClock=yes"
_OPEN_DEVICES = "# Devices stay in view, since a serial adapter may be plugged in later, or come back as another."


def unit_of(layout: Layout, user: pwd.struct_passwd, environment: Path) -> str:
    ports = ["CAP_NET_BIND_SERVICE"] * any(port < _FIRST_OPEN_PORT for port in layout.ports)
    devices = _CLOSED_DEVICES
    if layout.serial:
        devices = f"{_OPEN_DEVICES}\nSupplementaryGroups={' '.join(_groups_of(layout.serial))}"
    # With the colon, $ is no variable. With -P, the working directory supplies no modules.
    command = [f":{sys.executable}", "-P", "-m", "driver", "run", "--home", str(layout.home)]
    return Template(files(__package__).joinpath("aigen.service").read_text("utf-8")).substitute(
        home=_quoted(str(layout.home)),
        command=" ".join(map(_quoted, command)),
        user=_literal(user.pw_name),
        environment=_literal(re.sub(r"[\\*?\[{]", r"\\\g<0>", str(environment))),
        writable="\n".join(f"ReadWritePaths={_quoted(f'-{path}')}" for path in _writable(layout)),
        devices=devices,
        ambient=" ".join(ports),
        capabilities=" ".join(ports + _ROOTS_OWN * (user.pw_uid == 0)),
    )


def warnings_of(layout: Layout, user: pwd.struct_passwd, environment: Path) -> Iterator[str]:
    if user.pw_uid == 0:
        yield "the driver would run as root; give the home to a user of its own, or name one with --user"
    elif layout.home.stat().st_uid != user.pw_uid:
        yield f"{layout.home} does not belong to {user.pw_name}; give it over with chown -R"
    for path in Path(sys.executable), layout.home:
        if closed := next((folder for folder in path.resolve().parents if not _may_enter(user, folder)), None):
            yield f"{user.pw_name} cannot reach {path}, because {closed} is closed to that user"
    for option, path in layout.written + layout.recorded:
        if not layout.is_inside(path) and not os.path.lexists(path):
            yield f"make {path} ({option}) for {user.pw_name} before the service starts, or it cannot be written"
    if layout.variables:
        yield f"{environment} must set the variables of {', '.join(layout.variables)}, in lines of NAME=value"


def _writable(layout: Layout) -> list[Path]:
    """Where links lead, too: the state may be on another disk, and the settings page writes through a link."""
    own = [layout.home, layout.home / "config", state_folder(layout.home)]
    own += [path.resolve().parent if path.is_file() else path for folder in own[1:] for path in folder.glob("*")]
    paths = {path.resolve() for path in (*own, *(path for _, path in layout.written + layout.recorded))}
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def _groups_of(device: str) -> list[str]:
    """The usual ones too, as the device may not be plugged in. One that does not exist would stop the start."""
    names = []
    with suppress(OSError, KeyError):
        names.append(Path(device).group())
    for name in _SERIAL_GROUPS:
        with suppress(KeyError):
            names.append(grp.getgrnam(name).gr_name)
    return [_literal(name) for name in dict.fromkeys(names) if name != "root"]


def _may_enter(user: pwd.struct_passwd, folder: Path) -> bool:
    status = folder.stat()
    is_member = status.st_gid in os.getgrouplist(user.pw_name, user.pw_gid)
    return user.pw_uid in (0, status.st_uid) or bool(status.st_mode & (0o010 if is_member else 0o001))


def _literal(text: str) -> str:
    if not text.isprintable():
        raise ConfigError(f"systemd cannot be given {text!r}; use a name of printable characters")
    return text.replace("%", "%%")


def _quoted(text: str) -> str:
    word = _literal(text)
    return word if re.fullmatch(r"[\w/:.%+-]+", word) else '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'

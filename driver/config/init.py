"""Writes a new home's configuration."""

import secrets
from importlib.resources import files
from pathlib import Path
from string import Template

from driver.config import profiles, settings
from driver.config.load import machine_zone
from driver.config.properties import ConfigError
from state.disk import make_folder, private


def write_templates(home: Path) -> dict[Path, bool]:
    """For each file, whether it was written; one that exists is kept."""
    values = {
        name: secrets.token_urlsafe(24) for name in ("line_password", "manager_password", "occupant_password", "token")
    }
    values["timezone"] = _zone_name(home)
    written = {}
    for path in home / settings.FILE, home / profiles.FILE:
        text = Template(files(__package__).joinpath("templates", path.name).read_text("utf-8")).substitute(values)
        try:
            make_folder(path.parent)
            written[path] = not path.exists()
            if written[path]:
                with open(path, "x", encoding="utf-8", opener=private) as file:
                    file.write(text)
        except OSError as error:
            raise ConfigError(f"cannot write {path}: {error.strerror}") from error
    return written


def _zone_name(home: Path) -> str:
    name = str(machine_zone(home / settings.FILE))
    return "" if name == "local" else name  # a zone file with no name: an empty value keeps using it

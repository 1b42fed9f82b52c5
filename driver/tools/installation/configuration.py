"""The configuration: aigen's own, and HSYCO's where hsyco.ini is at hand."""

import asyncio
import re
from collections.abc import Mapping
from typing import NamedTuple

from driver.config.load import Config
from driver.config.properties import Section
from driver.tools.installation import ini
from driver.tools.installation.masking import masked
from driver.tools.installation.rows import Filter
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import tool

Options = dict[str, str]


class Family(NamedTuple):
    """How hsyco.ini is assumed to spell one kind of thing."""

    subject: str
    list_key: str
    member_key: str


_IOSERVERS = Family("I/O servers", "ioServers", r"ioServers(?P<option>\w+)\.(?P<id>.+)")
_CAMERAS = Family("Cameras", "Cameras", r"Camera\.(?P<id>{ids}|[^.]+)\.(?P<option>.+)")
_PORTS = Family("Communication ports", "CommPorts", r"CommPort\.(?P<id>{ids}|[^.]+)\.(?P<option>.+)")


class ConfigurationTools:
    def __init__(self, config: Config, show: Presenter) -> None:
        self._config, self._show = config, show

    @tool
    async def config_get(self, wanted: Filter, caller: Caller) -> str:
        """Look up saved settings in hsyco.ini and aigen's configuration, by a word of the key or value."""
        return await asyncio.to_thread(self._settings, wanted)

    @tool
    async def config_ioservers(self, wanted: Filter, caller: Caller) -> str:
        """List the configured I/O servers, with their connection settings and descriptions."""
        ours = {}
        for server in self._config.ioservers:
            profile = self._config.profiles[server.profile]
            connection = {"type": "AIGEN", "provider": profile.provider, "base_url": profile.url}
            ours[server.name] = connection | _options(server, "profile", "model")
        return await asyncio.to_thread(self._listed, _IOSERVERS, ours, wanted)

    @tool
    async def config_cameras(self, wanted: Filter, caller: Caller) -> str:
        """List the configured cameras, with their addresses, recording and PTZ settings and descriptions."""
        ours = {}
        for camera in self._config.cameras:
            shapes = {"regions": " ".join(camera.regions), "privacy masks": str(len(camera.masks) or "")}
            ours[camera.name] = _options(camera, "record") | shapes | {"PTZ": "not supported"}
        return await asyncio.to_thread(self._listed, _CAMERAS, ours, wanted)

    @tool
    async def config_commports(self, wanted: Filter, caller: Caller) -> str:
        """List the configured serial and TCP communication ports, with their settings and descriptions."""
        line, ours = self._config.line, {}
        if line.serial:
            framing = {"baud": str(line.baud), "framing": "8N1", "rtscts": _text(line.rtscts)}
            ours["line.serial"] = {"device": line.serial, **framing, "description": line.serial_description}
        if line.address:
            ours["line.listen"] = {"type": "TCP listener", "address": str(line.address)}
        return await asyncio.to_thread(self._listed, _PORTS, ours, wanted)

    def _settings(self, wanted: Filter) -> str:
        files = ini.read_all(self._config, (ini.OURS, ini.PROFILES, ini.HSYCO))
        rows = [
            f"{file.name} | {key} | {self._show.cell(value, 2_000)}"
            for file in files
            for _, key, value in file.settings
        ]
        notes = ["A key that is not saved has its default.", *(note for file in files for note in _notes(file))]
        return wanted.page(self._show, "Saved settings", "file | key | value", rows, notes)

    def _listed(self, family: Family, ours: Mapping[str, Options], wanted: Filter) -> str:
        rows = []
        for name, options in ours.items():
            shown = {key: masked(key, value, self._config.secrets) for key, value in options.items() if value}
            rows.append(self._row(name, "aigen", shown))
        file = ini.read(self._config, ini.HSYCO)
        rows += [self._row(name, "HSYCO", options) for name, options in _members(file, family).items()]
        notes = _notes(file)
        if not file.problem and len(rows) == len(ours):
            notes.append(f"hsyco.ini has no {family.list_key} key. That spelling is assumed: try hsyco_config_get.")
        return wanted.page(self._show, family.subject, "name | run by | description | settings", rows, notes)

    def _row(self, name: str, runner: str, options: Options) -> str:
        description = next((options.pop(key) for key in list(options) if key.lower() == "description"), "")
        settings = "; ".join(f"{key}={self._show.cell(value, 500)}" for key, value in options.items())
        return f"{self._show.cell(name)} | {runner} | {self._show.cell(description or '-', 500)} | {settings or '-'}"


def _options(section: Section, *always: str) -> Options:
    """Those that the installer set."""
    return {
        field.alias or name: _text(getattr(section, name))
        for name, field in type(section).model_fields.items()
        if not field.exclude and (name in section.model_fields_set or name in always)
    }


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _members(file: ini.IniFile, family: Family) -> dict[str, Options]:
    listed = next((value for _, key, value in file.settings if key.lower() == family.list_key.lower()), "")
    ids = [id.strip() for id in listed.removesuffix("…").split(",") if id.strip()]
    spellings = {id.lower(): id for id in ids}
    members: dict[str, Options] = {id: {} for id in spellings.values()}
    any_id = "|".join(map(re.escape, sorted(ids, key=len, reverse=True))) or "(?!)"
    shape = re.compile(family.member_key.format(ids=any_id), re.IGNORECASE)
    for _, key, value in file.settings:
        if match := shape.fullmatch(key):
            id = spellings.setdefault(match["id"].lower(), match["id"])
            members.setdefault(id, {f"in {family.list_key}": "no"})[match["option"]] = value
    return members


def _notes(file: ini.IniFile) -> list[str]:
    unread = f"Lines of {file.name} that are not key = value in UTF-8, and not shown: {len(file.unread_lines)}."
    return [f"{file.problem}."] if file.problem else [unread] * bool(file.unread_lines)

import re
from datetime import time
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, NamedTuple, Union, get_args, get_origin
from zoneinfo import ZoneInfo

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from datapoints.names import Pattern
from driver.config import assistant, audit, cameras, history, hsyco, mcp, mqtt, profiles, settings, tasks, watches, web
from driver.config.values import Address
from tests.manual.pages import ROOT, rows
from tests.manual.reference.markup import choices, table

_TASK = "ioserver.<name>.task.<task>."
# By file and prefix, with the pages that explain them.
SECTIONS = {
    "aigen.ini": {
        "": (settings.SiteSettings, "configuration"),
        "line.": (settings.LineSettings, "configuration protocol"),
        "limits.": (settings.LimitSettings, "limits configuration"),
        "ioserver.<name>.": (settings.IOServerSettings, "configuration"),
        _TASK: (tasks.TaskSettings, "tasks"),
        f"{_TASK}watch.": (watches.WatchSettings, "watches"),
        "camera.<name>.": (cameras.CameraSettings, "cameras"),
        "hsyco.": (hsyco.HsycoSettings, "hsyco"),
        "mqtt.": (mqtt.MqttSettings, "mqtt"),
        "mqtt.mirror.<name>.": (mqtt.MirrorSettings, "mqtt"),
        "http.": (web.HttpSettings, "manager"),
        "manager.": (web.ManagerSettings, "manager"),
        "client.user.<name>.": (web.ClientUserSettings, "manager"),
        "assistant.": (assistant.AssistantSettings, "assistant"),
        "mcp.": (mcp.McpSettings, "mcp"),
        "mcp.client.<name>.": (mcp.McpClientSettings, "mcp"),
        "timeline.": (history.TimelineSettings, "history"),
        "datalogger.<name>.": (history.DataloggerSettings, "history"),
        "datasource.<name>.": (history.DatasourceSettings, "history"),
        "audit.": (audit.AuditSettings, "audit"),
        "metrics.": (audit.MetricsSettings, "audit"),
    },
    "aigen_profiles.ini": {
        "<profile>.": (profiles.Profile, "providers"),
        "<profile>.<tier>_": (profiles.TierSettings, "providers"),
    },
}
_KINDS = {
    bool: "`true`, `false`",
    int: "whole number",
    float: "number",
    str: "text",
    bytes: "hex digits",
    Path: "path",
    SecretStr: "secret",
    Address: "`host:port`, `off`",
    ZoneInfo: "time zone",
    Pattern: "pattern",
    time: "time of day",
}
_OPENING = """# Settings

Every key, with a link to its meaning. [Configuration](../configuration.md) has the file format. A secret can also be
given as `<key>_env = VARIABLE`. Keys that end in a name of your own are with their topic: a task's
[fields and references](../tasks.md#options), and a camera's [regions and masks](../cameras.md#regions-and-masks).
"""
_BOUNDS = {"gt": "above", "ge": "from", "le": "to"}


class Setting(NamedTuple):
    prefix: str
    option: str
    field: FieldInfo
    pages: str

    @property
    def key(self):
        return self.prefix + self.option

    @property
    def default(self):
        """As it is typed, or None where it is no one value."""
        match self.field.default:
            case bool(flag):
                return str(flag).lower()
            case int(number) | float(number):
                return None if self._is_duration else f"{number:.10g}"
            case Address() | str() as value:
                return str(value) or None
        return None

    @property
    def takes(self):
        if self._is_duration:
            return "duration"
        return "days" if self.key.endswith("watch.days") else _takes(self.field.annotation, self.field.metadata)

    @property
    def explanation(self):
        """The page and the row of its table."""
        own = re.search(r"(watch\.|<tier>_)?$", self.prefix)[0] + self.option
        pages = [page for name in self.pages.split() if (page := ROOT / f"docs/{name}.md").exists()]
        for name in self.key, own:
            for page in pages:
                for row in rows(page):
                    column, keys = next(iter(row.cells.items()))
                    if column.startswith(("Key", "Option")) and f"`{name}`" in keys:
                        return page, row
        raise LookupError(f"{self.key} is in no table of options in {self.pages}")

    @property
    def _is_duration(self):
        return "_seconds" in repr((self.field.annotation, self.field.metadata))


def settings_of(file):
    for prefix, (section, pages) in SECTIONS[file].items():
        for name, field in section.model_fields.items():
            if not field.exclude:
                yield Setting(prefix, field.alias or name, field, pages)


def page():
    yield _OPENING
    for file in SECTIONS:
        yield from (f"## {file}", "")
        yield from table(["Key", "Takes", "Default"], map(_row, settings_of(file)))


def _row(setting):
    page, row = setting.explanation
    described = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", row.cells.get("Default", ""))
    default = "required" if setting.field.is_required() else f"`{setting.default}`" if setting.default else described
    return f"[`{setting.key}`](../{page.name}{row.anchor and '#'}{row.anchor})", setting.takes, default


def _takes(kind, metadata=()):
    origin, inner = get_origin(kind), [each for each in get_args(kind) if each not in (NoneType, ...)]
    if origin is Annotated:
        return _takes(inner[0], [*metadata, *inner[1:]])
    if origin in (Union, UnionType):
        return ", ".join(_takes(each, metadata) for each in inner)
    if origin is Literal:
        return choices(inner)
    if origin:
        is_plain = inner[0] is not str and (inner[0] in _KINDS or get_origin(inner[0]))
        return f"list: {_takes(inner[0])}" if is_plain else "list"
    bounds = [(word, getattr(limit, name, None)) for limit in metadata for name, word in _BOUNDS.items()]
    return " ".join([_KINDS[kind], *(f"{word} {bound:.10g}" for word, bound in bounds if bound is not None)])

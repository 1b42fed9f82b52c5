"""The object types of objects.toml, and what is wrong with an object's attributes."""

import json
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from datapoints.names import parse_name
from datapoints.refusal import Refused, excerpt
from driver.site.projects.bindings import NUMBER, Binding, is_binding

Kind = Literal[
    "text", "number", "boolean", "choice", "color", "position", "icon", "json", "datapoint", "page", "camera", "file"
]
FRAMES = ("project", "page")  # they have none of the common attributes
_POSITION = re.compile(r"x-?\d+(\.\d+)?y-?\d+(\.\d+)?")
_COLOR = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})|[a-z]+", re.IGNORECASE)


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Attribute(_Entry):
    kind: Kind
    meaning: str
    default: str | None = None
    choices: list[str] = []
    live: bool = False
    hsyco: bool = False


class ObjectType(_Entry):
    meaning: str
    width: int = 0
    height: int = 0
    holds: bool = False
    palette: dict[str, str] = {}
    attributes: dict[str, Attribute] = {}


class Objects(_Entry):
    colors: list[str]
    icons: list[str]
    common: dict[str, Attribute]
    types: dict[str, ObjectType]


@cache
def objects() -> Objects:
    """Each type's attributes include the common ones, and its size is the default of `width` and `height`."""
    data = tomllib.loads(Path(__file__).with_name("objects.toml").read_text("utf-8"))
    for name, kind in data["types"].items():
        if name not in FRAMES:
            sizes = {side: data["common"][side] | {"default": str(kind[side])} for side in ("width", "height")}
            kind["attributes"] = data["common"] | sizes | kind.get("attributes", {})
    return Objects.model_validate(data)


def described(type_name: str) -> dict[str, Attribute]:
    """A placeholder has the common attributes."""
    known = objects()
    return known.types[type_name].attributes if type_name in known.types else known.common


def warnings(type_name: str, attributes: Mapping[str, str]) -> list[str]:
    """What would not be drawn as its author meant. None of it keeps a project from being saved."""
    if type_name not in objects().types:
        drawn = ", ".join(name for name in objects().types if name not in FRAMES)
        return [f"{excerpt(type_name)} is shown as a placeholder; the object types are {drawn}"]
    known, found = described(type_name), []
    for name, value in attributes.items():
        if name not in known:
            found.append(f"{type_name} has no attribute {excerpt(name)}, so it is kept but has no effect")
        elif fault := fault_in(known[name], value):
            found.append(f"{name}={excerpt(value)}: {fault}")
    return found


def fault_in(attribute: Attribute, value: str) -> str:
    try:
        if is_binding(value) and attribute.live:
            Binding(value)
        elif is_binding(value) and attribute.kind != "text":
            return "it cannot be a binding, since it is not a matter of looks"
        elif not _fits(attribute, value):
            return f"expected {values_of(attribute)}"
    except Refused as refusal:
        return str(refusal)
    return ""


def values_of(attribute: Attribute) -> str:
    return {
        "number": "a number",
        "boolean": "true or false",
        "choice": ", ".join(attribute.choices),
        "color": f"{', '.join(objects().colors)} (these suit light and dark), #rrggbb or a CSS colour's name",
        "position": "x<left>y<top>, such as x10y20",
        "icon": f"one of {', '.join(objects().icons)}",
        "json": "JSON",
        "datapoint": "a datapoint's name",
        "page": "a page's id",
        "camera": "a camera's name",
        "file": "a path",
    }.get(attribute.kind, "any text")


def _fits(attribute: Attribute, value: str) -> bool:
    match attribute.kind:
        case "number":
            return NUMBER.fullmatch(value) is not None
        case "boolean":
            return value.lower() in ("true", "false", "1", "0", "on", "off")
        case "choice":
            return value in attribute.choices
        case "color":
            return not value or _COLOR.fullmatch(value) is not None
        case "position":
            return _POSITION.fullmatch(value) is not None
        case "icon":
            return not value or re.sub(r"^(icon|mdi):|-outline$", "", value) in objects().icons
        case "json":
            return _is_json(value)
        case "datapoint":
            return _is_name(value)
    return True


def _is_json(value: str) -> bool:
    try:
        json.loads(value)
    except (ValueError, RecursionError):
        return False
    return True


def _is_name(value: str) -> bool:
    try:
        parse_name(value)
    except (ValueError, Refused):
        return False
    return True

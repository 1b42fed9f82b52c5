"""The UI objects that aigen draws, and their attributes."""

import asyncio
from typing import Any

from pydantic import Field, model_validator

from datapoints.refusal import excerpt
from driver.site.projects.objects import FRAMES, Attribute, objects, values_of
from driver.tools.knowledge.common import Names, Text
from driver.tools.policy import Caller
from driver.tools.tool import Arguments, ToolError, tool

_OTHERS = "HSYCO has others, which aigen shows as placeholders and saves unchanged"
_BINDINGS = (
    "A live attribute can be a binding that starts with =, such as =io('k.temp.1') > 25 ? 'bad' : 'good'."
    " Bindings have io('datapoint'), $variable, ui('id', 'attribute'), round(x, places), + - * / == != < <= > >= && ||"
    " ! ?: and ?? for a missing value."
)
_LIVE = {True: "yes", False: "no"}
_EXAMPLES = {"number": "1", "boolean": "false", "color": "warning", "position": "x10y20", "icon": "bell", "json": "[]"}


class Overview(Arguments):
    type: Text = Field("", description="Such as text or button")

    @model_validator(mode="before")
    @classmethod
    def _name_is_type(cls, given: Any) -> Any:
        if isinstance(given, dict) and "name" in given and not given.get("type"):
            return {key: value for key, value in given.items() if key != "name"} | {"type": given["name"] or ""}
        return given


class Attributes(Arguments):
    type: Text = ""
    names: Names


class ObjectReference:
    @tool
    async def object_reference(self, asked: Overview, caller: Caller) -> str:
        """Describe a type of UI object and list its attributes."""
        known = await asyncio.to_thread(objects)
        if asked.type:
            return overview(_type_name(asked.type))
        rows = [f"{name} | {kind.meaning}" for name, kind in known.types.items()]
        return "\n".join([f"aigen draws these {len(rows)} types. {_OTHERS}.", "type | what it is", *rows])

    @tool
    async def object_attrs_open(self, asked: Attributes, caller: Caller) -> str:
        """Explain attributes of a UI object type, and how to set them."""
        known = await asyncio.to_thread(objects)
        attributes = known.types[_type_name(asked.type)].attributes if asked.type else known.common
        names, entries = list(map(str.lower, asked.names)), []
        for name in names:
            if attribute := attributes.get(name):
                entries.append(_explained(name, attribute))
            else:
                owner = "of this type" if asked.type else "of all types; give the type"
                entries.append(f"{excerpt(name)} is no attribute {owner}. There are: {', '.join(attributes)}.")
        is_live = any(attributes[name].live for name in names if name in attributes)
        return "\n".join(entries + [_BINDINGS] * is_live)


def overviews() -> dict[str, str]:
    return {name: overview(name) for name in objects().types}


def overview(name: str) -> str:
    kind = objects().types[name]
    lines = [f"# UI object {name}", f"{kind.meaning}.", "attribute | values | default | live | meaning"]
    for key, each in kind.attributes.items():
        lines.append(" | ".join([key, values_of(each), each.default or "-", _LIVE[each.live], each.meaning]))
    return "\n".join(lines + [_BINDINGS] * (name not in FRAMES))


def _type_name(written: str) -> str:
    if (name := written.lower().strip("<>()/ ")) in objects().types:
        return name
    raise ToolError(f"aigen has no object type {excerpt(written)}. It has: {', '.join(objects().types)}. {_OTHERS}")


def _explained(name: str, attribute: Attribute) -> str:
    parts = [f"{name}: {attribute.meaning}.", f"Values: {values_of(attribute)}."]
    parts += [f"Default: {attribute.default}."] * bool(attribute.default)
    parts.append("HSYCO has an attribute of this name too." if attribute.hsyco else "It is aigen's own.")
    if not attribute.live:
        return " ".join([*parts, "Only the project's file sets it: no binding or UI attribute can."])
    example = attribute.choices[-1] if attribute.choices else _EXAMPLES.get(attribute.kind, "Door open")
    use = f'the rule action UISET hall.{name} = "{example}", or the datapoint ui.<project>.hall.{name}'
    return " ".join([*parts, f"It is live. For the objects with the id hall: {use}."])

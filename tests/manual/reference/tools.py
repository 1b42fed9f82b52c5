import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from driver.app.parts import open_parts
from driver.clock import system_clock
from driver.config.bundles import BUNDLES, RULES
from driver.config.load import load
from driver.tools.policy import Caller
from tests.manual.reference.markup import choices, prose, table

_SURFACES = {"ioserver": "I/O servers", "manager": "Manager", "client": "occupants", "mcp": "MCP"}


async def page():
    offers = await _offers()
    lines = ["# Tools", "", "Each tool in the words that a model gets. [Tools](../tools.md) says how to select them."]
    lines += ["Required arguments are in bold. A tool that gives pages also takes `limit`.", ""]
    for bundle in *BUNDLES, None:
        lines += [f"## {bundle}", "", f"{BUNDLES[bundle].purpose}.", ""] if bundle else ["## In no bundle", ""]
        for name in (name for name, rule in RULES.items() if next(iter(rule.bundles), None) == bundle):
            specs = {_SURFACES[surface]: offer[name] for surface, offer in offers.items() if name in offer}
            fullest = max(specs.values(), key=lambda spec: len(spec.parameters["properties"]))
            lines += [f"### {name}", "", f"{prose(fullest.description)} *For: {', '.join(specs)}.*", ""]
            if arguments := list(_arguments(fullest.parameters)):
                lines += table(["Argument", "Type", "Meaning"], arguments)
    return lines


async def _offers():
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        parts = await open_parts(
            load(home, b"timezone = UTC\nmanager.password = unused", b""), system_clock, list, stack
        )
        toolboxes = {surface: parts.catalog.toolbox(Caller(surface, frozenset(BUNDLES), "")) for surface in _SURFACES}
        return {surface: {spec.name: spec for spec in toolbox.specs} for surface, toolbox in toolboxes.items()}


def _arguments(schema, prefix=""):
    for name, argument in schema["properties"].items():
        item, bold = argument.get("items", argument), "**" * (name in schema.get("required", ()))
        kind = "list of " * ("items" in argument) + (choices(item["enum"]) if "enum" in item else item["type"])
        yield f"{bold}`{prefix}{name}`{bold}", kind, prose(argument.get("description", ""))
        if "properties" in item:
            yield from _arguments(item, f"{prefix}{name}.")

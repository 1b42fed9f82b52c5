"""How a tool is put to a model."""

from collections.abc import Collection

from driver.config.bundles import BUNDLES, RULES
from driver.tools.policy import ALWAYS_VISIBLE
from driver.tools.schema import schema_of
from driver.tools.tool import Tool
from providers.toolset import ToolSpec

_OUTSIDE_BUNDLES = "Procedures of the handbook, and earlier results"


def spec_of(tool: Tool, withheld: Collection[str] = ()) -> ToolSpec:
    schema = schema_of(tool.arguments)
    if withheld:
        schema = schema | {"properties": {n: each for n, each in schema["properties"].items() if n not in withheld}}
    rule = RULES[tool.name]
    group = rule.bundles[0] if rule.bundles else "general"
    return ToolSpec(
        tool.name,
        tool.description,
        schema,
        group,
        deferred=tool.name not in ALWAYS_VISIBLE,
        group_description=f"{BUNDLES[group].purpose if rule.bundles else _OUTSIDE_BUNDLES}.",
        writes=rule.writes,
    )

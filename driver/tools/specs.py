"""How a tool is put to a model."""

import re
from collections.abc import Collection

from driver.config.bundles import RULES
from driver.tools.policy import ALWAYS_VISIBLE
from driver.tools.schema import schema_of
from driver.tools.tool import Tool
from providers.toolset import ToolSpec

# With OpenAI's tool search, these are all that a model sees of a deferred tool until it loads the group.
GROUPS = {
    "runtime_status": "The state of the host and its devices.",
    "runtime_config": "Configuration: settings, I/O servers, cameras and ports.",
    "runtime_sessions": "Active user sessions.",
    "runtime_state": "Read and count live values: lights, sensors and other I/O, variables, UI and datasources.",
    "runtime_history": "What happened and when: timeline, logs and dataloggers.",
    "runtime_media": "Cameras, their pictures and motion, and image files.",
    "runtime_execution": "Run JavaScript to calculate.",
    "runtime_control": "Switch or set lights and other I/O, variables and UI values.",
    "runtime_events": "Errors in the EVENTS rules.",
    "runtime_files": "Read and search saved text files.",
    "runtime_source": "Read and check EVENTS and Java source.",
    "docs": "Documentation, object and code references, and icons.",
    "catalog": "The building's devices and rooms, by name.",
    "editor_project": "Read and edit UI projects in the Project Editor.",
    "editor_code": "Read and edit files in the Code Editor.",
    "session_files": "Read the user's attachments, and make files to download.",
    "client_page": "What the user's current page shows.",
    "skills": "Read and run installed skills.",
    "general": "Procedures of the handbook, and earlier results.",
}
_WRITERS = re.compile(r"hsyco_(\w+_set|\w+_apply_edits|artifact_create\w*|skill_run)")


def spec_of(tool: Tool, withheld: Collection[str] = ()) -> ToolSpec:
    schema = schema_of(tool.arguments)
    if withheld:
        schema = schema | {"properties": {n: each for n, each in schema["properties"].items() if n not in withheld}}
    group = next(iter(RULES[tool.name].bundles), "general")
    return ToolSpec(
        tool.name,
        tool.description,
        schema,
        group,
        deferred=tool.name not in ALWAYS_VISIBLE,
        group_description=GROUPS[group],
        writes=bool(_WRITERS.fullmatch(tool.name)),
    )

"""The tool bundles, their tools, and the surfaces that can use each."""

import difflib
from collections.abc import Collection
from typing import Literal, NamedTuple

Surface = Literal["manager", "ioserver", "client", "mcp"]

EVERYWHERE: frozenset[Surface] = frozenset({"manager", "ioserver", "client", "mcp"})
NOT_CLIENT = EVERYWHERE - {"client"}
_EDITORS: frozenset[Surface] = frozenset({"manager", "mcp"})


class Bundle(NamedTuple):
    # For the installer. With OpenAI's tool search, it is also all that a model sees until it loads the bundle.
    purpose: str
    surfaces: frozenset[Surface] = EVERYWHERE


BUNDLES = {
    "runtime_status": Bundle("The state of the host and its devices"),
    "runtime_config": Bundle("Configuration: settings, I/O servers, cameras and ports", NOT_CLIENT),
    "runtime_sessions": Bundle("Active user sessions", NOT_CLIENT),
    "runtime_state": Bundle("Read and count live values: lights, sensors and other I/O, variables, UI and datasources"),
    "runtime_history": Bundle("What happened and when: timeline, logs and dataloggers"),
    "runtime_media": Bundle("Cameras, their pictures and motion, and image files"),
    "runtime_execution": Bundle("Run JavaScript to calculate", NOT_CLIENT),
    "runtime_control": Bundle("Switch or set lights and other I/O, variables and UI values", NOT_CLIENT),
    "runtime_events": Bundle("Errors in the EVENTS rules", NOT_CLIENT),
    "runtime_files": Bundle("Read and search saved text files", NOT_CLIENT),
    "runtime_source": Bundle("Read and check EVENTS and Java source", NOT_CLIENT),
    "docs": Bundle("Documentation, object and code references, and icons"),
    "catalog": Bundle("The building's devices and rooms, by name"),
    "editor_project": Bundle("Read and edit UI projects in the Project Editor", _EDITORS),
    "editor_code": Bundle("Read and edit files in the Code Editor", _EDITORS),
    "session_files": Bundle("Read the user's attachments, and make files to download", EVERYWHERE - {"ioserver"}),
    "client_page": Bundle("What the user's current page shows", frozenset({"client", "mcp"})),
    "skills": Bundle("Read and run installed skills", frozenset({"manager"})),
}


class Rule(NamedTuple):
    bundles: tuple[str, ...]  # all are needed, and the first is its home
    surfaces: frozenset[Surface] = EVERYWHERE  # fewer where a surface has only part of the bundle
    writes: bool = False  # it changes or makes something, so a call must not be forgotten or repeated


def _tools(names: str, *bundles: str, on: frozenset[Surface] = EVERYWHERE, writes: bool = False) -> dict[str, Rule]:
    return {f"hsyco_{name}": Rule(bundles, on, writes) for name in names.split()}


RULES = {
    **_tools("status_summary devices_query", "runtime_status"),
    **_tools("io_query vars_query state_search datasource_query", "runtime_state"),
    **_tools("ui_query", "runtime_state", on=NOT_CLIENT),
    **_tools("io_set vars_set ui_set", "runtime_control", writes=True),
    **_tools("timeline_io timeline_command timeline_var timeline_all timeline_stats", "runtime_history"),
    **_tools("log_read datalogger_get datalogger_query", "runtime_history"),
    **_tools("camera_get camera_get_motions camera_get_frame image_read", "runtime_media"),
    **_tools("catalog_get catalog_search", "catalog"),
    **_tools("config_get config_ioservers config_cameras config_commports", "runtime_config"),
    **_tools("sessions_list", "runtime_sessions"),
    **_tools("code_run", "runtime_execution"),
    **_tools("events_errors", "runtime_events"),
    **_tools("file_read file_search", "runtime_files"),
    **_tools("source_list source_read source_check java_api", "runtime_source"),
    **_tools("docs_search docs_list docs_open", "docs"),
    **_tools("object_reference object_attrs_open code_reference code_reference_open", "docs", on=NOT_CLIENT),
    **_tools("icons_search", "docs", on=NOT_CLIENT),
    **_tools("handbook_search handbook_open handbook_list"),
    **_tools("project_list project_read project_get_page project_query_objects", "editor_project"),
    **_tools("project_capture_page", "editor_project"),
    **_tools("project_apply_edits", "editor_project", writes=True),
    **_tools("pe_open_project pe_close_project", "editor_project"),
    **_tools("ce_read_file ce_search_file", "editor_code"),
    **_tools("ce_apply_edits", "editor_code", writes=True),
    **_tools("ce_open_file ce_close_file", "editor_code"),
    **_tools("artifact_create artifact_create_many", "session_files", writes=True),
    **_tools("attachment_list attachment_read", "session_files"),
    **_tools("client_get_context client_get_object_context client_get_table_data", "client_page"),
    **_tools("client_get_datasource_data client_get_datalogger_context", "client_page"),
    **_tools("skill_read", "skills"),
    **_tools("skill_run", "skills", "runtime_execution", writes=True),
    **_tools("tool_result_read", on=frozenset({"manager", "client"})),
    **_tools("approval_request approval_status", on=frozenset({"mcp"})),
}


def selection(names: list[str]) -> frozenset[str]:
    """No names mean every bundle. A wrong one is an error, since dropping it could leave none, and so all."""
    if names == ["none"]:
        return frozenset()
    for name in names:
        if name not in BUNDLES:
            nearest = difflib.get_close_matches(name, BUNDLES, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"expected none alone, or some of {', '.join(BUNDLES)}"
            raise ValueError(f"{name} is no bundle; {hint}")
    return frozenset(names or BUNDLES)


def tools_named(names: Collection[str]) -> frozenset[str]:
    """For a task, which has none but these. A name is a bundle or a tool, with or without its hsyco_."""
    meanings: dict[str, set[str]] = {}
    for tool, rule in RULES.items():
        if "ioserver" in rule.surfaces.intersection(*(BUNDLES[bundle].surfaces for bundle in rule.bundles)):
            for name in tool, tool.removeprefix("hsyco_"), *rule.bundles[:1]:
                meanings.setdefault(name, set()).add(tool)
    if set(names) == {"none"}:
        return frozenset()
    for name in sorted(set(names) - meanings.keys()):
        nearest = difflib.get_close_matches(name, meanings, n=1, cutoff=0.7)
        hint = f"did you mean {nearest[0]}?" if nearest else "expected names such as runtime_state or hsyco_io_query"
        raise ValueError(f"{name} is no bundle or tool that an I/O server has; {hint}")
    return frozenset(tool for name in names for tool in meanings[name])

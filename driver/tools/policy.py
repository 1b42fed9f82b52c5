"""Which tools a caller has. The same answer decides what is listed and what may be called."""

from dataclasses import dataclass
from typing import NamedTuple

from datapoints.names import Pattern
from driver.config.bundles import BUNDLES, EVERYWHERE, NOT_CLIENT, Surface
from driver.tools.workspace import Workspace


class Rule(NamedTuple):
    bundles: tuple[str, ...]  # all are needed, and the first is its home
    surfaces: frozenset[Surface] = EVERYWHERE  # fewer where a surface has only part of the bundle


def _tools(names: str, *bundles: str, on: frozenset[Surface] = EVERYWHERE) -> dict[str, Rule]:
    return {f"hsyco_{name}": Rule(bundles, on) for name in names.split()}


RULES = {
    **_tools("status_summary devices_query", "runtime_status"),
    **_tools("io_query vars_query state_search datasource_query", "runtime_state"),
    **_tools("ui_query", "runtime_state", on=NOT_CLIENT),
    **_tools("io_set vars_set ui_set", "runtime_control"),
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
    **_tools("project_capture_page project_apply_edits pe_open_project pe_close_project", "editor_project"),
    **_tools("ce_read_file ce_search_file ce_apply_edits ce_open_file ce_close_file", "editor_code"),
    **_tools("artifact_create artifact_create_many attachment_list attachment_read", "session_files"),
    **_tools("client_get_context client_get_object_context client_get_table_data", "client_page"),
    **_tools("client_get_datasource_data client_get_datalogger_context", "client_page"),
    **_tools("skill_read", "skills"),
    **_tools("skill_run", "skills", "runtime_execution"),
    **_tools("tool_result_read", on=frozenset({"manager", "client"})),
    **_tools("approval_request approval_status", on=frozenset({"mcp"})),
}
# A provider with tool search puts only these in the model's context at first.
ALWAYS_VISIBLE = frozenset(
    _tools("status_summary state_search handbook_search handbook_open file_read file_search client_get_context")
)


@dataclass(frozen=True, slots=True)
class Caller:
    surface: Surface
    selected: frozenset[str]  # bundles; with none, tools are off
    origin: str  # for the timeline and the log
    writable: tuple[Pattern, ...] = ()
    settings: str = ""  # what its keys start with, such as the profile's ID
    anonymous: bool = False  # the prompt's sender is not known, and must not get through a tool what attach refuses
    workspace: Workspace | None = None

    def has(self, bundle: str) -> bool:
        return bundle in self.selected and self.surface in BUNDLES[bundle]

    def may_call(self, tool: str) -> bool:
        if (rule := RULES.get(tool)) is None or self.surface not in rule.surfaces:
            return False
        # An MCP client keeps the tools outside bundles, since it needs them to be approved.
        return all(map(self.has, rule.bundles)) and (self.surface == "mcp" or any(map(self.has, self.selected)))

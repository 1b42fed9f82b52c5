"""Where each of HSYCO's 75 tools is offered, seen from outside.

The table is written from HSYCO's page "Assistant Tools", and must never be derived from the driver's own policy.
"""

import pytest

from tests.support import mcp
from tests.support.chat import NO_TITLES, Chat, use
from tests.support.tools import use as use_on_line

M, I, C, X = "Manager", "I/O server", "Client", "MCP"  # noqa: E741
TABLE = [
    # bundle, surfaces, tools
    (None, {M, C}, "tool_result_read"),
    (None, {X}, "approval_request approval_status"),
    (None, {M, I, C, X}, "handbook_search handbook_open handbook_list"),
    ("runtime_status", {M, I, C, X}, "status_summary devices_query"),
    ("runtime_config", {M, I, X}, "config_get config_ioservers config_cameras config_commports"),
    ("runtime_sessions", {M, I, X}, "sessions_list"),
    ("runtime_state", {M, I, C, X}, "vars_query io_query datasource_query state_search"),
    ("runtime_state", {M, I, X}, "ui_query"),
    ("runtime_history", {M, I, C, X}, "timeline_io timeline_command timeline_var timeline_stats timeline_all"),
    ("runtime_history", {M, I, C, X}, "log_read datalogger_get datalogger_query"),
    ("runtime_media", {M, I, C, X}, "image_read camera_get camera_get_motions camera_get_frame"),
    ("runtime_execution", {M, I, X}, "code_run"),
    ("runtime_control", {M, I, X}, "vars_set io_set ui_set"),
    ("runtime_events", {M, I, X}, "events_errors"),
    ("runtime_files", {M, I, X}, "file_read file_search"),
    ("runtime_source", {M, I, X}, "source_list source_read source_check java_api"),
    ("docs", {M, I, C, X}, "docs_search docs_list docs_open"),
    ("docs", {M, I, X}, "object_reference object_attrs_open code_reference code_reference_open icons_search"),
    ("catalog", {M, I, C, X}, "catalog_get catalog_search"),
    ("editor_project", {M, X}, "project_list project_read project_get_page project_query_objects"),
    ("editor_project", {M, X}, "project_capture_page project_apply_edits pe_open_project pe_close_project"),
    ("editor_code", {M, X}, "ce_read_file ce_search_file ce_apply_edits ce_open_file ce_close_file"),
    ("session_files", {M, C, X}, "artifact_create artifact_create_many attachment_list attachment_read"),
    ("client_page", {C, X}, "client_get_context client_get_object_context client_get_table_data"),
    ("client_page", {C, X}, "client_get_datasource_data client_get_datalogger_context"),
    ("skills", {M}, "skill_read skill_run"),
]
TOOLS = {tool: (bundle, surfaces) for bundle, surfaces, names in TABLE for tool in names.split()}
BUNDLES = sorted({bundle for bundle, _, _ in TABLE if bundle})


def expected(surface, bundles=BUNDLES):
    named = {tool for tool, (bundle, surfaces) in TOOLS.items() if surface in surfaces and bundle in (None, *bundles)}
    # With no bundle that it can use, a model's tools are off.
    if surface != X and not any(TOOLS[tool][0] for tool in named):
        return set()
    return named if "runtime_execution" in bundles else named - {"skill_run"}


def differences(found, bundles=BUNDLES):
    return "; ".join(
        f"{surface} {'has' if tool in tools else 'lacks'} {tool}"
        for surface, tools in found.items()
        for tool in sorted(tools ^ expected(surface, bundles))
    )


async def start(web, selection=""):
    manager = await web.start(f"{NO_TITLES}{mcp.CLIENTS}mcp.approval.wait = 0", f"p.tools = {selection}")
    return {M: await Chat.new(manager), C: await Chat.new(await web.occupant())}


async def offered(web, chats, query=""):
    """What the provider is sent, and what MCP lists."""
    found = {X: await mcp.Raw(web, query=query).tools()}
    for surface, ask in {I: web.line.ask, M: chats[M].ask, C: chats[C].ask}.items():
        await ask(surface)
        assert web.site.prompt == surface
        found[surface] = {name.removeprefix("hsyco_") for name in web.site.stand_in.requests[-1].tools}
    return found


async def test_each_tool_is_offered_on_exactly_the_surfaces_that_the_spec_names(web):
    assert len(TOOLS) == 75
    found = await offered(web, await start(web))
    assert not differences(found)


@pytest.mark.slow
@pytest.mark.parametrize("bundles", [*([bundle] for bundle in BUNDLES), ["skills", "runtime_execution"]], ids="+".join)
async def test_a_bundle_gives_its_own_tools_and_no_others(web, bundles):
    found = await offered(web, await start(web, ", ".join(bundles)), f"?toolBundles={','.join(bundles)}")
    assert not differences(found, bundles)


@pytest.mark.slow
async def test_a_tool_that_is_not_offered_cannot_be_called_either(web, stand_in):
    chats = await start(web)
    for tool in TOOLS.keys() - expected(I):
        assert "there is no tool" in await use_on_line(web.site, web.line, tool), tool
    for surface, chat in chats.items():
        for tool in TOOLS.keys() - expected(surface):
            stand_in.script.append(use(tool))
            await chat.ask("Go.")
            assert "there is no tool" in web.site.message.text, (surface, tool)
    client = mcp.Raw(web)
    await client.ask()
    await web.line.write(mcp.APPROVAL, "approve")
    for tool in TOOLS.keys() - expected(X):
        _, body = await client.post("tools/call", name=f"hsyco_{tool}", arguments={})
        assert "there is no tool" in str(body), tool


@pytest.mark.parametrize("revision", [mcp.NEW, pytest.param(mcp.OLD, marks=pytest.mark.slow)])
async def test_mcp_refuses_every_protected_tool_before_approval(web, revision):
    await start(web)
    client = await mcp.Raw(web, revision).open()
    assert "Procedures" in await client.call("handbook_list")
    protected = [tool for tool in sorted(expected(X)) if TOOLS[tool][0]]
    assert len(protected) == 67
    for tool in protected:
        assert (await client.call(tool)).startswith(f"Error: hsyco_{tool} was not run: it needs the Manager's approval")

"""The policy against HSYCO's description of the bundles and tools."""

import re
from pathlib import Path

import pytest

from driver.config.bundles import BUNDLES, RULES
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.tools.policy import ALWAYS_VISIBLE, Caller
from driver.tools.schema import schema_of
from driver.tools.tool import Arguments
from tests.support.site import WIRES
from tests.support.tools import use

# For the Manager, I/O Server and Client: all of the bundle, part of it, or none. Then its number of tools.
DESCRIBED = {
    "runtime_status": ("all all all", 2),
    "runtime_config": ("all all none", 4),
    "runtime_sessions": ("all all none", 1),
    "runtime_state": ("all all part", 5),
    "runtime_history": ("all all all", 8),
    "runtime_media": ("all all all", 4),
    "runtime_execution": ("all all none", 1),
    "runtime_control": ("all all none", 3),
    "runtime_events": ("all all none", 1),
    "runtime_files": ("all all none", 2),
    "runtime_source": ("all all none", 4),
    "docs": ("all all part", 8),
    "catalog": ("all all all", 2),
    "editor_project": ("all none none", 8),
    "editor_code": ("all none none", 5),
    "session_files": ("all none all", 4),
    "client_page": ("none none all", 5),
    "skills": ("all none none", 2),
}
HANDBOOK = {"handbook_search", "handbook_open", "handbook_list"}


def tools(surface, *bundles):
    caller = Caller(surface, frozenset(bundles), "test")
    return {name.removeprefix("hsyco_") for name in RULES if caller.may_call(name)}


def members(bundle):
    return {name.removeprefix("hsyco_") for name, rule in RULES.items() if rule.bundles[:1] == (bundle,)}


def test_these_tools_write():
    writers = "io_set vars_set ui_set project_apply_edits ce_apply_edits artifact_create artifact_create_many skill_run"
    assert [name.removeprefix("hsyco_") for name, rule in RULES.items() if rule.writes] == writers.split()


def test_there_are_18_bundles_and_75_tools():
    assert (list(BUNDLES), len(RULES)) == (list(DESCRIBED), 75)


@pytest.mark.parametrize("bundle", DESCRIBED)
def test_each_surface_has_its_share_of_a_bundle(bundle):
    whole = members(bundle)
    shares = [tools(surface, *BUNDLES) & whole for surface in ("manager", "ioserver", "client")]
    found = " ".join("all" if share == whole else "part" if share else "none" for share in shares)
    assert (found, len(whole)) == DESCRIBED[bundle]
    assert (tools("mcp", *BUNDLES) >= whole) == (bundle != "skills")
    assert not tools("manager", *BUNDLES.keys() - {bundle}) & whole


def test_the_clients_parts():
    assert members("runtime_state") - tools("client", *BUNDLES) == {"ui_query"}
    assert members("docs") & tools("client", *BUNDLES) == {"docs_search", "docs_list", "docs_open"}


def test_running_a_skill_needs_two_bundles():
    assert "skill_run" in tools("manager", "skills", "runtime_execution") - tools("manager", "skills")


def test_the_tools_outside_bundles():
    extras = {surface: tools(surface, "catalog") - members("catalog") for surface in ("manager", "client", "ioserver")}
    reader = HANDBOOK | {"tool_result_read"}
    assert extras == {"manager": reader, "client": reader, "ioserver": HANDBOOK}
    assert tools("mcp") == HANDBOOK | {"approval_request", "approval_status"}
    assert tools("ioserver") == set()


def test_seven_tools_are_always_visible():
    assert len(ALWAYS_VISIBLE & RULES.keys()) == 7


def keywords(schema):
    yield from schema
    for part in [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]:
        yield from keywords(part)


@pytest.mark.parametrize("wire", WIRES)
async def test_every_provider_is_offered_all_of_an_io_servers_tools_in_plain_schemas(site, wire):
    assert (await (await site.start(wire=wire)).ask("hello"))["status"] == "idle"
    offered = site.stand_in.requests[-1].tools
    assert offered.keys() == {f"hsyco_{name}" for name in tools("ioserver", *BUNDLES)}
    used = {keyword for schema in offered.values() for keyword in keywords(schema)}
    assert used <= {"type", "description", "properties", "required", "items", "enum"}
    assert all(re.fullmatch(r"[a-z_]+", name) for schema in offered.values() for name in schema["properties"])


@pytest.mark.parametrize("annotation", [int | str, dict[str, str], object])
def test_a_schema_outside_the_subset_is_refused(annotation):
    with pytest.raises(TypeError, match="not a plain type"):
        schema_of(type("Odd", (Arguments,), {"__annotations__": {"odd": annotation}}))


async def test_what_is_not_listed_cannot_be_called(site):
    client = await site.start(profile="p.tools = Catalog, skills\np.writable = *")
    assert await use(site, client, "vars_set", name="x", value="1") == "Error: there is no tool 'hsyco_vars_set' here"
    assert set(site.stand_in.requests[-1].tools) == {f"hsyco_{name}" for name in members("catalog") | HANDBOOK}
    assert site.table.get("$x") is None


@pytest.mark.parametrize("selection", ["none", "skills, editor_code"])
async def test_tools_can_be_turned_off(site, selection):
    await (await site.start(profile=f"p.tools = {selection}")).ask("hello")
    assert (site.stand_in.requests[-1].tools, site.stand_in.requests[-1].system) == ({}, "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("p.tools = runtime_sate", "did you mean runtime_state?"),
        ("p.tools = none, docs", "expected none alone"),
        ("p.writable = k.light.*  # but not *", "expected names or patterns"),
        ('p.writable = "k.light.*"', "expected names or patterns"),
    ],
)
def test_a_mistake_in_the_policy_stops_the_start(site, line, cause):
    site.configure(profile=line)
    with pytest.raises(ConfigError, match=re.escape(cause)):
        load(site.home)


def test_the_manual_lists_each_bundles_tools():
    text = (Path(__file__).parents[2] / "docs/tools.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| (`.*?`) \|", text, re.MULTILINE)
    listed = {bundle: set(re.findall(r"\w+", names)) for bundle, names in rows}
    assert listed == {bundle: members(bundle) for bundle in BUNDLES}

"""Every tool, over MCP where it is offered there, and otherwise through the Manager's Assistant."""

import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

from benchmarks.growth.home import Home
from benchmarks.growth.site import Running
from benchmarks.growth.stopwatch import SAME, TENFOLD
from driver.config.bundles import RULES
from tests.support import mcp
from tests.support.browser import Pages, chromium
from tests.support.chat import Chat, use

_UNDONE_BY = {
    "pe_close_project": "pe_open_project",
    "pe_open_project": "pe_close_project",
    "ce_close_file": "ce_open_file",
}


class Case(NamedTuple):
    tool: str
    job: int
    about: str
    arguments: dict[str, object]  # a function is called each time for its value


def case(tool: str, job: int, about: str = "", /, **arguments: object) -> Case:
    return Case(tool, job, about, arguments)


def live(home: Home) -> Iterator[Case]:
    point, levels = home.point, count(1)
    words = f"{point.label} {point.room}"
    yield case("status_summary", TENFOLD)
    yield case("io_query", SAME, "by name", pattern=point.name)
    yield case("io_query", SAME, "by words", pattern=words)
    yield case("io_query", SAME, "a room", room=point.room)
    yield case("io_query", TENFOLD, "the lights that are on", kind="light", value="on")
    yield case("io_query", TENFOLD, "by pattern", pattern="k.*.power")
    yield case("devices_query", SAME, pattern=words)
    yield case("state_search", TENFOLD, "which reads every variable", query=words)
    yield case("catalog_search", SAME, query=words)
    yield case("catalog_get", TENFOLD)
    yield case("vars_query", TENFOLD)
    yield case("ui_query", TENFOLD, project="j0")
    yield case("io_set", SAME, values=lambda: [{"name": words, "value": next(levels)}])
    yield case("vars_set", SAME, name="$v1", value=lambda: next(levels))
    yield case("ui_set", SAME, project="j0", object="o1", attribute="text", value=lambda: next(levels))
    yield case("sessions_list", SAME)
    yield case("camera_get", TENFOLD)
    yield case("camera_get_frame", SAME, "live", name="c0")
    yield case("camera_get_frame", SAME, "recorded", name="c0", time="30m")
    yield case("camera_get_motions", SAME, name="c0", since="1h")


def past(home: Home) -> Iterator[Case]:
    yield case("timeline_io", SAME, "by name", pattern=home.point.name, since="7d")
    yield case("timeline_io", SAME, "by words", pattern=f"{home.point.label} {home.point.room}", since="7d")
    yield case("timeline_io", TENFOLD, "by pattern", pattern="k.*.power")
    yield case("timeline_command", SAME, pattern=home.point.name)
    yield case("timeline_var", TENFOLD, since="7d")
    yield case("timeline_all", TENFOLD, since="1d")
    yield case("timeline_stats", TENFOLD)
    yield case("log_read", TENFOLD, query=home.rarity, source="hsyco")
    yield case("datalogger_get", SAME)
    yield case("datalogger_query", SAME, "a week", name="energy", since="7d", by="day")
    yield case("datalogger_query", TENFOLD, "all", name="energy", since="365d", by="month")
    yield case("datasource_query", SAME, "the list")
    yield case("datasource_query", TENFOLD, "sums", name="readings", aggregate="sum(kwh)", group_by="room")


def installation(home: Home) -> Iterator[Case]:
    for tool in "config_get", "config_ioservers", "config_cameras", "config_commports", "source_list":
        yield case(tool, TENFOLD)
    yield case("events_errors", SAME)
    yield case("code_run", SAME, code="6 * 7")
    yield case("file_read", SAME, path="manuals/boiler.md")
    yield case("file_search", TENFOLD, query=home.rarity)
    yield case("image_read", SAME, path="www/plan.png")
    yield case("source_read", TENFOLD, path="events.txt")
    yield case("source_check", TENFOLD)
    yield case("java_api", SAME, name="java.util.List")
    yield case("docs_search", TENFOLD, "which looks for changed files", query=home.rarity)
    yield case("docs_list", TENFOLD)
    yield case("docs_open", SAME, path="site/manuals/boiler.md")
    yield case("object_reference", SAME, type="button")
    yield case("object_attrs_open", SAME, type="button", names=["label"])
    yield case("code_reference", SAME, language="events")
    yield case("code_reference_open", SAME, names=["IO"], language="events")
    yield case("icons_search", SAME, query="door")
    yield case("handbook_search", SAME, query="camera offline")
    yield case("handbook_open", SAME, names=["add-camera"])
    yield case("handbook_list", SAME)


def of_mcp(home: Home) -> Iterator[Case]:
    text = home.building.sentence(100)
    yield case("approval_request", SAME)
    yield case("approval_status", SAME)
    yield case("artifact_create", SAME, name="note.txt", content=text)
    yield case("artifact_create_many", SAME, files=[{"name": f"{n}.txt", "content": text} for n in range(5)])


def of_the_assistant() -> Iterator[Case]:
    """Each is a whole turn, which also reads every skill to list it in the prompt."""
    yield case("attachment_list", TENFOLD)
    yield case("attachment_read", TENFOLD, name="notes.txt")
    yield case("tool_result_read", TENFOLD, result_id="r1")
    yield case("skill_read", TENFOLD, name="s1")
    yield case("skill_run", TENFOLD, name="s1", script="scripts/run.js")


def on_pages() -> Iterator[Case]:
    labels = count()
    yield case("client_get_context", SAME)
    yield case("client_get_object_context", SAME, handle="rows")
    for tool in "client_get_table_data", "client_get_datasource_data", "client_get_datalogger_context":
        yield case(tool, SAME)
    yield case("project_list", TENFOLD)
    yield case("pe_close_project", TENFOLD, "which frees all of it", project="j0")
    yield case("pe_open_project", TENFOLD, "which reads all of it", project="j0", page="p0")
    yield case("project_read", TENFOLD)
    yield case("project_get_page", SAME, page="p50")
    yield case("project_query_objects", TENFOLD, selector='[datapoint$=".power"]', page="*")
    yield case("project_capture_page", SAME, page="p0")
    edit = {"op": "set", "object": "o7"}
    yield case("project_apply_edits", SAME, edits=lambda: [edit | {"attributes": [f"label={next(labels)}"]}])
    yield case("ce_close_file", SAME, path="events.txt")
    yield case("ce_open_file", SAME, path="events.txt")
    yield case("ce_read_file", TENFOLD, "which checks all its rules", path="events.txt")
    yield case("ce_search_file", TENFOLD, path="events.txt", query="(77)")
    again = {"oldString": "(7)", "newString": "again (7)"}
    yield case("ce_apply_edits", TENFOLD, "which does so too", path="events.txt", edits=[again])


async def tools(site: Running) -> None:
    home, client = site.home, mcp.Raw(site.web)
    plain = [*live(home), *past(home), *installation(home), *of_mcp(home)]
    if missing := RULES.keys() - {f"hsyco_{each.tool}" for each in (*plain, *of_the_assistant(), *on_pages())}:
        raise LookupError(f"no case for {', '.join(sorted(missing))}")
    await client.ask()
    await site.line.write(mcp.APPROVAL, "approve")
    await _time(site, client.call, plain)

    chat = await Chat.new(await site.web.manager())
    notes = await chat.upload("notes.txt", home.building.sentence(home.size("source lines")).encode())
    await chat.ask("Here are my notes.", files=[notes])
    await _time(site, partial(_in_chat, site, chat), of_the_assistant())

    async with chromium() as browser:
        pages = Pages(browser, site.web.url)
        # The Manager first, or the first case would be timed while it loads.
        await (await pages.manager()).get_by_role("textbox").first.wait_for()
        await (await pages.occupant(path="/client/j0")).get_by_role("gridcell").first.wait_for()
        await _time(site, client.call, on_pages())


async def _in_chat(site: Running, chat: Chat, tool: str, /, **arguments: object) -> str:
    site.web.site.stand_in.script.append(use(tool, **arguments))
    await chat.ask("Go on.")
    return site.web.site.message.text.partition("\n")[2]


async def _time(site: Running, call: Callable[..., Awaitable[str]], cases: Iterable[Case]) -> None:
    async def run(tool: str, arguments: dict[str, object]) -> None:
        text = await call(tool, **{name: value() if callable(value) else value for name, value in arguments.items()})
        assert not text.startswith("Error: "), f"{tool}: {text}"

    async def prepare(tool: str, arguments: dict[str, object]) -> None:
        if tool in _UNDONE_BY:
            await run(_UNDONE_BY[tool], {name: value for name, value in arguments.items() if name != "page"})
        if tool == "ce_close_file":
            await run("ce_read_file", arguments)  # waits for the check of its rules that opening it began
        elif tool == "ce_apply_edits":
            arguments["revision"] = re.search(r"revision: (\w+)", await call("ce_read_file", path=arguments["path"]))[1]

    for tool, job, about, arguments in cases:
        label = f"`{tool}`{', ' * bool(about)}{about}"
        await site.watch.time(label, job, partial(run, tool, arguments), before=partial(prepare, tool, arguments))

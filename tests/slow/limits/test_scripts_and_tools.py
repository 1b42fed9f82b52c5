"""Rules, JavaScript and the tools, on input and code that would take everything."""

import pytest

from sim.provider import Answer, Call
from tests.support.capped import GB, MB, passes, sparse
from tests.support.tools import use

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

RULES = """
$hog = 1 : { var all = []; for (;;) all.push("x".repeat(1e6) + all.length); }
$spin = 1 : { for (;;); }
$flood = 1 : { for (;;) varSet("$count", Math.random()); }
$huge = 1 : { varSet("$value", "x".repeat(2e7)); }
$fair = 1 : { varSet("$length", new Uint8Array(5e7).length); }
"""


@passes("Rules: A file", "Rules: A JavaScript run", "Rules: JavaScript memory")
async def test_rules_and_their_javascript(capped, site):
    (site.home / "rules").mkdir()
    (site.home / "rules/a.txt").write_text(RULES.ljust(MB))
    (site.home / "rules/over.txt").write_text(" " * (MB + 1))
    sparse(site.home / "rules/huge.txt")
    (site.home / "rules/deep.txt").write_text("NOT (" * 20_000 + "$a = 1" + ")" * 20_000 + " : $b = 1\n")
    client = await capped.begin("rules = rules/*.txt")
    for name in "over", "huge":
        assert "larger than 1 MB" in capped.lines(f"rules/{name}.txt")[0]
    assert "32" in capped.lines("rules/deep.txt")[0].partition("deep.txt")[2]
    for line, name, causes in (
        (2, "$hog", ["more than 64 MB", "2 s"]),  # on a busy machine, the time may run out first
        (3, "$spin", ["2 s"]),
        (4, "$flood", ["1000", "2 s"]),
        (5, "$huge", ["over 8 MB", "2 s"]),
    ):
        await client.write(name, "1")
        await capped.logged(f"rules/a.txt:{line}:")
        assert any(cause in capped.lines(f"rules/a.txt:{line}:")[0] for cause in causes), capped.log
    await client.write("$fair", "1")
    await client.wait_for("$length", "50000000")
    await capped.is_well(grown_mb=60)


@passes(
    "limits.tool_result_bytes",
    "Providers: Tool calls",
    "File tools: A text file",
    "File tools: `hsyco.ini`",
    "File tools: A script",
)
async def test_results_scripts_and_the_files_that_tools_read(capped, site, stand_in):
    (site.home / "long.txt").write_text("a line of the boiler's log\n" * 1_000_000)
    sparse(site.home / "huge.txt", GB + 1, b"text\n" * 100_000)
    for name in "huge.csv", "hsyco.ini", "huge.png", "docs/huge.md", "aigen/skills/huge/SKILL.md":
        sparse(site.home / name, start=b"a,b\n" * 100_000)
    client = await capped.begin("datasource.huge.file = huge.csv\ndocs.folders = docs")

    page = await use(site, client, "file_read", path="long.txt", limit=1_000_000)
    assert 30_000 < len(page.encode()) <= 32_768 and "offset=" in page
    assert len((await use(site, client, "code_run", code='"é".repeat(3e6)')).encode()) <= 32_768
    assert "Result: 50000000" in await use(site, client, "code_run", code="new Uint8Array(5e7).length")
    for tool, arguments, cause in (
        ("code_run", {"code": "new Uint8Array(7e7).length"}, "more than 64 MB"),
        ("code_run", {"code": "new Uint8Array(2e9).length"}, "more than 64 MB"),
        ("file_read", {"path": "huge.txt"}, "1024 MB"),
        ("image_read", {"path": "huge.png"}, "12 MB"),
        ("datasource_query", {"name": "huge"}, "20 MB"),
        ("config_get", {}, "1 MB"),
        ("docs_search", {"query": "boiler"}, "huge.md"),
    ):
        assert cause in await use(site, client, tool, **arguments), tool

    stand_in.script += Answer(calls=[Call("hsyco_status_summary")] * 2_000), Answer("Done.")
    assert (await client.ask("everything at once"))["response"] == "Done."
    results = [message.text for message in stand_in.requests[-1].messages if message.role == "tool"]
    assert sum(not text.startswith("Error: ") for text in results) == 32
    await capped.is_well(grown_mb=120)


@passes("limits.tool_seconds", "File tools: A search")
async def test_a_tool_that_never_ends(capped, site):
    (site.home / "a.txt").write_text("a" * 60 + "!\n")
    client = await capped.begin("limits.tool_seconds = 2")
    searched = await use(site, client, "file_search", query=r"(a|aa)+$", regex=True, path="a.txt")
    assert "stopped after 1 s" in searched or "did not finish in 2 s" in searched
    spun = await use(site, client, "code_run", code="for (;;);")
    assert "ran for more than 1.8 s" in spun or "did not finish in 2 s" in spun
    await capped.is_well(grown_mb=40)

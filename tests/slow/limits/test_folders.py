"""Folders with too much in them: for the file tools, the Java check, skills and the installer's documents."""

import asyncio
import os
import re
from functools import partial

import pytest

from sim.provider import Answer, Call
from tests.support.capped import GB, MB, Capped, passes, replies, sparse
from tests.support.chat import Chat
from tests.support.installation import crowd, write
from tests.support.processes import children_of, sandboxes
from tests.support.skills import Bench, header
from tests.support.tools import use

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


async def most_at_once(capped, processes, calls):
    """While a model makes those calls in one round."""
    capped.site.stand_in.script += Answer(calls=calls), Answer("Done.")
    turn, most = asyncio.create_task(capped.line.ask("All at once.", "round")), 0
    while not turn.done():
        most = max(most, len(processes(capped.process.pid)))
        await asyncio.sleep(0.02)
    assert turn.result()["response"] == "Done."
    return most


@passes("File tools: A search", "File tools: A listing", "File tools: A text file")
async def test_searches_and_listings(capped, site):
    for name, count in {
        "full": 5_000,
        "over": 5_001,
        "huge": 20_000,
        **{f"tree/{n}": 1_000 for n in range(20)},
    }.items():
        crowd(site.home / name, count)
    crowd(site.home / "notes", 2_000, "needle")
    write(site.home / "line.txt", "word " * 800_000 + "needle " + "word " * 20 * MB)
    call = partial(use, site, await capped.begin("limits.tool_seconds = 300"))

    for name, count in ("full", 5_000), ("over", 5_001), ("huge", 5_001):
        listing = await call("file_read", path=name)
        assert str(count) in listing and ("too many files to list" in listing) == (name != "full"), listing[:300]
    found = await call("file_search", query="needle", path="tree")
    assert "too many files to list" in found and "13000 of the files are past the limit" in found, found

    assert "Incomplete" not in await call("file_search", query="needle", path="notes")
    os.utime(write(site.home / "notes/old.txt", "needle, the oldest"), (0, 0))
    assert "1 of the files are past the limit of 2000" in await call("file_search", query="oldest", path="notes")
    write(site.home / "logs/small.txt", "needle")
    for size in 256 * MB + 1, 100 * GB:
        sparse(site.home / f"logs/{size}.txt", size, b"needle\n" * 10_000)
    found = await call("file_search", query="needle", path="logs")
    assert "small.txt" in found and "2 of the files are past the limit of 2000 files and 256 MB" in found
    assert "needle" in await call("file_read", path="line.txt", column=4_000_000)
    await capped.is_well(grown_mb=80)


@passes("File tools: A Java check", "File tools: A script")
async def test_java_checks_and_scripts_take_turns(capped, site):
    source = site.home / "com/hsyco/user.java"
    call = partial(use, site, await capped.begin("limits.tool_seconds = 300"))
    for size in 32 * MB + 1, 100 * GB:
        sparse(source, size)
        assert "there is more than 32 MB of Java source" in await call("source_check")
    for count, told in (99, "99"), (101, "at least 100"), (20_000, "at least 100"):
        write(source, "package com.hsyco; class user {\n" + "".join(f"Absent a{n};\n" for n in range(count)) + "}")
        assert f"Compile errors: {told} " in await call("source_check")
    write(source, "package com.hsyco; class user {}\n" + ("//".ljust(1_023) + "\n") * (32 * 1_024 - 1))
    assert "javac needed more than 256 MB" in await call("source_check")

    write(source, "package com.hsyco; class user {}")
    assert await most_at_once(capped, partial(children_of, running=b"-Xmaxerrs"), [Call("hsyco_source_check")] * 3) == 1
    busy = Call("hsyco_code_run", {"code": "for (const end = Date.now() + 500; Date.now() < end; );"})
    assert await most_at_once(capped, sandboxes, [busy] * 6) in (1, 2)
    assert "ran for more than 5 s" in await call("code_run", code="for (;;);")
    await capped.is_well(grown_mb=60)


@passes(
    "skills.md: 200 skills, 500 files in each, and 500,000 characters in a file",
    "skills.md: descriptions, up to 6,000 characters",
    "skills.md: takes 1,024 characters. `name` defaults to the folder's, and takes 64",
    "skills.md: for up to 5 s and in 64 MB",
    "skills.md: A run can write 200 times",
    "skills.md: Gives up to 1,000 devices",
)
async def test_skills(capped, web, site):
    bench = Bench(web)
    client = await capped.begin(f"hsyco.root = {bench.root}", "p.writable = $a")
    bench.chat = await Chat.new(await web.manager())
    for name, text, cause in (
        ("full", header("n" * 64, "d" * 1_024).ljust(500_000), ""),
        ("named", header("n" * 65), "must be up to 64 letters"),
        ("described", header("described", "d" * 1_025), "longer than 1024 characters"),
        ("long", header("long").ljust(500_001), "longer than 500000 characters"),
    ):
        bench.install(name, text)
        listed = await bench.read()
        assert cause in listed and (f"skills/{name}:" in listed) == bool(cause), listed
    sparse(bench.install("huge") / "SKILL.md", GB, header("huge").encode().ljust(MB))
    assert "longer than 500000 characters" in await bench.read("huge")
    for count in 499, 500, 6_000:
        crowd(bench.install(f"files{count}") / "more", count)
        assert ("more than 500 files" in await bench.read(f"files{count}")) == (count >= 500)

    assert "can write 200 times" in await bench.run('for (let n = 1; ; n++) varSet("$a", n)')
    assert await client.get("$a") == "200"
    assert "more than 64 MB" in await bench.run("return new Uint8Array(7e7).length")
    assert "ran for more than 5 s" in await bench.run("for (;;);")
    await client.request("HOST k.*")
    await replies(client, (f"STATE k.light.{number} = 1" for number in range(1_001)))
    assert "Result: [1000, 1]" in await bench.run("return [deviceList(0).length, deviceList(1000).length]")

    for count in 200, 201, 1_500:
        for number in range(len(list(bench.folder.iterdir())), count):
            bench.install(f"s{number}", header(f"s{number}", "w" * 1_000))
        listed = await bench.read(offset=196)  # the problems come last
        assert "Problem: " in listed and ("more than 200 skills" in listed) == (count > 200)
        assert len("".join(re.findall("w{10,}", site.stand_in.requests[-1].system))) <= 6_000
    await capped.is_well(grown_mb=100)


@passes("knowledge.md: 2 MB a file, 2,000 files and 20 MB in all, and 20,000 folder entries")
async def test_the_installers_documents(capped, site):
    docs = site.home / "docs"
    call = partial(use, site, await capped.begin("docs.folders = docs"))

    async def search(query):
        while "not read yet" in (found := await call("docs_search", query=query)):
            pass
        return found

    def manual(number):
        """Every word is another, as in a log or a parts list."""
        return "".join(f"part{number}x{n}" + " \n"[n % 8 == 0] for n in range(200_000))[: 2 * MB]

    for number in range(10):
        write(docs / f"a/{number}.txt", manual(number))
    assert "a/9.txt" in (found := await search("part9x7")) and "in all" not in found
    write(docs / "b/over.txt", "x" * (2 * MB + 1))
    write(docs / "b/more.txt", "x")
    found = await search("part9x7")
    assert re.search(r"over 2 MB.*over\.txt", found) and re.search(r"20 MB in all.*more\.txt", found), found
    await capped.is_well(grown_mb=450)

    (docs / "a").rename(site.home / "a")
    crowd(docs / "c", 1_999, "boiler")
    assert "in all" not in await search("boiler")
    write(docs / "d/last.txt", "x")
    assert re.search(r"past 2,000 files.*last\.txt", await search("boiler"))
    crowd(docs / "e", 25_000)
    assert "over 20,000 entries" in await search("boiler")
    await capped.is_well(grown_mb=450)


@passes("knowledge.md: A call reads for up to 10 s, and the next goes on from there")
async def test_documents_that_take_longer_to_read_than_a_call_has(web, site):
    for number in range(5):
        write(site.home / f"docs/{number}.txt", "".join(f"part{number}x{n}\n" for n in range(100_000)))
    async with Capped(web, "from driver.tools.knowledge import library\nlibrary.REFRESH_SECONDS = 0.2") as capped:
        search = partial(use, site, await capped.begin("docs.folders = docs"), "docs_search", query="part4x7")
        results = [await search()]
        while "Left out" in results[-1]:
            results.append(await search())
        assert any("not read yet" in result for result in results) and "docs/4.txt" in results[-1]
        await capped.is_well(grown_mb=250)

"""Finding skills, and reading them."""

import os
import re

import pytest

from driver.check.skills import skill_findings
from driver.config.load import load
from driver.tools.skills.library import MAX_CHARACTERS, MAX_SKILLS, Library
from resolvers.guard import FileGuard
from tests.support.chat import Chat
from tests.support.installation import write
from tests.support.site import KEY
from tests.support.skills import header

SAID = "Checks the café's boiler. Use when: room #2 is cold."
PLAIN = header("boiler", SAID)


def look(bench):
    bench.web.configure(f"hsyco.root = {bench.root}")
    config = load(bench.site.home)
    return Library(config, FileGuard(config.home, config.root)).look()


async def test_the_prompt_names_the_skills_and_changes_only_with_their_names_and_descriptions(bench, stand_in):
    await bench.start("assistant.manager.system = Speak Italian.")

    async def system():
        await bench.chat.ask("Hello.")
        return stand_in.requests[-1].system

    assert "\n- closing-round: Reports" in await system()
    folder = bench.install("boiler", PLAIN, within="plugins/heating")
    first = await system()
    assert f"\n- boiler: {SAID}\n- closing-round" in first and first.endswith("Speak Italian.")
    write(folder / "SKILL.md", PLAIN + "Look at the pressure.")
    write(folder / "notes.txt", "1.4 bar")
    bench.install("faulty", "no front matter")
    assert await system() == first
    listing = await bench.read()
    assert f"boiler | plugins/heating/aigen/skills/boiler | {SAID}" in listing
    assert "Problem: aigen/skills/faulty: SKILL.md: it must start with a name" in listing
    assert "it must start with a name" in await bench.read("faulty")
    text = await bench.read("Boiler")
    assert "5: Look at the pressure." in text and "notes.txt" in text
    for number in range(20):
        bench.install(f"long-{number}", header(f"long-{number}", "word " * 200))
    assert len(await system()) < 8_000 and "There are more" in stand_in.requests[-1].system
    await (await Chat.new(await bench.web.occupant())).ask("Hello.")
    assert "skill" not in stand_in.requests[-1].system


async def test_a_resource_comes_in_pages_masked_and_only_from_within_the_folder(bench):
    await bench.start("limits.tool_result_bytes = 2000")
    folder = bench.install("boiler", header("boiler", f"Uses {KEY}."))
    lines = [f"line {number} {'x' * 50}" for number in range(60)]
    write(folder / "references/Codes.md", "\n".join([*lines, KEY, "password = zq-word"]))
    text, offset = "", 0
    while offset is not None:
        text += (page := await bench.read("boiler", "references\\codes.md", offset=offset))
        offset = int(more[1]) if (more := re.search(r"offset=(\d+)", page)) else None
    assert re.findall(r"line \d+ x+", text) == lines and text.endswith("61: ***\n62: password = ***")

    write(bench.root / "outside.txt", "zq-outside")
    write(bench.install("other") / "theirs.txt", "zq-theirs")
    write(folder / ".hidden.txt", "zq-hidden")
    write(folder / "hsyco.ini.txt", "zq-backup")
    write(folder / "binary.txt", b"zq-\0")
    write(folder / "long.txt", "zq-" + "x" * MAX_CHARACTERS)
    (folder / "out.txt").symlink_to(bench.root / "outside.txt")
    (folder / "up").symlink_to(bench.root)
    os.link(bench.site.home / "config/aigen.ini", folder / "hard.txt")
    os.mkfifo(folder / "pipe.txt")
    paths = ["../other/theirs.txt", str(bench.root / "outside.txt"), "up/outside.txt", ".hidden.txt", "hsyco.ini.txt"]
    for path in *paths, "out.txt", "hard.txt", "pipe.txt", "binary.txt", "long.txt":
        text = await bench.read("boiler", path)
        assert text.startswith("Error: ") and "zq-" not in text and "internal" not in text, path
    assert (await bench.read("../skills/other")).startswith("Error: there is no skill")
    assert KEY[:20] not in str(bench.site.stand_in.requests[-1].body)


def test_files_load_as_people_save_them(bench):
    saved = [
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", " \t\n"),
        PLAIN.replace(": C", ":\tC"),
        f"\n\n{PLAIN.rstrip()}",
        PLAIN.replace("name: boiler", "Name: Boiler  # ours"),
        PLAIN.replace("name: boiler\n", ""),
        PLAIN.replace(" Use", "\n  Use"),
        header("'boiler'", f'"{SAID}"'),
        header("boiler", ">-\n  " + SAID.replace(" Use", "\n  Use")),
        header("boiler", f"{SAID}\nlicense: MIT\nmetadata:\n  name: other\n  version: 1.0\nallowed-tools: [a, b]"),
        PLAIN + "Text\n---\nname: other\n---\n",
    ]
    for content in saved:
        bench.install("boiler", content)
        skills = look(bench)
        assert not skills.problems and skills.by_name["boiler"].description == SAID, content


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("# Title\n" + PLAIN, "must start with a name and a description"),
        ("---\nname: a\n", "between two lines of ---"),
        ("---\nname: a\n---\n", "needs a description"),
        ("---\nname:a\n---\n", "a space after the colon"),
        ("---\ndescription: a\nname: b: c\n---\n", "line 3: the front matter is not YAML"),
        (header("[a, b]"), "must be plain text"),
        (header("../a"), "must be up to 64 letters"),
        (header("a", "x" * 1025), "longer than 1024"),
        (header("[" * 2000), "not YAML"),
        (b"\0\1", "not UTF-8 text"),
        (PLAIN.encode("cp1252"), "it is not UTF-8 text"),
    ],
    ids=range(11),
)
def test_a_faulty_skill_is_reported_and_hides_no_other(bench, text, problem):
    bench.install("a", text)
    bench.install("b")
    skills = look(bench)
    [found] = skills.problems
    assert found.startswith("aigen/skills/a: ") and problem in found
    assert list(skills.by_name) == ["b", "closing-round"]


def test_repeated_names_links_and_strays(bench, tmp_path):
    bench.install("a", header("same", "First."))
    bench.install("same", header("same", "Second."), within="plugins/p")
    bench.install("closing-round", header("closing-round", "Ours."))
    elsewhere = write(tmp_path / "elsewhere/SKILL.md", header("linked"))
    (bench.folder / "linked").symlink_to(elsewhere.parent)
    write(bench.folder / "pointing/a.txt", "").with_name("SKILL.md").symlink_to(elsewhere)
    write(bench.folder / "lower/skill.md", header("lower"))
    for stray in "empty/a.txt", "packed.zip", "README.md", ".git/config", "__MACOSX/a":
        write(bench.folder / stray, "")
    skills = look(bench)
    assert {name: skill.description for name, skill in skills.by_name.items()} == {
        "same": "First.",
        "plugins/p/aigen/skills/same": "Second.",
        "closing-round": "Ours.",
        "lower": "Does a thing.",
    }
    faulty = sorted(problem.partition(":")[0].rpartition("/")[2] for problem in skills.problems)
    assert faulty == ["empty", "linked", "packed.zip", "pointing", "same"]


def test_the_number_of_skills_is_bounded(bench):
    for number in range(MAX_SKILLS + 1):
        bench.install(f"s{number}")
    skills = look(bench)
    assert len(skills.by_name) == MAX_SKILLS + 1 and "the rest are left out" in skills.problems[0]


async def test_the_check_tells_of_faults_in_skills_and_their_scripts(bench):
    async def findings(profile=""):
        bench.web.configure(f"hsyco.root = {bench.root}", profile)
        return [f"{f.verdict}: {f.text}" async for f in skill_findings(load(bench.site.home))]

    assert await findings() == []
    bench.install("faulty", "---\n---\n")
    bench.save("const a = 1;\nreturn a +* 2;")
    faulty, script, fine, unused = await findings("p.tools = docs")
    assert faulty.startswith("failed: aigen/skills/faulty: SKILL.md")
    assert script.startswith("failed: aigen/skills/mine/scripts/a.js, line 2: SyntaxError")
    assert fine == "ok: installed: mine" and unused.startswith("warning: they need a profile")

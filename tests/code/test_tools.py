import pytest

from tests.support.installation import write
from tests.support.mcp import OLD, Raw, start
from tests.support.site import KEY

RULES = "rules/a.txt"
FAULTY = "# door\nIO k.door = 1 LOG = open\n"


async def test_the_five_tools(desk):
    await desk.start({RULES: FAULTY, "notes.md": "one"})
    call = await desk.with_tools()
    edits = [{"oldString": "1 LOG", "newString": "1 : LOG"}]
    assert "is not open" in await call("ce_apply_edits", path=RULES, revision="r", edits=edits)
    read = await call("ce_read_file", path="a.txt")
    assert all(part in read for part in ("(as saved)", "error at line 2", "\n2: IO k.door = 1 LOG = open"))

    revision = await desk.revision(RULES)
    desk.on_flush = lambda: desk.type(RULES, f"{FAULTY}# typed\n")
    assert "not the file's revision" in await call("ce_apply_edits", path=RULES, revision=revision, edits=edits)
    assert "edit 2 of 2 failed" in await desk.edit(RULES, ("# door", "# gate"), ("absent", ""))
    assert await desk.text(RULES) == f"{FAULTY}# typed\n"

    assert "EVENTS errors: 0" in await desk.edit(RULES, ("1 LOG", "1 : LOG"), ("# typed\n", ""))
    assert desk.shown[-1] == {"name": RULES, "line": 2}
    assert "IO k.door = 1 : LOG = open" in (await desk.files())[RULES]["assisted"]
    assert (desk.home / RULES).read_text() == FAULTY
    assert "stays open" in await call("ce_close_file", path=RULES)

    assert f"Open files: {RULES} (unsaved), notes.md" in await call("ce_open_file", path="notes.md", line=1)
    desk.on_flush = lambda: desk.type("notes.md", "two")
    assert "stays open" in await call("ce_close_file", path="notes.md")
    await desk.post("save", "notes.md")
    assert "is closed" in await call("ce_close_file", path="notes.md")

    assert "New file" in await call("ce_read_file", path="rules/new.txt")
    await desk.post("create", "rules/new.txt")
    assert "new and never saved" in await desk.edit("rules/new.txt", ("", "# new\n"))
    assert not (desk.home / "rules/new.txt").exists()

    await desk.leave()
    for _ in range(2):
        closed = await call("ce_read_file", path=RULES)
    assert f"open the Manager at {desk.web.url}" in closed


@pytest.mark.slow
async def test_source_tools_see_unsaved_text_and_file_tools_do_not(desk):
    write(desk.root / "com/hsyco/user.java", "package com.hsyco; class user { Added added; }")
    await desk.start({RULES: "# saved"})
    call = await desk.with_tools()
    assert "Compile errors: 1" in await call("source_check")
    await desk.post("open", RULES)
    for name, text in ("rules/new.txt", "# new"), ("com/hsyco/Added.java", "package com.hsyco; class Added {}"):
        await desk.post("create", name)
        await desk.type(name, text)
    desk.on_flush = lambda: desk.type(RULES, "# typed")
    assert "1: # typed" in await call("source_read", path=RULES)
    assert "1: # new" in await call("source_read", path="rules/new.txt")
    assert (await call("source_list")).count("(unsaved, in the Code Editor)") == 3
    assert "Compile errors: 0 (Java files checked: 2)" in await call("source_check")
    assert "1: # saved" in await call("file_read", path=RULES)
    assert "Matching lines: 0" in await call("file_search", query="typed")
    assert (await call("file_read", path="rules/new.txt")).startswith("Error")

    found = await call("ce_search_file", path=RULES, query="t.ped", regex=True)
    assert found == f"revision: {await desk.revision(RULES)} (unsaved changes)\nMatching lines: 1\n1: # typed"


@pytest.mark.slow
async def test_a_secret_is_not_shown_guessed_or_overwritten(desk):
    text = f'# {KEY}\nIO k.a = 1 : "http://anna:zq-swordfish@host/"\n# end'
    log = "2027.03.10 06:00:00.000 - aigen.session.a.response = zq-said\nzq-more\n"
    await desk.start({RULES: text, "logs/a.log": log})
    call = await desk.with_tools()
    for name in RULES, "logs/a.log":
        read = await call("ce_read_file", path=name)
        assert "revision" in read
        assert "zq-" not in read
        assert KEY not in read
    assert "zq-" not in await desk.edit("logs/a.log", ("not shown", ""))
    for right, wrong in ("zq-sword", "zq-shark"), (KEY[:12], "something"):
        assert await desk.edit(RULES, (right, "x")) == await desk.edit(RULES, (wrong, "x"))
        assert "Matching lines: 0" in await call("ce_search_file", path=RULES, query=right)
    assert "holds a secret" in await desk.edit(RULES, ("http://", ""))
    assert "Edits applied" in await desk.edit(RULES, ('***@host/"\n# end', '***@host/"\n# the end'))
    assert await desk.text(RULES) == text.replace("# end", "# the end")
    assert "private" in await call("ce_read_file", path="config/aigen.ini")


async def test_edits_are_taken_as_json_text_or_without_their_list(desk):
    await desk.start({"notes.md": "one"})
    call = await desk.with_tools()
    await call("ce_read_file", path="notes.md")
    for edits in '[{"oldString": "one", "newString": "two"}]', {"oldString": "two", "newString": "three"}:
        await call("ce_apply_edits", path="notes.md", revision=await desk.revision("notes.md"), edits=edits)
    assert await desk.text("notes.md") == "three"


async def test_mcp_needs_approval(web):
    write(web.site.home / RULES, FAULTY)
    manager = await start(web)
    page, client = await manager.watch("questions", id="the-only-tab"), await Raw(web, OLD).open()
    await page.next()
    edits = {"revision": "r", "edits": [{"oldString": "a", "newString": "b"}]}
    calls = {"read_file": {}, "open_file": {}, "close_file": {}, "search_file": {"query": "a"}, "apply_edits": edits}
    for tool, more in calls.items():
        assert "approv" in await client.call(f"ce_{tool}", path=RULES, **more)
    assert await (await manager.watch("code")).next() == []


async def test_unsaved_text_that_a_restart_puts_out_of_reach_is_left_to_the_person(desk):
    notes = write(desk.home.parent / "shared/notes.txt", "saved")
    await desk.start({}, f"files.folders = {notes.parent}")
    await desk.post("open", str(notes))
    [name] = await desk.files()
    await desk.type(name, "typed")
    await desk.start({})
    call = await desk.with_tools()
    edits = {"revision": "r", "edits": [{"oldString": "a", "newString": "b"}]}
    for tool, more in ("read_file", {}), ("search_file", {"query": "typed"}), ("apply_edits", edits):
        assert "outside the folders" in await call(f"ce_{tool}", path=name, **more)
    assert await desk.text(name) == "typed"

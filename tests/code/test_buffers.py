import os

import pytest

from tests.support.installation import write
from tests.support.web import Refusal

RULES = "rules/a.txt"


async def refused(reason, request):
    with pytest.raises(Refusal, match=reason):
        await request


async def test_saving_and_a_file_that_changes_underneath(desk):
    await desk.start({RULES: b"\xef\xbb\xbf# one\r\n"})
    path = desk.home / RULES
    path.chmod(0o640)
    for spelling in RULES, f"./rules/../{RULES}", str(path), "a.txt":
        assert await desk.post("open", spelling) == {"name": RULES}
    path.write_bytes(b"\xef\xbb\xbf# two\r\n")
    assert await desk.text(RULES) == "# two\n"

    stale = (await desk.files())[RULES]["revisions"][-1]
    await desk.type(RULES, "# mine\nnonsense\n")
    await refused("changed meanwhile", desk.type(RULES, "late", revision=stale))
    await refused("changed meanwhile", desk.post("save", RULES, revision=stale))
    await refused("not text", desk.type(RULES, "a\rb"))
    await refused("unsaved", desk.post("close", RULES, discarding=stale))
    assert [each["line"] for each in (await desk.manager.get("/code/problems", name=RULES))["problems"]] == [2]

    path.write_bytes(b"\xef\xbb\xbf# theirs\r\n")
    await refused("changed on disk", desk.post("save", RULES))
    assert (await desk.files())[RULES]["on_disk"] == "changed"
    await desk.post("save", RULES, overwrite=True)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"\xef\xbb\xbf# mine\r\nnonsense\r\n", 0o640)

    await desk.type(RULES, "# dropped")
    path.chmod(0o440)
    await refused("read-only", desk.post("save", RULES))
    await desk.post("revert", RULES)
    path.unlink()
    assert await desk.text(RULES) == "# mine\nnonsense\n"
    await refused("unsaved", desk.post("close", RULES))
    await desk.post("save", RULES)
    await desk.post("close", RULES)
    assert path.exists()
    assert not await desk.files()


async def test_edits_can_be_saved_over_a_file_that_was_saved_in_another_encoding_meanwhile(desk):
    await desk.start({RULES: b"# one\r\n"})
    await desk.post("open", RULES)
    await desk.type(RULES, "# più\n")
    (path := desk.home / RULES).write_bytes("# città\r\n".encode("cp1252"))
    assert (await desk.files())[RULES]["on_disk"] == "changed"
    await refused("changed on disk", desk.post("save", RULES))
    await refused("line 1 is not UTF-8", desk.post("revert", RULES))
    await desk.post("save", RULES, overwrite=True)
    assert path.read_bytes() == "# più\r\n".encode()


async def test_unsaved_work_outlasts_a_restart(desk):
    await desk.start({RULES: "# one", "notes.md": "clean"})
    await desk.post("open", RULES)
    await desk.post("open", "notes.md")
    await desk.post("create", "rules/new.txt")
    await desk.type(RULES, "# mine")
    await desk.type("rules/new.txt", "# new è")
    await desk.web.site.stop()
    write(desk.home / RULES, "# theirs")
    await desk.web.site.restart()
    assert [(name, file["lines"], file["on_disk"]) for name, file in (await desk.files()).items()] == [
        (RULES, ["# mine"], "changed"),
        ("notes.md", ["clean"], "same"),
        ("rules/new.txt", ["# new è"], "same"),
    ]
    assert not (desk.home / "rules/new.txt").exists()
    write(desk.home / "rules/new.txt", "# first")
    await refused("changed on disk", desk.post("save", "rules/new.txt"))


async def test_the_only_copy_of_a_deleted_file_outlasts_restarts(desk):
    await desk.start({"notes.md": "the last"})
    await desk.post("open", "notes.md")
    (desk.home / "notes.md").unlink()
    assert (await desk.files())["notes.md"]["on_disk"] == "gone"
    for _ in range(2):
        await desk.web.site.restart()
    assert await desk.text("notes.md") == "the last"


async def test_only_allowed_files_are_listed_opened_or_made(desk):
    private = ["state/a.txt", "config/a.txt", ".hidden/a.txt", "hsyco.ini.txt", "../outside.txt"]
    write(desk.root / "com/hsyco/user.java", "class user {}")
    await desk.start(dict.fromkeys([*private, "a.css", RULES, "run.sh"], "#"))
    (desk.home / "rules/link.txt").symlink_to("../config/aigen.ini")
    (desk.home / "nowhere.txt").symlink_to("../made.txt")
    (desk.home / "kept").symlink_to("state")
    listed = [(file["group"], file["name"]) for file in (await desk.manager.get("/code/files"))["files"]]
    assert listed == [("EVENTS", RULES), ("Java", "com/hsyco/user.java"), ("Other files", "a.css")]

    os.link(desk.home / "config/aigen.ini", desk.home / "hard.txt")
    others = ["config/aigen.ini", "rules/link.txt", "kept/a.txt", "rules/../state/a.txt", "hard.txt", "run.sh", "rules"]
    for name in [*private, *others, "nowhere.txt", "a\0.txt", ""]:
        for verb in "open", "create":
            await refused(".", desk.post(verb, name))
    for name in "state/new.txt", "kept/new.txt", ".new.txt", "../new.txt", "new.py", RULES, "x" * 300 + ".txt":
        await refused(".", desk.post("create", name))
    assert not await desk.files()

    for name, folder in ("rules/new.txt", desk.home), ("plugins/p/New.java", desk.root):
        await desk.post("create", name)
        await refused("open already", desk.post("create", name))
        await desk.post("save", name)
        assert (folder / name).read_bytes() == b""

    await desk.post("open", "a.css")
    await desk.type("a.css", "mine")
    (desk.home / "a.css").unlink()
    (desk.home / "a.css").symlink_to("config/a.txt")
    await refused("private", desk.post("save", "a.css", overwrite=True))
    await refused("private", desk.post("revert", "a.css"))
    await refused("(?i)not found", (await desk.web.occupant()).get("/code/files"))

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.installation import root_of, start, write
from tests.support.processes import is_alive

USER = """package com.hsyco;
public class user {
    static final String PASSWORD = "hunter2" + missing;
    int caffè = plugins.meter.meter.read();
}
"""
METER = "package plugins.meter;\npublic class meter { public static int read() { return 1; } }\n"
DRIVER = "package drivers.pump;\npublic abstract class Driver extends com.hsyco.driverBase {}\n"


async def test_sources_are_listed_with_who_runs_them_and_read_masked(site, tmp_path):
    root = root_of(site)
    rule = 'IO k.bell = 1 : IO aigen.session.door.send = "Who is it?"'
    write(tmp_path / "elsewhere/door.rules", rule)
    write(tmp_path / "outside.txt", "marker")
    for name in "events.txt", "events/both.txt", "plugins/meter/events/a.txt", "events/.draft.txt", "notes.txt":
        write(root / name, "")
    write(root / "com/hsyco/user.java", USER)
    (root / "events/link.txt").symlink_to(tmp_path / "outside.txt")
    call = await start(site, f"rules = ../elsewhere/*.rules, {root}/events/both.txt")
    rows = [row.split(" | ") for row in (await call("source_list")).splitlines()[2:]]
    assert {Path(row[0]).name: row[3:] for row in rows} == {
        "door.rules": ["EVENTS", "aigen"],
        "both.txt": ["EVENTS", "aigen and HSYCO"],
        "events.txt": ["EVENTS", "HSYCO"],
        "link.txt": ["EVENTS", "HSYCO"],
        "a.txt": ["EVENTS", "HSYCO"],
        "user.java": ["Java", "HSYCO"],
    }
    assert (await call("source_read", path=rows[0][0])).endswith(f"1: {rule}")
    assert "3:     static final String PASSWORD = *** + missing;" in await call("source_read", path="User.java")
    assert "did you mean 'com/hsyco/user.java'?" in await call("source_read", path="users.java")
    assert "not one of the source files" in await call("source_read", path="notes.txt")
    assert "outside the folders" in await call("source_read", path="events/link.txt")


async def test_what_is_absent_is_said_to_be_so(site, monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(site.home))
    call = await start(site)
    assert re.search(r"aigen runs no rules.*\n.*none of HSYCO's source", await call("source_list"))
    assert re.search(r"aigen runs no rules.*\n.*except in its log", await call("events_errors"))
    assert "needs a JDK" in await call("source_check")
    assert "needs a JDK" in await call("java_api", name="String")
    for name in "-J-version", "@arguments":
        assert "not a Java name" in await call("java_api", name=name)


async def test_the_rules_errors_are_those_of_loading_and_of_running(site):
    write(site.home / "rules/a.txt", "IO k.a = : :\nINIT : { nothing() }\n")
    call = await start(site, "rules = rules/*.txt")
    await (await site.client()).wait_for("driver.rules.errors", "2")
    lines = (await call("events_errors")).splitlines()
    assert lines[0] == "Errors in aigen's rules: 2"
    assert re.fullmatch(r"rules/a.txt \| 1 \| syntax \| [-\d]+ [:\d]+\+0[12]:00 \| expected .*", lines[3])
    assert re.fullmatch(r"rules/a.txt \| 2 \| script \| .*nothing.* not defined", lines[4])


def stand_in_jar(root, folder):
    """A stand-in for hsyco.jar. Its annotation processor and compiler plug-in would leave a file if they ran."""
    hooks = write(
        folder / "Hooks.java",
        f"""public class Hooks extends javax.annotation.processing.AbstractProcessor
                implements com.sun.source.util.Plugin {{
            public Hooks() throws Exception {{ new java.io.File("{folder}/ran").createNewFile(); }}
            public boolean process(java.util.Set<? extends javax.lang.model.element.TypeElement> types,
                javax.annotation.processing.RoundEnvironment round) {{ return false; }}
            public String getName() {{ return "hooks"; }}
            public void init(com.sun.source.util.JavacTask task, String... arguments) {{}}
        }}""",
    )
    sources = Path(__file__).parents[1].glob("support/hsyco/**/*.java")
    subprocess.run(["javac", "-d", folder / "jar", hooks, *sources], check=True)
    for service in "javax.annotation.processing.Processor", "com.sun.source.util.Plugin":
        write(folder / "jar/META-INF/services" / service, "Hooks")
    shutil.move(shutil.make_archive(folder / "stand-in", "zip", folder / "jar"), root / "hsyco.jar")


@pytest.mark.slow
async def test_java_is_checked_without_leaving_or_running_anything(site, tmp_path):
    root = root_of(site)
    call = await start(site)
    assert "no Java source" in await call("source_check")
    write(root / "com/hsyco/user.java", USER.replace("\n", "\r\n").encode("utf-8-sig"))
    write(root / "plugins/meter/meter.java", METER)
    write(root / "drivers/pump/Driver.java", DRIVER)
    assert re.search(r"errors: 1 .*\nhsyco.jar is not in hsyco.root", await call("source_check", path="drivers"))

    stand_in_jar(root, tmp_path)
    before = set(root.rglob("*"))
    assert (await call("source_check")).splitlines() == [
        "Compile errors: 1 (Java files checked: 3)",
        "path | line | error | source",
        "com/hsyco/user.java | 3 | cannot find symbol; symbol: variable missing; location: class user | "
        "static final String PASSWORD = *** + missing;",
    ]
    assert await call("source_check", path="Driver.java") == "Compile errors: 0 (Java files checked: 1)"
    for path in "-version", "@events.txt":
        assert "not one of the source files" in await call("source_check", path=path)
    assert set(root.rglob("*")) == before
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
async def test_a_file_in_another_encoding_is_named_beside_the_errors_that_it_causes(site):
    write(root_of(site) / "com/hsyco/Cafe.java", "package com.hsyco; class Cafe {} // caffè".encode("cp1252"))
    write(root_of(site) / "com/hsyco/user.java", "package com.hsyco; class user { Cafe cafe; }")
    write(root_of(site) / "com/hsyco/Bar.java", "// città".encode("cp1252"))
    call = await start(site)
    cause = "'com/hsyco/Cafe.java': it is not UTF-8 text"
    assert f"its classes are unknown: {cause}" in await call("source_check", path="user.java")
    assert (await call("source_check", path="Cafe.java")).startswith(f"Error: {cause}")


@pytest.mark.slow
async def test_classes_packages_and_methods_are_looked_up(site, tmp_path):
    call = await start(site)
    assert "hsyco.jar is not in hsyco.root" in await call("java_api", name="driverBase")
    stand_in_jar(root_of(site), tmp_path)
    expected = {
        "com.hsyco.*": "Classes and packages in com.hsyco: 2\nStandInHost\ndriverBase",
        "driverbase": "\nprotected void ioWrite(java.lang.String, java.lang.String)\n",
        "ioSet()": "com.hsyco.driverBase: protected void ioSet(java.lang.String, java.lang.String)",
        "java.util.concurrent": "\nConcurrentHashMap\n",
        "Date": "java.sql.Date\njava.util.Date",
        "Map.Entry": "public abstract K getKey()",
        "LinkedHashMap#put": "java.util.HashMap: public V put(K, V)",
        "String.frobnicate": "has no public or protected member like frobnicate",
        "HashMapp": "java.util.HashMap",
    }
    for name, text in expected.items():
        assert text in await call("java_api", name=name), name


async def test_what_a_slow_compiler_has_started_ends_with_it(site, tmp_path, monkeypatch):
    """A stand-in for a javac that is a script, as version managers install."""
    write(tmp_path / "jdk/bin/javac", f"#!/bin/sh\nsleep 20 &\necho $! > {tmp_path}/pid\nwait\n").chmod(0o700)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "jdk"))
    write(root_of(site) / "com/hsyco/user.java", USER)
    call = await start(site, "limits.tool_seconds = 2")
    assert (await call("source_check")).startswith("Error: ")
    assert not is_alive((tmp_path / "pid").read_text().strip())


async def test_rules_that_match_no_file_are_said_to(site):
    call = await start(site, "rules = rules/*.txt")
    assert "the rules key of aigen.ini matches no file" in await call("source_list")

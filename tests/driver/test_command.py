"""The `aigen` command, as real processes."""

import asyncio
import os
import pty
import signal
import socket
import sys

import pytest

from sim.process import free_port
from sim.provider import Answer, Fault
from tests.support.command import aigen, assert_mistake
from tests.support.site import KEY, PASSWORD
from tests.support.time import until


async def test_init_writes_private_files_with_a_fresh_password_and_never_overwrites(tmp_path):
    await aigen("init", "--home", tmp_path / "a")
    await aigen("init", env=os.environ | {"AIGEN_HOME": str(tmp_path / "b")})
    first, second = (tmp_path / home / "config/aigen.ini" for home in "ab")
    assert first.read_text() != second.read_text()
    assert {path.stat().st_mode & 0o077 for path in (first.parent, *first.parent.iterdir())} == {0}
    first.write_text("mine")
    assert "kept" in (await aigen("init", cwd=tmp_path / "a")).stdout
    assert first.read_text() == "mine"


async def test_mistakes_exit_2_with_their_cause(site):
    assert_mistake(await aigen("run", "--home", site.home), "run `aigen init`")
    assert_mistake(await aigen("rnu"), "rnu")
    site.configure(history="perhaps")
    assert_mistake(await aigen("run", "--home", site.home), "ioserver.aigen.history: expected true or false")
    site.configure()
    assert_mistake(await aigen("ask", "--home", site.home, "hello"), "start it with `aigen run`")
    with socket.create_server(("127.0.0.1", site.port)):
        cause = f"cannot listen on 127.0.0.1:{site.port}: another program or driver has that port"
        assert_mistake(await aigen("run", "--home", site.home), cause)


async def test_ask(site, tmp_path):
    (tmp_path / "notes.txt").write_text("the code is blue")
    site.configure("camera.hall.recordings = rec/%Y%m%d%H%M%S.jpg")
    site.stand_in.script += [Answer("Two\nlines\x1b[2J"), Answer("one"), Answer("two"), Fault("quota")]
    home = "--home", site.home
    async with site.process():
        result = await aigen("ask", *home, "--attach", "notes.txt", "what", "at cam:hall", cwd=tmp_path)
        assert (result.returncode, result.stdout) == (0, "Two\nlines[2J\n")
        assert result.stderr.startswith("Warning: camera hall: ")
        assert "the code is blue" in site.message.text
        for text in "first", "second":
            await aigen("ask", *home, "--session", "Mine", text)
        assert site.conversation == ["first", "one", "second"]
        result = await aigen("ask", *home, "hello")
        assert (result.returncode, result.stdout, "billing" in result.stderr) == (1, "", True)
        assert_mistake(await aigen("ask", *home, "--session", "a b", "hello"), "a session ID has up to")
        assert await (await site.client()).get("aigen.session.list") == "mine"


async def test_a_conversation_goes_on_after_sigkill_and_a_second_driver_is_refused(site):
    site.configure(session_persist=True)
    site.stand_in.script += [Answer("Noted."), Answer("never", gate=asyncio.Event())]
    async with site.process() as process:
        client = await site.client()
        await client.ask("the code is blue")
        assert_mistake(await aigen("run", "--home", site.home), f"running on {site.home} (process {process.pid})")
        await client.write("aigen.session.cut.send", "interrupted")
        await until(lambda: len(site.stand_in.requests) == 2)
        process.kill()
    async with site.process():
        client = await site.client()
        assert await client.get("aigen.session.s.response") == "Noted."
        assert "the driver stopped" in (await client.session("cut"))["error"]
        await client.ask("which code?")
    assert (site.conversation, len(site.stand_in.requests)) == (["the code is blue", "Noted.", "which code?"], 3)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_a_signal_in_mid_turn_stops_it_cleanly(site, stop):
    site.configure(session_persist=True, wire="gemini")
    site.stand_in.script.append(Answer("never", gate=asyncio.Event()))
    async with site.process() as process:
        await (await site.client()).write("aigen.session.s.send", "hello")
        await until(lambda: site.stand_in.requests)
        process.send_signal(stop)
        assert await asyncio.to_thread(process.wait, 30) == 0
    levels = {line.split()[2] for line in (site.home / "driver.log").read_text().splitlines()}
    assert levels == {"INFO"}


async def test_even_the_debug_log_has_no_secret_or_conversation(site, monkeypatch):
    monkeypatch.setenv("OPENAI_LOG", "debug")
    closed = f"127.0.0.1:{free_port()}"
    site.configure(f"""
        log.level = debug
        camera.a.url = rtsp://admin:marker%40one@{closed}/1
        camera.b.url = rtsp://{closed}/1?password=marker-two
        camera.c.url = rtsp://{closed}/1
        camera.c.user = admin
        camera.c.password = marker/3
    """)
    site.stand_in.script += [
        Answer("confidential answer"),
        Fault("invalid", "confidential question"),
        Fault("auth", KEY),
    ]
    async with site.process():
        client = await site.client()
        await client.write("aigen.session.s.attach", "forged\nline")
        values = [await client.ask(f"confidential question {n} cam:a cam:b cam:c cam:{PASSWORD}") for n in range(3)]
        assert (await (await site.client(password=None)).request("AUTH marker-wrong")).startswith("ERR auth")
    log = (site.home / "driver.log").read_text()
    assert all(text in log for text in ("DEBUG", "refused the key", "camera c is offline", "forged line"))
    assert "confidential" not in log
    assert "marker" not in f"{log} {values} {[seen.body for seen in site.stand_in.requests]}"


async def test_only_what_is_configured_is_imported(site, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    site.configure(wire="ollama")
    async with site.process():
        imported = {line.rpartition("|")[2].strip() for line in (site.home / "driver.log").read_text().splitlines()}
    heavy = {"ollama", "anthropic", "openai", "google.genai", "av", "PIL", "lxml", "pypdf", "prometheus_client", "sim"}
    assert imported & heavy == {"ollama"}


async def test_the_demo_plays_the_examples_and_says_what_answers(tmp_path):
    result = await aigen("demo", env=os.environ | {"TMPDIR": str(tmp_path)})
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("[stand-in, not a model]") == 6
    assert "aigen.task.boiler.degrees = unknown" in result.stdout
    assert result.stdout.count("640x360 image") == 5
    assert (result.stdout.count(", latest 2"), result.stdout.count(", recorded 2")) == (4, 1)
    assert not list(tmp_path.iterdir())


async def test_the_demo_takes_a_profile_and_ends_in_the_console(site):
    site.configure()
    site.stand_in.script += [
        *[Answer("scripted")] * 5,
        Answer('{"degrees": 68, "summary": "Warm."}'),
        Answer("scripted"),
    ]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"set k.dimmer.1 = 37\nask my own question\nget k.dimmer.1\nquit\n")
    result = await aigen("demo", "--profile", f"{site.home}/config/aigen_profiles.ini:p", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert (result.returncode, result.stdout.count("scripted"), site.prompt) == (0, 6, "my own question")
    assert "37%" in result.stdout


async def test_check_names_an_attach_root_that_is_not_there(site):
    site.configure("attach.roots = config, pubilc")
    output = (await aigen("check", "--home", site.home)).stdout
    assert (output.count("attach.roots"), f"no folder {site.home / 'pubilc'}" in output) == (1, True)


async def test_check_lists_faulty_rules(site):
    site.configure("rules = rules.txt")
    (site.home / "rules.txt").write_text("INIT : $a = 1\nNIGHT : $a = 2\n")
    result = await aigen("check", "--home", site.home)
    assert (result.returncode, "rules: rules.txt:2: " in result.stdout, "sound rules: 1" in result.stdout) == (
        1,
        True,
        True,
    )


async def test_python_is_not_taken_apart_under_a_cameras_thread(tmp_path):
    program = "import os\nclass A:\n def __del__(self, abort=os.abort): abort()\na = A()\nimport driver.__main__"
    command = sys.executable, "-c", program, "init", "--home", tmp_path
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    assert b"wrote" in (await process.communicate())[0] and process.returncode == 0

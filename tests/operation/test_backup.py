import asyncio
import errno
import gzip
import io
import os
import pwd
import shutil
import sqlite3
import stat
import tarfile
import zlib
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest

from driver.operation import archive
from driver.operation.backup import back_up
from driver.operation.restore import restore
from state.disk import StateError
from tests.support import audit
from tests.support.chat import NO_TITLES, Chat
from tests.support.command import aigen, assert_mistake
from tests.support.installation import write
from tests.support.running import Running
from tests.support.site import Site
from tests.support.time import until
from tests.support.tools import use
from tests.support.web import Refusal

NOW = datetime(2026, 7, 14, 12, tzinfo=UTC)
ODD_NAME = os.fsdecode(b"notes/citt\xe0.txt")


def saved(home, target, **options):
    return "\n".join(back_up(home, target, NOW, **{"force": False, "recordings": False, "logs": False} | options))


def restored(home, source, user=None):
    return "\n".join(restore(home, source, NOW, user))


def contents(folder):
    found = {path: path.readlink() if path.is_symlink() else path.read_bytes() for path in files_in(folder)}
    return {str(path.relative_to(folder)): content for path, content in found.items() if path.name != "aigen.lock"}


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_symlink() or path.is_file()]


@pytest.fixture
def home(site):
    camera = "camera.a.url = rtsp://127.0.0.1/a\ncamera.a.user = u\ncamera.a.password_env = UNSET\n"
    site.configure(f"{camera}camera.a.record = true\ncamera.a.record.folder = video/a\ndocs.folders = ../manuals")
    for name in "rules/caffè.txt", ODD_NAME, "video/readme.txt", "state/variables.json":
        write(site.home / name, "first")
    return site.home


@pytest.fixture
def backup(home, tmp_path):
    saved(home, tmp_path / "backup.tar.gz")
    return tmp_path / "backup.tar.gz"


def test_what_is_taken_and_what_is_said_to_be_left(home, tmp_path):
    (home / "rules/caffè.txt").chmod(0o640)
    (home / "rules/link.txt").symlink_to("caffè.txt")
    (home / "config/key.pem").symlink_to(write(tmp_path / "key.pem", "a key"))
    wanted = contents(home) | {"config/key.pem": b"a key", "state/s.jsonl": b"whole\n"}
    write(home / "state/s.jsonl", "whole\nhalf")
    extras = ["video/a/1.ts", "state/recordings/b/1.ts", "state/logs/1.log"]
    for name in *extras, "state/sign-ins.json", "state/variables.json.tmp", "venv/pyvenv.cfg", "lost+found/1":
        write(home / name, "")
    os.mkfifo(home / "pipe")
    saved(home, home / "rules/earlier")

    report = saved(home, target := tmp_path / "backup")
    for words in "--recordings", "--logs", "sign-ins", "other backups", "(docs.folders)", "camera.a.password_env":
        assert words in report
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    report = restored(new := tmp_path / "another machine/home", target)
    assert contents(new) == wanted and "no " + str(new / "../manuals") in report
    assert [stat.S_IMODE(path.stat().st_mode) for path in (new, new / "rules/caffè.txt")] == [0o700, 0o640]
    assert sorted(path.name for path in new.iterdir()) == ["config", "notes", "rules", "state", "video"]

    saved(home, target, force=True, recordings=True, logs=True)
    restored(new, target)
    assert all((new / name).exists() for name in extras)


def test_a_backup_replaces_only_a_backup_and_only_when_told(home, backup, monkeypatch):
    before = backup.read_bytes()
    (home / "www").mkdir()
    for target, force, cause in [
        (backup, False, "--force"),
        (home / "config/aigen.ini", True, "is not a backup"),
        (home / "www/backup", False, "served to browsers"),
        (home / "none/backup", False, "there is no folder"),
    ]:
        with pytest.raises(StateError, match=cause):
            saved(home, target, force=force)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StateError, match=r"no backup was written.*No space"):
        saved(home, backup, force=True)
    assert backup.read_bytes() == before and set(backup.parent.iterdir()) == {home, backup}


def test_a_restore_keeps_what_it_replaces_and_leaves_the_rest(home, backup, tmp_path):
    wanted = contents(home)
    # The state is on a disk of its own.
    (home / "state").symlink_to((home / "state").rename(tmp_path / "disk"))
    later = ["rules/caffè.txt", "rules/new.txt", "state/variables.json", "state/assistant/new"]
    staying = ["video/a/1.ts", "state/logs/1.log", "state/sign-ins.json", "unrelated/file"]
    for name in later + staying:
        write(home / name, "later")
    source = backup.rename(home / "rules/backup")
    report = restored(home, source)
    (aside,) = home.glob(".*")
    assert str(aside) in report and source.exists() and (home / "state").is_symlink()
    assert all((home / name).read_bytes() == content for name, content in wanted.items())
    assert {name for name, content in contents(aside).items() if content == b"later"} == set(later)
    assert all((home / name).exists() for name in staying) and not (home / "rules/new.txt").exists()


@pytest.mark.parametrize("is_one_disk", [True, False])
def test_a_restore_that_fails_half_way_is_undone(home, backup, monkeypatch, is_one_disk):
    for name in "rules/caffè.txt", "state/assistant/a/1", "state/assistant/a/2":
        write(home / name, "later")
    before, steps, failing = contents(home), count(), 0

    def failing_once(function):
        def step(*arguments, **options):
            if next(steps) == failing:
                raise OSError(errno.EIO, "Input/output error")
            return function(*arguments, **options)

        return step

    monkeypatch.setattr(os, "sync", lambda: None)
    monkeypatch.setattr(shutil, "copy2", failing_once(shutil.copy2))
    monkeypatch.setattr(Path, "rename", failing_once(Path.rename) if is_one_disk else between_disks)
    while True:
        try:
            restored(home, backup)
            break
        except StateError:
            assert contents(home) == before and not list(home.glob(".*"))
        steps, failing = count(), failing + 1
    (aside,) = home.glob(".*")
    assert failing > 6 and contents(aside).keys() == before.keys()
    assert (home / "rules/caffè.txt").read_text() == "first"


def between_disks(source, target):
    raise OSError(errno.EXDEV, "Invalid cross-device link")


def test_a_folder_that_is_half_removed_from_its_disk_is_put_back(home, backup, monkeypatch):
    before, rmtree = contents(home), shutil.rmtree

    def removing(path, *arguments, **options):
        if path == home / "config":
            (path / "aigen.ini").unlink()
            raise OSError(errno.EBUSY, "Device or resource busy")
        rmtree(path, *arguments, **options)

    monkeypatch.setattr(os, "sync", lambda: None)
    monkeypatch.setattr(Path, "rename", between_disks)
    monkeypatch.setattr(shutil, "rmtree", removing)
    with pytest.raises(StateError, match=r"busy$"):
        restored(home, backup)
    assert contents(home) == before


def test_what_cannot_be_put_back_is_kept_and_named(home, backup, monkeypatch):
    before, rename = contents(home), Path.rename

    def only_out(source, target):
        if not source.is_relative_to(home / "config"):
            raise OSError(errno.EIO, "Input/output error")
        rename(source, target)

    monkeypatch.setattr(os, "sync", lambda: None)
    monkeypatch.setattr(Path, "rename", only_out)
    with pytest.raises(StateError, match=r"could not be put back is in .*before-restore"):
        restored(home, backup)
    (aside,) = home.glob(".*")
    assert (aside / "config/aigen.ini").read_bytes() == before["config/aigen.ini"]


@pytest.mark.parametrize("name", ["state", "state/assistant"])
def test_no_backup_is_made_while_a_disk_of_the_state_is_away(home, backup, tmp_path, name):
    (home / "config/old.pem").symlink_to("gone")
    (home / "state/recordings").symlink_to(tmp_path / "unmounted")
    assert "config/old.pem, a link that leads nowhere" in saved(home, backup, force=True)
    good = backup.read_bytes()
    shutil.rmtree(home / name, ignore_errors=True)
    (home / name).symlink_to(tmp_path / "unmounted")
    with pytest.raises(StateError, match=f"{name} is a link that leads nowhere; mount its disk"):
        saved(home, backup, force=True)
    assert backup.read_bytes() == good
    if name == "state":
        with pytest.raises(StateError, match="link to a disk, mount that"):
            restored(home, backup)


async def test_neither_command_guesses_a_folder(home, backup, tmp_path):
    assert_mistake(await aigen("backup", f"{tmp_path}/unmounted/", "--home", home), "there is no folder")
    mine = write(tmp_path / "somewhere/config/mine", "mine")
    assert_mistake(await aigen("restore", backup, cwd=mine.parents[1]), "name the one to restore with --home")
    assert list(mine.parents[1].rglob("*")) == [mine.parent, mine]
    assert (await aigen("restore", backup, cwd=home)).returncode == 0


def forged(*members, format=archive.FORMAT):
    file, manifest = io.BytesIO(), archive.Manifest(format=format, version="9", made=NOW, owner="")
    with archive.writing(file, manifest) as tar:
        for name, kind in ("home/config", tarfile.DIRTYPE), ("home/config/aigen.ini", tarfile.REGTYPE), *members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, ".."
            tar.addfile(info)
    return file.getvalue()


def is_sound(data):
    """A changed byte may only copy a run of zeros from another place."""
    with suppress(OSError, EOFError, zlib.error):
        return bool(gzip.decompress(data))
    return False


def test_a_bad_archive_is_refused_before_anything_changes(home, backup, tmp_path):
    good, file, folder, link = backup.read_bytes(), tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE
    cases = [(b"", "not a backup"), (gzip.compress(gzip.decompress(good)), "not a backup")]
    cases += [(good[:end], "damaged or incomplete") for end in (30, len(good) // 2, len(good) - 1)]
    flipped = (good[:at] + bytes([good[at] ^ 255]) + good[at + 1 :] for at in range(30, len(good), 37))
    cases += [(data, "") for data in flipped if not is_sound(data)]
    cases += [(forged(format=archive.FORMAT + 1), "later version")]
    escapes = [
        [("home/../out", file)],
        [("home/..", folder), ("home/../out", file)],
        [(str(tmp_path / "out"), file)],
        [("home/up", link), ("home/up/out", file)],
        [("home/up", link), ("home/up", folder)],
        [("home/state", link)],
        [("home/hard", tarfile.LNKTYPE)],
        [("home/device", tarfile.CHRTYPE)],
    ]
    cases += [(forged(*members), "no place in a home") for members in escapes]
    before = set(tmp_path.rglob("*")), contents(home)
    for data, cause in cases:
        backup.write_bytes(data)
        for target in home, tmp_path / "new":
            with pytest.raises(StateError, match=cause or "another backup"):
                restored(target, backup)
    assert (set(tmp_path.rglob("*")), contents(home)) == before


def test_root_gives_the_files_to_the_drivers_user(home, backup, tmp_path):
    other, new = next(user for user in pwd.getpwall() if user.pw_uid not in (0, os.geteuid())), tmp_path / "new"
    if os.geteuid():
        with pytest.raises(StateError, match="only root"):
            restored(new, backup, other)
        return
    for user in other, None:
        restored(new, backup, user)
        assert {path.lstat().st_uid for path in (new, *new.rglob("*"))} == {other.pw_uid}


def test_a_database_is_taken_with_its_log_and_a_damaged_one_as_it_is(home, tmp_path):
    damaged = write(home / "state/dataloggers.sqlite", b"SQLite format 3\0" + b"x" * 5000).read_bytes()
    with closing(sqlite3.connect(home / "meters.db")) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (n); INSERT INTO t VALUES (7)")
        saved(home, tmp_path / "backup")
    write((new := tmp_path / "new") / "meters.db-wal", "of another database")
    restored(new, tmp_path / "backup")
    assert [path.name for path in new.glob("meters*")] == ["meters.db"]
    with closing(sqlite3.connect(new / "meters.db")) as database:
        assert database.execute("SELECT * FROM t").fetchall() == [(7,)]
    assert (new / "state/dataloggers.sqlite").read_bytes() == damaged


async def test_no_model_reads_a_backup_whatever_its_name(site):
    client = await site.start()
    saved(site.home, site.home / "notes.txt")
    assert "it is a backup" in await use(site, client, "file_read", path="notes.txt")
    assert "it is a backup" in (await client.ask("file:notes.txt"))["warning"]


async def test_going_back_neither_refunds_a_budget_nor_revives_a_sign_in(web, site, tmp_path):
    manager = await web.start(profile="p.budget.requests.day = 3")
    await web.line.ask("one")
    await site.stop()
    saved(site.home, backup := tmp_path / "backup")
    client = await site.restart()
    await client.ask("two")
    await client.ask("three")
    cookies = list(manager.http.cookie_jar)
    await manager.delete("/session")
    with pytest.raises(StateError, match="driver is running"):
        restored(site.home, backup)
    await site.stop()

    restored(site.home, backup)
    assert "budget" in (await (await site.restart()).ask("four"))["error"]
    manager.http.cookie_jar.update_cookies({cookie.key: cookie for cookie in cookies})
    with pytest.raises(Refusal):
        await manager.get("/settings")


@pytest.mark.slow
async def test_a_backup_under_load_runs_elsewhere_with_nothing_missing(web, site, stand_in, tmp_path):
    options = {"session_persist": True, "history_maxsize": 0, "loopguard": 0}
    web.configure(NO_TITLES, "p.budget.requests.day = 1000000", **options)
    answered = dict.fromkeys(["a", "b", "c", "chat"], 0)

    async def talk(name, ask):
        while True:
            await ask(f"turn {answered[name]}")
            answered[name] += 1

    async with Running(site) as driver:
        await driver.start()
        chat, clients = await Chat.new(await web.manager()), {name: await driver.client() for name in "abc"}
        load = [asyncio.create_task(talk(n, lambda text, n=n: clients[n].ask(text, n))) for n in clients]
        load.append(asyncio.create_task(talk("chat", chat.ask)))
        await until(lambda: min(answered.values()) > 3 and audit.on_disk(site.home), 120)
        before, audited = dict(answered), {record["id"] for record in audit.on_disk(site.home)}
        (folder := tmp_path / "backups").mkdir()
        result = await aigen("backup", folder, "--home", site.home)
        assert result.returncode == 0, result.stderr
        (backup,) = folder.iterdir()
        assert_mistake(await aigen("restore", backup, "--home", site.home), "driver is running")
        assert not any(task.done() for task in load) and answered != before
        for task in load:
            task.cancel()
        await driver.stop()
        assert not driver.lines("ERROR")

    other = Site(tmp_path / "elsewhere", stand_in)
    other.port = site.port
    assert (await aigen("restore", backup, "--home", other.home)).returncode == 0
    web.site = other
    try:
        client = await other.restart()
        for name in clients:
            await client.ask("last", name)
            asked = other.conversation[:-1:2]
            assert len(asked) >= before[name] and asked == [f"turn {n}" for n in range(len(asked))]
        lines = (await Chat.open(await web.manager(), chat.id)).lines
        assert [f"user: turn {n}" for n in range(before["chat"])] == lines[: 2 * before["chat"] : 2]
    finally:
        await other.stop()
    assert audited <= {record["id"] for record in audit.on_disk(other.home)}
    assert not list(other.home.rglob("*damaged*"))
    for path in other.home.rglob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

import logging
import stat
from datetime import UTC, datetime

import pytest

from driver import logs
from driver.config.bundles import BUNDLES
from driver.config.load import load
from driver.site.cameras import status as camera_status
from driver.tools.history import logscan
from driver.tools.history.logs import LogQuery, LogTools
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.transports import reconnecting
from tests.support.site import KEY
from tests.support.tools import use

log = logging.getLogger("driver.site.example")

HSYCO = f"""\ufeff2027.03.10 06:00:00.000 - HSYCO Ver. 4.2 Build 1 (USER Ver. none) started
2027.03.10 06:10:00:500 + KNX bus timed out
\tat com.hsyco.Bus.read
2027.03.10 06:20:00.000 - IO MONITOR: ai.Session.door.response = marker answer
and marker line two
2027.03.10 06:21:00.000 - USERCODE: varSet - $answer, marker
2027.03.10 06:30:00.000 + camera http://admin:marker@cam/1 and http://cam/2?user=a&password=marker&n=2 failed
2027.03.10 06:40:00.000 * Caffè ready {KEY} "token": "a marker"
"""


@pytest.fixture
def hsyco_log(site, virtual_time):
    virtual_time.set(datetime(2027, 3, 10, 7, tzinfo=UTC))
    (path := site.home / "logs/2027/0310-message.log").parent.mkdir(parents=True)
    path.write_text(HSYCO, newline="\r\n")
    return path


@pytest.mark.parametrize("block", [37, 2**17])
async def test_both_logs_are_merged_newest_first_and_nothing_private_shows(site, hsyco_log, monkeypatch, block):
    monkeypatch.setattr(logscan, "_BLOCK", block)
    client = await site.start("log.level = warning")
    log.warning("the key %s\nwas refused", KEY)
    lines = (await use(site, client, "log_read", since="today")).splitlines()
    assert lines[0].startswith("5 log lines (2 error, 1 warning, 2 info) from 2027-03-10 00:00:00+01:00")
    assert [line.split(" | ", 1)[1] for line in lines[-5:]] == [
        "driver | warning | the key *** was refused",
        'HSYCO | info | Caffè ready *** "token": ***',
        "HSYCO | error | camera http://***@cam/1 and http://cam/2?user=a&password=***&n=2 failed",
        "HSYCO | error | KNX bus timed out at com.hsyco.Bus.read",
        "HSYCO | info | HSYCO Ver. 4.2 Build 1 (USER Ver. none) started",
    ]
    assert lines[-2].startswith("2027-03-10 06:10:00+01:00")


async def test_filters_and_pages(site, hsyco_log):
    client = await site.start()

    async def count(**filters):
        return int((await use(site, client, "log_read", source="HSYCO", **filters)).split()[0])

    assert await count(level="Errors") == 2
    assert await count(query="CAFFÈ") == 1
    assert await count(since="06:05", until="06:30") == 2
    assert await count(query="marker") == await count(query=KEY[:12]) == 0
    text = await use(site, client, "log_read", source="hsyco", offset=2, limit=1)
    assert "KNX" in text.splitlines()[-2]
    assert "offset=3" in text


async def test_links_are_not_followed(site, hsyco_log, tmp_path):
    hsyco_log.rename(outside := tmp_path / "0310-message.log")
    hsyco_log.symlink_to(outside)
    (site.home / "logs/2026").symlink_to(tmp_path)
    text = await use(site, await site.start(), "log_read", since="2026-01-01")
    assert "0310-message.log was not read: it is a link" in text
    assert "KNX" not in text


async def test_absent_logs_are_said_to_be_absent(site):
    text = await use(site, await site.start("log.days = 0"), "log_read")
    assert text.startswith("Error: there is no log to read. The driver's log is not kept (log.days = 0). HSYCO's log")
    assert not (site.home / "state/logs").exists()


async def test_occupants_do_not_learn_of_sessions(site, virtual_time):
    client = await site.start()
    await client.ask("see cam:nowhere", "marker")
    await client.request("IO aigen.session.marker.status = 1")
    camera_status.log.error("camera boiler is offline: no answer")
    reconnecting.log.error("HSYCO is offline: no answer")
    assert (await use(site, client, "log_read", query="marker")).startswith("2 log lines")
    config = load(site.home)
    files = logs.LogFiles(site.home, 30, "info", config.secrets.mask, virtual_time.now)
    tools = LogTools(config, files, Presenter(config, virtual_time.now))
    text = await tools.log_read(LogQuery(), Caller("client", frozenset(BUNDLES), "occupant"))
    assert text.startswith("2 log lines (2 error)")
    assert {line.split(" | ")[-1] for line in text.splitlines()[-2:]} == {
        "camera boiler is offline",
        "HSYCO is offline",
    }


async def test_files_are_private_expire_and_hold_no_exception_text(site, virtual_time, caplog):
    virtual_time.set(datetime(2027, 3, 10, 7, tzinfo=UTC))
    client = await site.start("log.days = 2\nmcp.client.laptop.writable = k.*")
    assert "laptop is off" in await use(site, client, "log_read", level="warn")
    for _ in range(4):
        await virtual_time.advance(86_400)
        log.error("failed", exc_info=ValueError("marker prompt"))
    caplog.clear()
    await site.stop()
    files = sorted((site.home / "state/logs").iterdir())
    assert [file.name[:10] for file in files] == ["2027-03-12", "2027-03-13", "2027-03-14"]
    assert "Z ERROR [driver.site.example] failed (ValueError)\n" in files[-1].read_text()
    assert stat.S_IMODE(files[-1].stat().st_mode) == 0o600


async def test_the_size_is_capped_and_an_unwritable_folder_is_reported_once(
    tmp_path, virtual_time, monkeypatch, caplog
):
    monkeypatch.setattr(logs, "MAX_BYTES", 8_000)
    (tmp_path / "state").write_text("in the way")
    files = logs.LogFiles(tmp_path, 30, "info", str, virtual_time.now)
    async with files.keeping():
        for number in range(200):
            log.info("line %d %s", number, "x" * 100)
            await files.written()
            if number == 5:
                (tmp_path / "state").unlink()
    text = "".join(part.path.read_text() for part in files.files.parts())
    assert 5_000 < len(text) < 8_300
    assert "line 199 " in text
    assert not files.lost
    assert caplog.text.count("the log cannot be written") == caplog.text.count("the log can be written again") == 1


@pytest.mark.parametrize("saved", [b"10/03/2027 06:00 ERROR the bus timed out\n", HSYCO.encode("utf-16")])
async def test_a_log_in_another_form_is_not_taken_for_an_empty_one(site, hsyco_log, saved):
    hsyco_log.write_bytes(saved)
    text = await use(site, await site.start(), "log_read", source="hsyco", level="error")
    assert "0310-message.log was not read: no line starts with a time in the expected form" in text

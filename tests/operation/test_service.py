import asyncio
import json
import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from driver.app.notify import Notifier
from driver.operation.layout import layout_of
from driver.operation.unit import unit_of, warnings_of
from sim.process import free_port
from tests.support.command import aigen, assert_mistake
from tests.support.running import PATIENCE, Running
from tests.support.site import configure
from tests.support.time import until

USER = pwd.getpwnam("nobody")
ENVIRONMENT = Path("/etc/aigen.env")
WATCHDOG = "400000"
EVERYTHING = """
hsyco.root = ../hsyco
files.folders = ../shared
rules = ../rules/*/*.txt, own.txt
http.listen = 0.0.0.0:443
manager.password_env = UNSET
line.serial = /dev/serial/by-id/unplugged
camera.a.url = rtsp://127.0.0.1/a
camera.a.record = true
camera.a.record.folder = ../video
"""


def layout(home, settings=""):
    configure(home, 7710, "ollama", "http://127.0.0.1", settings)
    return layout_of(home)


def values(unit, key):
    return re.findall(rf"^{key}=(.*)", unit, re.MULTILINE)


class Systemd(asyncio.DatagramProtocol):
    def __init__(self):
        self.heard = []

    def datagram_received(self, data, sender):
        self.heard.append(dict(line.split("=", 1) for line in data.decode().splitlines()))

    def having(self, **fields):
        return [message for message in self.heard if fields.items() <= message.items()]

    async def hears(self, times=1, **fields):
        await until(lambda: len(self.having(**fields)) >= times, PATIENCE)
        return self.having(**fields)[-1]


@pytest.fixture
async def systemd(monkeypatch):
    name = f"aigen-test-{os.getpid()}"
    transport, systemd = await asyncio.get_running_loop().create_datagram_endpoint(
        Systemd, "\0" + name, family=socket.AF_UNIX
    )
    monkeypatch.setenv("NOTIFY_SOCKET", "@" + name)
    monkeypatch.setenv("WATCHDOG_USEC", WATCHDOG)
    yield systemd
    transport.close()


def test_a_unit_opens_only_what_its_configuration_needs(tmp_path):
    plain = unit_of(layout(home := tmp_path / "home"), USER, ENVIRONMENT)
    assert values(plain, "ReadWritePaths")[:-1] == [f"-{home}"]
    assert (values(plain, "PrivateDevices"), values(plain, "CapabilityBoundingSet")) == (["yes"], [""])

    (home / "state").symlink_to(tmp_path / "disk")
    unit = unit_of(full := layout(home, EVERYTHING), USER, ENVIRONMENT)
    names = "disk", "home", "hsyco", "rules", "shared", "video"
    assert values(unit, "ReadWritePaths")[:-1] == [f"-{tmp_path / name}" for name in names]
    assert values(unit, "AmbientCapabilities") == values(unit, "CapabilityBoundingSet") == ["CAP_NET_BIND_SERVICE"]
    assert values(unit, "SupplementaryGroups") and not values(unit, "(?:PrivateDevices|ProtectClock)")
    warnings = "\n".join(warnings_of(full, USER, ENVIRONMENT))
    for words in "does not belong to nobody", "is closed to that user", "record.folder", "manager.password_env":
        assert words in warnings


def test_odd_paths_are_quoted(tmp_path):
    unit = unit_of(layout(tmp_path / 'città "100%" $HOME\\'), USER, Path("/etc/a b%[1].env"))
    quoted = rf'{tmp_path}/città \"100%%\" $HOME\\"'
    assert values(unit, "ExecStart")[0].endswith(f' -P -m driver run --home "{quoted}')
    assert values(unit, "ReadWritePaths")[0] == f'"-{quoted}'
    assert values(unit, "EnvironmentFile") == [r"-/etc/a b%%\[1].env"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
@pytest.mark.parametrize("settings", ["", EVERYTHING], ids=["plain", "everything"])
async def test_systemd_accepts_the_unit_and_finds_it_hardened(tmp_path, settings):
    def analyze(*arguments):
        command = ["systemd-analyze", *arguments, unit]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    layout(home := tmp_path / "città 100%", settings)
    assert_mistake(await aigen("service", "--home", home, "--user", "no-such-user"), "useradd")
    printed = await aigen("service", "--home", home, "--user", "daemon")
    (unit := tmp_path / "aigen.service").write_text(printed.stdout)
    verdict = analyze("verify")
    assert verdict.returncode == 0 and "aigen.service" not in verdict.stderr
    assert analyze("security", "--offline=true", "--threshold=30").returncode == 0


async def test_beats_come_from_the_loop_and_extend_only_the_start(systemd):
    notifier = Notifier()
    child = subprocess.check_output([sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"])
    assert not {"NOTIFY_SOCKET", "WATCHDOG_USEC"} & json.loads(child).keys()
    async with notifier.beating():
        assert "EXTEND_TIMEOUT_USEC" in await systemd.hears(2, WATCHDOG="1") and not systemd.having(READY="1")
        notifier.ready()
        assert "EXTEND_TIMEOUT_USEC" not in await systemd.hears(WATCHDOG="1", READY="1")


@pytest.mark.slow
async def test_the_real_process_through_an_outage_a_restart_and_a_stop(systemd, web, site):
    web.configure(profile=f"p.base_url = http://127.0.0.1:{free_port()}/v1")
    async with Running(site) as driver:
        await driver.launch()
        await systemd.hears(READY="1", STATUS="running", WATCHDOG_USEC=WATCHDOG)
        assert await (await driver.client()).get("aigen.connection") == "offline"
        await systemd.hears(len(systemd.having(WATCHDOG="1")) + 3, WATCHDOG="1")

        await (await web.manager()).post("/settings/restart")
        assert int((await systemd.hears(STATUS="restarting"))["WATCHDOG_USEC"]) > 100 * int(WATCHDOG)
        await systemd.hears(2, READY="1", STATUS="running", WATCHDOG_USEC=WATCHDOG)
        assert not systemd.having(STOPPING="1")
        await driver.stop()
        await systemd.hears(STOPPING="1")

        await driver.start()
        driver.process.send_signal(signal.SIGABRT)
        await driver.logged("most recent call first")

        web.configure("colour = red")
        await driver.launch()
        assert await driver.process.wait() == 2
        await until(lambda: "colour: unknown key" in systemd.heard[-1].get("STATUS", ""))

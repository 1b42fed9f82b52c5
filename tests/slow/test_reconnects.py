import asyncio
import subprocess
import sys

import pytest

from sim.camera import SimCamera
from tests.support.cameras import keys
from tests.support.client import Client
from tests.support.processes import footprint
from tests.support.site import PASSWORD
from tests.support.time import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

# The driver's own process, without the second that it waits between connections.
HASTY_DRIVER = (
    "from resolvers.cameras import live; live.MIN_ATTEMPT_INTERVAL = live._MAX_BACKOFF = 0; import driver.__main__"
)


async def test_memory_threads_and_descriptors_level_off_over_300_reconnects(site, tmp_path):
    log = tmp_path / "driver.log"
    with SimCamera(fps=30, gop=2) as camera, log.open("wb") as sink:
        cameras = keys("a", url=camera.rtsp_url, memory__seconds=1, record=True) + keys(
            "b", url=camera.mjpeg_url, memory__seconds=1
        )
        site.configure(cameras + "limits.sessions = 20")
        process = subprocess.Popen([sys.executable, "-c", HASTY_DRIVER, "run", "--home", site.home], stderr=sink)
        try:
            await until(lambda: "aigen is running" in log.read_text())
            client, footprints = await Client.connect(site.port, PASSWORD), []
            for cycle in range(350):
                connections = camera.connections
                await asyncio.to_thread(camera.drop_clients)
                await until(lambda: camera.connections >= connections + 2)  # noqa: B023
                assert (await client.ask("cam:a cam:b", f"s{cycle}"))["warning"] == ""
                await client.write(f"aigen.session.s{cycle}.close")
                footprints.append(footprint(process.pid))
            client.close()
        finally:
            process.terminate()
            await asyncio.to_thread(process.wait)
    early, late = (
        [min(values) for values in zip(*part, strict=True)] for part in (footprints[40:50], footprints[-10:])
    )
    print(f"MB, threads, descriptors: {early} after 50 reconnects, {late} after 350")
    assert late[0] < early[0] + 15
    assert late[1] <= early[1] + 2
    assert late[2] <= early[2] + 2
    assert "Traceback" not in log.read_text()

import asyncio

import pytest

from sim.camera import SimCamera
from tests.support.cameras import keys
from tests.support.processes import footprint
from tests.support.running import Running
from tests.support.time import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

# Without the second that it waits between connections.
HASTY = "from resolvers.cameras import live; live.MIN_ATTEMPT_INTERVAL = live._MAX_BACKOFF = 0"


async def test_memory_threads_and_descriptors_level_off_over_300_reconnects(site):
    with SimCamera(fps=30, gop=2) as camera:
        cameras = keys("a", url=camera.rtsp_url, memory__seconds=1, record=True) + keys(
            "b", url=camera.mjpeg_url, memory__seconds=1
        )
        site.configure(cameras + "limits.sessions = 20")
        async with Running(site, patch=HASTY) as driver:
            client, footprints = await driver.start(), []
            for cycle in range(350):
                connections = camera.connections
                await asyncio.to_thread(camera.drop_clients)
                await until(lambda: camera.connections >= connections + 2)  # noqa: B023
                assert (await client.ask("cam:a cam:b", f"s{cycle}"))["warning"] == ""
                await client.write(f"aigen.session.s{cycle}.close")
                footprints.append(footprint(driver.process.pid))
            await driver.stop()
    early, late = (
        [min(values) for values in zip(*part, strict=True)] for part in (footprints[40:50], footprints[-10:])
    )
    print(f"MB, threads, descriptors: {early} after 50 reconnects, {late} after 350")
    assert late[0] < early[0] + 15
    assert late[1] <= early[1] + 2
    assert late[2] <= early[2] + 2

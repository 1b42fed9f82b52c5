"""`aigen check --live` on real models, and on the real Java link."""

import asyncio

import pytest

from driver.config.values import Address
from sim.building import Building
from sim.hsyco import SimHsyco
from sim.hsyco.link import StandInLink
from tests.support.command import aigen
from tests.support.java import compile_link, java_link
from tests.support.services import ollama
from tests.support.site import PASSWORD, configure
from tests.support.time import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


async def test_real_models_take_every_request(site, tmp_path):
    """So small a model may answer wrongly, which is a warning."""
    with ollama(tmp_path) as url:
        settings = "ioserver.eye.profile = p\nioserver.eye.model = advanced"
        profile = "p.base_model = granite\np.advanced_model = smolvlm\np.tools = runtime_state"
        configure(site.home, site.port, "ollama", url, settings, profile)
        result = await aigen("check", "--live", "--home", site.home, timeout=380)
    assert result.returncode == 0, result.stdout
    for line in (
        "ok      p/granite:latest, an answer",
        "granite:latest, a tool: ",
        "ok      p/smolvlm:latest, a picture",
    ):
        assert line in result.stdout


@pytest.fixture
async def hsyco(site, tmp_path):
    async with Building() as building, SimHsyco(building, tmp_path / "hsyco", "remote-secret") as hsyco:
        await site.start(
            f"hsyco.url = {hsyco.url}\nhsyco.password = remote-secret\nhsyco.fingerprint = {hsyco.fingerprint}"
        )
        yield hsyco


async def test_the_link_is_tried_both_ways(site, hsyco, tmp_path):
    classes = await asyncio.to_thread(compile_link, tmp_path)
    async with java_link(classes, hsyco, site.port, "ai") as link:
        await link.online()
        output = (await aigen("check", "--live", "--home", site.home)).stdout
        await link.wait_for("session.aigen-check.status", "closed")
    assert "ok      HSYCO link, a datapoint: a new session appeared in HSYCO as ai.session.aigen-check\n" in output
    assert ("ok      HSYCO link, a write" in output, hsyco.variables) == (True, {"$aigen_check": "1"})


async def test_a_link_whose_datapoints_never_reach_hsyco_fails(site, hsyco):
    async with StandInLink(hsyco, Address("127.0.0.1", site.port), PASSWORD) as link:
        await until(link.connected.is_set)
        result = await aigen("check", "--live", "--home", site.home)
    assert (result.returncode, "failed  HSYCO link, a datapoint: a new session did not appear" in result.stdout) == (
        1,
        True,
    )

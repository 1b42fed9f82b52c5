import asyncio
import os

import pytest
from hypothesis import settings

from providers.connect import is_sdk_variable
from sim.provider import StandIn
from tests.support.site import KEY, Site
from tests.support.time import VirtualTime
from tests.support.web import Web

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    for name in list(os.environ):
        if is_sdk_variable(name) or name == "AIGEN_HOME":
            monkeypatch.delenv(name)


@pytest.fixture
async def stand_in():
    async with StandIn(key=KEY) as server:
        yield server


@pytest.fixture
async def virtual_time(monkeypatch):
    return VirtualTime(monkeypatch)


@pytest.fixture
async def site(tmp_path, stand_in, virtual_time, caplog):
    """The driver in this process. It must stop without leaving a task behind, or having logged a crash."""
    site = Site(tmp_path / "home", stand_in, virtual_time.now)
    yield site
    await site.stop()
    left = [task for task in asyncio.all_tasks() if task.get_coro().cr_frame.f_globals["__name__"].startswith("driver")]
    assert not left
    assert not [record for record in caplog.get_records("call") if record.exc_info and record.name != "aiohttp.server"]


@pytest.fixture
async def web(site):
    web = Web(site)
    yield web
    await web.close()

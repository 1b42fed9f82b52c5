import pytest

from tests.support.running import Running
from tests.support.warped import Warped


@pytest.fixture
async def warped(site, request):
    async with getattr(request, "param", Warped)(site) as driver:
        yield driver
    print("".join(driver.log))


@pytest.fixture
async def driver(site):
    async with Running(site) as driver:
        yield driver

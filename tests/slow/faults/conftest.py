import pytest

from tests.support.running import Running
from tests.support.warped import Warped


@pytest.fixture
async def warped(site, request):
    driver = getattr(request, "param", Warped)(site)
    yield driver
    await driver.kill()
    print("".join(driver.log))


@pytest.fixture
async def driver(site):
    yield (driver := Running(site))
    await driver.kill()

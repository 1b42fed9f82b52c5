import pytest

from tests.support.warped import Warped


@pytest.fixture
async def warped(site, request):
    driver = getattr(request, "param", Warped)(site)
    yield driver
    await driver.kill()
    print("".join(driver.log))

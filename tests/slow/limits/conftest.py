import resource

import pytest

from tests.support.capped import Capped


@pytest.fixture
async def capped(web):
    """It must stop cleanly, with no traceback in its log."""
    driver = Capped(web)
    try:
        yield driver
        await driver.stop()
    finally:
        await driver.kill()


@pytest.fixture
def many_files():
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (usual, most))

import resource

import pytest

from tests.support.capped import Capped, CappedAndWarped


@pytest.fixture
async def capped(web):
    """It must stop cleanly, with no traceback in its log."""
    async with Capped(web) as driver:
        yield driver
        await driver.stop()


@pytest.fixture
async def warped(web):
    async with CappedAndWarped(web) as driver:
        yield driver
        await driver.stop()


@pytest.fixture
def many_files():
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (usual, most))

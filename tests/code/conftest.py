import pytest

from tests.support.code_desk import Desk


@pytest.fixture
async def desk(web):
    desk = Desk(web)
    yield desk
    await desk.leave()

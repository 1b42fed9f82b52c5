import pytest

from tests.support.mqtt import Broker


@pytest.fixture(params=["embedded", pytest.param("mosquitto", marks=pytest.mark.slow)])
async def broker(request, tmp_path, site):
    async with Broker(request.param, tmp_path) as broker:
        yield broker
        await site.stop()


@pytest.fixture
async def mosquitto(tmp_path, site):
    """Not started yet."""
    broker = Broker("mosquitto", tmp_path)
    yield broker
    await site.stop()
    await broker.stop()

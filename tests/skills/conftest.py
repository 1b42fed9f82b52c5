import pytest

from tests.support.skills import Bench


@pytest.fixture
def bench(web):
    return Bench(web)

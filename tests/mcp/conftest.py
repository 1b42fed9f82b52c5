import pytest

from tests.support.mcp import NEW, OLD


@pytest.fixture(params=[OLD, NEW])
def revision(request):
    return request.param

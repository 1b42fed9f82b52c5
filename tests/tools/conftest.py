import pytest

from tests.support.site import configure
from tests.support.workspace import desk_on


@pytest.fixture
def desk(request, tmp_path):
    """An indirect parameter is its settings."""
    configure(tmp_path, 1, "openai_compatible", "http://127.0.0.1:1", getattr(request, "param", ""))
    with desk_on(tmp_path) as desk:
        yield desk

import pytest

from tests.support.browser import DESKTOP, PHONE, Pages, chromium


@pytest.fixture
async def pages(web):
    async with chromium() as browser:
        pages = Pages(browser, web.url)
        yield pages
    assert not pages.faults


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def device(request):
    return request.param

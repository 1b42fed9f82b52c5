from datetime import datetime
from zoneinfo import ZoneInfo

import pytest


@pytest.fixture
def set_clock(virtual_time):
    def set_clock(text):
        virtual_time.set(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Europe/Rome")))

    return set_clock


@pytest.fixture(autouse=True)
def far_from_midnight(set_clock):
    set_clock("2027-03-10 12:00")


@pytest.fixture
def used(site, virtual_time):
    """Today's requests, tokens and cost, once they have been published."""

    async def used(period="day"):
        await virtual_time.advance(2)
        return tuple(site.table.get(f"driver.budget.p.{m}.{period}.used") for m in ("requests", "tokens", "cost"))

    return used

import logging

import pytest

from state.outage import STEADY, OutageLog


@pytest.fixture
def outage(caplog):
    caplog.set_level(logging.INFO)
    return OutageLog(logging.getLogger("test"))


async def test_outages_far_apart_are_all_logged_and_so_is_another_cause(outage, caplog, virtual_time):
    for _ in range(5):
        for cause in "refused", "refused", "bad key", "refused":
            outage.failed(cause, cause)
        outage.ended("back")
        outage.ended("back")
        await virtual_time.advance(STEADY)
    assert caplog.messages == ["refused", "bad key", "back"] * 5


async def test_an_end_that_does_not_last_is_not_announced(outage, caplog, virtual_time):
    for _ in range(50):
        outage.failed("gone")
        outage.ended("back")
        await virtual_time.advance(STEADY / 2)
    assert len(caplog.messages) == 5 and "keeps happening" in caplog.messages[-1]
    await virtual_time.advance(STEADY)
    assert caplog.messages[5:] == ["back (steady for 10 min, after 50 outages)"]

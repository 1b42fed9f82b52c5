from textwrap import dedent

import pytest

from sim.provider import StandIn
from tests.support.site import KEY


@pytest.fixture
async def spare():
    async with StandIn(key=KEY) as server:
        yield server


@pytest.fixture
def profile_on():
    """The keys of a further profile, which is enabled for everything."""

    def profile_on(server, name="b", wire="openai_compatible", **options):
        values = {"provider": wire, "base_url": server.base_url(wire), "api_key": KEY, "retries": 0}
        values |= dict.fromkeys(("ioserver", "manager", "client"), "true") | options
        return "".join(f"{name}.{option}={value}\n" for option, value in values.items())

    return profile_on


@pytest.fixture
def falling_back(spare, profile_on):
    """The keys that make `p` fall back to `b`, on the spare stand-in."""
    return lambda own="", **options: f"p.fallback=b\np.retries=0\n{dedent(own)}\n{profile_on(spare, **options)}"

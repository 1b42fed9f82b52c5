import pytest

HOUR = 3600
CAP = "p.budget.requests.day = 1\np.tools = none"


async def is_answered(client):
    return (await client.ask("hello"))["status"] == "idle"


@pytest.mark.parametrize(("day", "hours"), [("2027-03-28", 23), ("2027-10-31", 25), ("2027-12-31", 24)])
async def test_a_day_ends_at_the_sites_midnight_without_a_send(site, virtual_time, set_clock, used, day, hours):
    set_clock(f"{day} 00:00:01")
    client = await site.start(profile=CAP)
    assert await is_answered(client)
    await virtual_time.advance(hours * HOUR - 120)
    assert not await is_answered(client)
    await virtual_time.advance(120)
    assert await client.get("aigen.budget.spent") == "0"
    assert (await used("month"))[0] == ("1" if day == "2027-03-28" else "0")
    assert await is_answered(client)


async def test_a_month_outlasts_its_days_and_ends_while_the_driver_is_off(site, set_clock):
    assert await is_answered(await site.start(profile="p.budget.requests.month = 1\np.budget.requests.day = 1"))
    await site.stop()
    set_clock("2027-03-31 23:00")
    assert "renews at 2027-04-01 00:00" in (await (await site.restart()).ask("hello"))["error"]
    await site.stop()
    set_clock("2027-04-01 00:10")
    assert await is_answered(await site.restart())


async def test_a_clock_that_jumps_gives_nothing(site, virtual_time, set_clock, used):
    client = await site.start(profile=CAP)
    assert await is_answered(client)
    for time in (
        "2027-03-11 00:01",
        "2037-01-01 12:00",
        "1970-01-02 00:00",
        "2027-03-09 23:59:30",
        "2027-03-10 23:59:30",
    ):
        set_clock(time)
        await virtual_time.advance(60)
        assert not await is_answered(client), time
    assert (await used("month"))[0] == "1"
    await virtual_time.advance(12 * HOUR)
    assert await is_answered(client)


async def test_a_start_without_the_time_gives_nothing(site, set_clock):
    assert await is_answered(await site.start(profile=CAP))
    await site.stop()
    set_clock("1970-01-02 00:00")
    assert not await is_answered(await site.restart())
    assert not await is_answered(client := await site.restart())
    set_clock("2027-03-10 13:00")
    assert not await is_answered(client)


async def test_a_wrong_year_neither_erases_the_month_nor_stops_the_days(site, virtual_time, set_clock, used):
    assert await is_answered(await site.start(profile=CAP))
    await site.stop()
    set_clock("2037-01-01 12:00")
    assert await is_answered(client := await site.restart())
    set_clock("2027-03-10 13:00")
    assert "renews at 2027-03-11 14:00" in (await client.ask("hello"))["error"]
    await virtual_time.advance(25 * HOUR)
    assert await is_answered(client)
    assert (await used("month"))[0] == "3"


async def test_a_wrong_year_ends_though_the_driver_restarts_meanwhile(site, virtual_time, set_clock):
    set_clock("2037-01-01 12:00")
    assert await is_answered(await site.start(profile=CAP))
    for time, is_over in ("2027-03-10 13:00", False), ("2027-03-11 03:00", False), ("2027-03-12 03:00", True):
        await site.stop()
        set_clock(time)
        client = await site.restart()
        await virtual_time.advance(60)
        assert await is_answered(client) == is_over

from driver.check.findings import findings
from driver.clock import system_clock
from driver.config.load import load
from tests.support.chat import Chat
from tests.support.time import until


async def save(manager, **changes):
    state = await manager.get("/settings")
    edits = {"profiles": [{"name": "p", "changes": changes}], "ioservers": [{"name": "aigen"}]}
    return await manager.put("/settings", version=state["version"], **edits)


async def test_the_surfaces_share_a_cap_that_settings_change_at_once(web, stand_in):
    manager = await web.start(profile="p.budget.requests.day = 3")
    assert await (await Chat.new(manager)).ask("hello") == "idle"
    await until(lambda: len(stand_in.requests) == 2)  # with its title
    assert (await web.line.ask("hello"))["status"] == "idle"
    occupant = await Chat.new(await web.occupant())
    assert await occupant.ask("hello") == "error"
    assert occupant.state["error"].startswith("the assistant has reached its usage limit")

    assert (await save(manager, **{"budget.requests.day": "4"}))["waiting"] == []
    assert await web.line.get("aigen.budget.requests.day.left") == "1"
    assert [(await web.line.ask("hello"))["status"] for _ in range(2)] == ["idle", "error"]
    (shown,) = (await (await manager.watch("budgets")).next())["profiles"]
    assert shown["gauges"][0] == {"period": "day", "text": "4 of 4 requests", "share": 1}

    assert (await save(manager, **{"budget.cost.day": "€5"}))["problems"][0]["option"] == "budget.cost.day"
    await save(manager, **{"budget.requests.day": ""})
    assert not await web.line.select("aigen.budget.*")
    assert await occupant.run("retry") == "idle"


async def test_check_tells_use_and_missing_prices(site, virtual_time):
    virtual_time.set(system_clock())

    async def found():
        return [(f.verdict, f.text) async for f in findings(load(site.home)) if f.subject == "budget of p"]

    await (await site.start(profile="p.budget.requests.month = 500")).ask("hello")
    await site.stop()
    assert await found() == [("ok", "1 of 500 requests this month")]
    site.configure(profile="p.budget.cost.day = 5")
    assert [(verdict, "has no price" in text) for verdict, text in await found()] == [("ok", False), ("failed", True)]

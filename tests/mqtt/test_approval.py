from tests.support.mcp import APPROVAL, Raw, start
from tests.support.time import until


async def test_a_broker_neither_sees_nor_decides_an_approval(web, broker):
    await start(web, f"mqtt.url = {broker.url}")
    await web.line.wait_for("driver.mqtt.connection", "online")
    dashboard, client = await broker.dashboard(), Raw(web)
    request, topic = await client.ask(), APPROVAL.replace(".", "/")
    for prefix in "hsyco", "hsyco/aigen", "hsyco/aigen/..":
        dashboard.publish(f"{prefix}/{topic}/set", f"approve {request}")
    dashboard.publish("hsyco/aigen/session/new/set", "last")
    await until(lambda: web.site.table.get("aigen.session.list") == "last")
    await dashboard.wait_for("hsyco/aigen/session/list", "last")
    assert await client.state() == "pending"
    assert f"hsyco/{topic}" not in dict(dashboard.heard)

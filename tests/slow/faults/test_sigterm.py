"""SIGTERM while everything is in mid-turn."""

import pytest

from sim.camera import Fault, SimCamera
from sim.provider import Answer
from tests.support import stores
from tests.support.chat import Chat
from tests.support.errands import STALL, calling, obey, prompts_of
from tests.support.mqtt import Broker
from tests.support.processes import sandboxes
from tests.support.time import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

# Long for a loaded machine, and yet less than the provider would be waited for.
PROMPTLY = 20


@pytest.fixture
async def broker(tmp_path):
    async with Broker("embedded", tmp_path) as broker:
        yield broker


async def test_a_stop_is_prompt_and_everything_comes_back(web, site, stand_in, broker, driver):
    def respond(seen):
        if seen.messages[-1].role == "tool":  # on a loaded machine, a tool may give up before the stop
            return Answer("never", stall=True)
        return Answer("word " * 200, stall=True) if prompts_of(seen)[-1] == "stream" else obey(seen)

    with SimCamera(size=(160, 96)) as camera:
        settings = f"""
mqtt.url = {broker.url}
camera.live.url = {camera.rtsp_url}
camera.live.record = true
camera.still.url = {camera.snapshot_url}
ioserver.aigen.task.t.prompt = {STALL}
ioserver.aigen.task.t.field.seen = boolean
"""
        stores.configure(web, settings, "p.writable = $*, k.*", wire="anthropic", busy="queue")
        stand_in.respond = respond
        client, dashboard = await driver.start(), await broker.dashboard()
        await dashboard.wait_for("hsyco/aigen/availability", "online")
        await client.wait_for("camera.live.connection", "online")
        host, manager = await driver.client(), await web.manager()
        for line in "HOST k.*", "STATE k.light = 0":
            assert await host.request(line) == "OK"
        prompts = {
            "provider": STALL,
            "script": calling("script", "code_run", code="while (true) {}"),
            "camera": f"cam:still {STALL}",
            "write": calling("write", "io_set", name="k.light", value="1"),
        }
        for session in prompts:
            await client.ask("first", session)
        chat, editors = await Chat.new(manager), (stores.ProjectWork(manager), stores.CodeWork(manager))
        await chat.start("stream")
        await chat.until(lambda: "word" in chat.lines[-1] if chat.lines else False)
        await client.write("aigen.task.t.run")
        camera.faults.add(Fault.SILENT)
        children = len(sandboxes(driver.process.pid))
        for session, prompt in [*prompts.items(), ("provider", "waiting")]:
            await client.write(f"aigen.session.{session}.send", prompt)
        assert (await host.line()).startswith("DO ")
        await until(lambda: len(sandboxes(driver.process.pid)) > children)
        for work in editors:
            await work.open()
            await work.retitle("Edited")
        await driver.stop(PROMPTLY)
        await dashboard.wait_for("hsyco/aigen/availability", "offline")

        camera.faults.clear()
        client = await driver.start()
        sent = len(stand_in.requests)
        for session in prompts:
            values = await client.session(session)
            assert (values["status"], values["response"]) == ("error", "re first"), session
            assert "the driver stopped" in values["error"]
        assert "dropped 1 waiting message" in await client.get("aigen.session.provider.error")
        assert await client.get("aigen.session.write.writes") == "k.light = 1 (unconfirmed)"
        assert await client.get("aigen.task.t.status") == "idle"
        chat = await Chat.open(manager, chat.id)
        assert chat.state["status"] == "error" and "word" in chat.lines[-1]
        assert [await work.open() for work in editors] == ["Edited"] * 2
        assert len(stand_in.requests) == sent
        for session in prompts:
            await client.ask("again", session)
            assert prompts_of(stand_in.requests[-1]) == ["first", "again"]
        await driver.stop()
    stores.assert_sound(site.home)


@pytest.mark.parametrize("after", ["aigen.lock", "sessions"])
async def test_a_stop_during_the_start_is_clean(web, site, driver, after):
    stores.configure(web)
    await driver.launch()
    await until(lambda: list(site.home.rglob(after)), 120)
    await driver.stop()

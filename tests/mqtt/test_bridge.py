import asyncio
import json

import jinja2
import pytest

from sim.provider import Answer, Call
from tests.support.time import until

BASE = "hsyco/aigen"
GATE = f"{BASE}/session/gate"


async def start(site, broker, settings="", **options):
    client = await site.start(f"mqtt.url = {broker.url}\n{settings}", **options)
    await client.wait_for("driver.mqtt.connection", "online")
    return client


async def test_a_prompt_gets_its_answer_as_plain_retained_text(site, broker):
    answer = 'A "courier".\nÈ qui 📦'
    site.stand_in.script += [Answer(answer, input_tokens=7)] * 2
    client, dashboard = await start(site, broker), await broker.dashboard()
    for turn in 1, 2:
        dashboard.publish(f"{BASE}/session/Gate/send/set", "who is\nthere?")
        await dashboard.wait_for(f"{GATE}/status", "idle", turn)
    assert site.message.text.endswith("who is\nthere?")
    assert dashboard.payloads(f"{GATE}/response") == [answer, answer]
    assert dashboard.payloads(f"{GATE}/status") == ["thinking", "idle"] * 2
    table = {
        f"hsyco/{name.replace('.', '/')}": value for name, value in (await client.select("aigen.*")).items() if value
    }
    assert await broker.retained() == table | {f"{BASE}/availability": "online"}


async def test_a_budget_is_published_and_cleared_with_its_cap(site, broker):
    client, dashboard = await start(site, broker, profile="p.budget.requests.day = 1"), await broker.dashboard()
    await client.ask("hello")
    await dashboard.wait_for(f"{BASE}/budget/spent", "1")
    await start(site, broker)
    assert not await broker.retained(f"{BASE}/budget/#")


async def test_every_command_works(site, broker):
    client, dashboard = await start(site, broker), await broker.dashboard()
    dashboard.publish(f"{BASE}/session/new/set", "gate")
    dashboard.publish(f"{BASE}/session/new/set")
    await until(lambda: (dashboard.payloads(f"{BASE}/session/list") or [""])[-1].startswith("gate, "))
    await client.ask("first", "gate")
    for command in "attach", "attach/clear", "history/clear", "reset":
        dashboard.publish(f"{GATE}/{command}/set", "cam:none")
    await dashboard.wait_for(f"{GATE}/response", "")
    await client.ask("second", "gate")
    assert site.conversation == ["second"]
    dashboard.publish(f"{GATE}/close/set")
    await dashboard.wait_for(f"{GATE}/status", "closed")


@pytest.mark.parametrize(
    ("topic", "payload", "reason"),
    [
        ("session/gate/send", b"caf\xe9", "not UTF-8 at byte 4"),
        ("session/gate/send", "x" * 1025, "limits.line_bytes"),
        ("session/gate/tokens/input/total", "1", "can only be read"),
        ("connection", "1", "can only be read"),
        ("session/a b/send", "hello", "is not a name"),
        ("session/gate/sned", "hello", "a session takes send"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_refused_command_is_published(site, broker, topic, payload, reason):
    await start(site, broker, "limits.line_bytes = 1024")
    dashboard = await broker.dashboard()
    dashboard.publish(f"{BASE}/{topic}/set", payload)
    assert reason in (await until(lambda: dashboard.payloads(f"{BASE}/rejected")))[0]
    assert site.table.get("aigen.session.list") == ""


async def test_only_the_io_servers_can_be_commanded(site, broker):
    client, dashboard = await start(site, broker), await broker.dashboard()
    await client.request("HOST *")
    for topic in "hsyco/k/lock/1/set", "hsyco/$mode/set", "hsyco/aigen/../k/lock/1/set", f"{GATE}/send/set":
        dashboard.publish(topic, "1")
    await dashboard.wait_for(f"{GATE}/status", "idle")
    assert (await client.request("PING"), site.table.get("$mode")) == ("OK", None)


async def test_retained_commands_never_run(site, broker, caplog):
    client = await site.start(session_persist=True)
    await client.ask("keep this", "gate")
    dashboard = await broker.dashboard()
    await dashboard.store(f"{GATE}/send/set", "old prompt")
    await dashboard.store(f"{GATE}/close/set", "1")
    for _ in range(2):
        client = await start(site, broker, session_persist=True)
        await broker.retained()
        assert (len(site.stand_in.requests), await client.get("aigen.session.gate.status")) == (1, "idle")
    assert f"retained command on {GATE}/send/set was not run" in caplog.text


async def test_state_returns_after_the_broker_restarts(site, broker, caplog):
    caplog.set_level("INFO", "driver")
    client = await start(site, broker)
    await client.ask("before", "gate")
    await broker.stop()
    await client.wait_for("driver.mqtt.connection", "offline")
    site.stand_in.script.append(Answer("given meanwhile"))
    await client.ask("meanwhile", "gate")
    await broker.start()
    await client.wait_for("driver.mqtt.connection", "online")
    retained = await broker.retained()
    assert (retained[f"{GATE}/response"], retained[f"{BASE}/availability"]) == ("given meanwhile", "online")
    (dashboard := await broker.dashboard()).publish(f"{GATE}/send/set", "after")
    await dashboard.wait_for(f"{GATE}/turn", "3")
    assert (caplog.text.count("MQTT is offline"), caplog.text.count("MQTT is online")) == (1, 2)


async def test_a_closed_session_leaves_no_topic(site, broker, virtual_time):
    client, dashboard = await start(site, broker), await broker.dashboard()
    await client.ask("hello", "gate")
    await client.write("aigen.session.gate.close")
    await dashboard.wait_for(f"{GATE}/status", "closed")
    await virtual_time.advance(61)
    await client.wait_for("aigen.session.gate.status", None)
    await client.wait_for("driver.mqtt.connection", "online")
    await asyncio.sleep(0.05)
    assert await broker.retained(f"{BASE}/session/#") == {}


async def test_a_stop_clears_what_will_not_come_back(site, broker):
    await (await start(site, broker)).ask("private", "gate")
    await site.stop()
    retained = await broker.retained()
    assert (retained[f"{BASE}/availability"], [topic for topic in retained if "session" in topic]) == ("offline", [])


async def test_a_saved_answer_stays_and_is_not_announced_again(site, broker):
    dashboard = await broker.dashboard()
    client = await start(site, broker, session_persist=True)
    await client.ask("hello", "gate")
    await client.ask("hello", "gone")
    await client.write("aigen.session.gone.close")
    await start(site, broker, session_persist=True)
    await dashboard.wait_for(f"{BASE}/availability", "online", 2)
    assert len(dashboard.payloads(f"{GATE}/response")) == 1
    assert {topic.split("/")[3] for topic in await broker.retained(f"{BASE}/session/#")} == {"gate", "list"}


async def test_what_a_crash_left_is_cleared_and_nothing_else(site, broker):
    dashboard = await broker.dashboard()
    others = {f"{BASE}/notes": "mine", "hsyco/aigen2/session/x/status": "idle"}
    for topic, text in (others | {f"{GATE}/response": "old", f"{BASE}/rejected": "old"}).items():
        await dashboard.store(topic, text)
    await start(site, broker)
    await dashboard.wait_for(f"{BASE}/availability", "online")
    retained = await broker.retained()
    assert ("old" in retained.values(), retained.items() >= others.items()) == (False, True)


async def test_each_io_server_has_its_own_availability_under_the_prefix(site, broker):
    await start(site, broker, "mqtt.prefix = Site/2/\nioserver.second.profile = p")
    dashboard = await broker.dashboard()
    for name in "aigen", "second":
        await dashboard.wait_for(f"Site/2/{name}/availability", "online")
    dashboard.publish("Site/2/second/session/a/send/set", "hello")
    await dashboard.wait_for("Site/2/second/session/a/turn", "1")
    assert site.table.get("aigen.session.list") == ""


async def test_the_driver_starts_without_its_broker(site, broker):
    await broker.stop()
    client = await site.start(f"mqtt.url = {broker.url}")
    assert (await client.get("driver.mqtt.error")).endswith("connection refused")
    await broker.start()
    await client.wait_for("driver.mqtt.connection", "online")


async def test_login(site, broker, caplog):
    await broker.stop()
    await broker.start(login=("driver", "marker/pass"))
    client = await site.start(f"mqtt.url = {broker.url}\nmqtt.user = driver\nmqtt.password = marker-wrong")
    assert "check mqtt.user and mqtt.password" in await client.get("driver.mqtt.error")
    await start(site, broker, "mqtt.user = driver\nmqtt.password = marker/pass")
    client = await site.start(f"mqtt.url = mqtt://driver:marker%2Fpass@127.0.0.1:{broker.port}")
    assert (await client.get("driver.mqtt.connection"), "marker" in caplog.text) == ("online", False)


async def test_a_new_cause_in_an_outage_is_logged_once(site, broker, caplog, monkeypatch):
    monkeypatch.setattr("driver.transports.reconnecting.LONGEST_RETRY", 0.01)
    await start(site, broker)
    await broker.stop()
    await broker.start(login=("driver", "changed"))
    await until(lambda: "check mqtt.user" in site.table.get("driver.mqtt.error"))
    await asyncio.sleep(0.1)
    assert caplog.text.count("check mqtt.user") == 1


class TestFiles:
    @pytest.fixture
    async def ask(self, site, broker):
        (site.home / "public").mkdir()
        (site.home / "public/menu.txt").write_text("soup")
        (site.home / "payroll.txt").write_text("wages")
        (site.home / "public/link.txt").symlink_to(site.home / "payroll.txt")

        async def ask(text, staged=""):
            dashboard, turn = await broker.dashboard(), int(site.table.get("aigen.session.gate.turn") or 0)
            dashboard.publish(f"{GATE}/attach/set", staged)
            dashboard.publish(f"{GATE}/send/set", text)
            await dashboard.wait_for(f"{GATE}/turn", str(turn + 1))
            return site.message.text

        return ask

    async def test_none_by_default(self, site, broker, ask):
        await start(site, broker)
        message = await ask("read file:payroll.txt", "public/menu.txt")
        assert message.endswith("read [file not found: payroll.txt] [file not found: public/menu.txt]")
        assert "attach.roots" in site.table.get("aigen.session.gate.warning")

    async def test_only_within_the_roots(self, site, broker, ask):
        await start(site, broker, "attach.roots = public, /nowhere")
        message = await ask("read", "public/menu.txt, public/link.txt, public/../payroll.txt, absent.txt")
        assert ("soup" in message, "wages" in message) == (True, False)
        assert site.table.get("aigen.session.gate.warning").count("attach.roots") == 3

    async def test_nor_through_a_tool(self, site, broker, ask):
        await start(site, broker, "attach.roots = public\nrules = payroll.txt")
        paths = "payroll.txt", "public/link.txt", "public/menu.txt"
        calls = [Call(f"hsyco_{tool}_read", {"path": path}) for tool in ("file", "source") for path in paths]
        site.stand_in.script.append(Answer(calls=[*calls, Call("hsyco_file_search", {"query": "wag"})]))
        await ask("read them")
        results = " ".join(message.text for message in site.stand_in.requests[-1].messages)
        assert ("soup" in results, "wages" in results, "attach.roots" in results) == (True, False, True)

    async def test_not_through_a_trusted_send_or_a_restart(self, site, broker, ask):
        await start(site, broker, session_persist=True)
        (dashboard := await broker.dashboard()).publish(f"{GATE}/attach/set", "payroll.txt")
        await dashboard.wait_for(f"{GATE}/status", "idle")
        client = await site.restart()
        await client.ask("a rule's prompt", "gate")
        assert "wages" not in site.message.text
        await client.ask("and now its own file:payroll.txt", "gate")
        assert "wages" in site.message.text


class TestDiscovery:
    async def entities(self, broker):
        configs = map(json.loads, (await broker.retained("homeassistant/#")).values())
        return {config["name"]: config for config in configs}

    async def test_is_off_by_default(self, site, broker):
        await start(site, broker)
        assert await self.entities(broker) == {}

    async def test_a_long_answer_is_a_short_state_and_a_whole_attribute(self, site, broker):
        site.stand_in.script.append(Answer(answer := 'He said "{{ 1 }}" 📦\n' * 100 + "."))
        await start(site, broker, "mqtt.discovery = true\nmqtt.discovery.sessions = Gate")
        entities, dashboard = await self.entities(broker), await broker.dashboard()
        dashboard.publish(entities["gate prompt"]["command_topic"], "who?")
        await dashboard.wait_for(entities["gate status"]["state_topic"], "idle")
        sensor = entities["gate response"]
        state, attributes = (
            jinja2.Template(sensor[template]).render(value=dashboard.payloads(sensor[topic])[-1])
            for topic, template in (
                ("state_topic", "value_template"),
                ("json_attributes_topic", "json_attributes_template"),
            )
        )
        assert (state, json.loads(attributes)) == (answer[:255], {"text": answer})
        assert dashboard.payloads(sensor["availability_topic"])[-1] == "online"

    async def test_entities_go_with_their_setting(self, site, broker):
        await start(site, broker, "mqtt.discovery = true\nmqtt.discovery.sessions = a, b")
        await start(site, broker, "mqtt.discovery = true\nmqtt.discovery.sessions = b")
        assert [name for name in await self.entities(broker) if name.endswith("prompt")] == ["b prompt"]

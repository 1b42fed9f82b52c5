"""Drivers that share a task's runs on real Mosquitto."""

import asyncio
import json
import signal
from collections import Counter
from contextlib import AsyncExitStack
from itertools import count

import pytest

from driver.transports.mqtt import pool
from sim.camera import Fault as CameraFault
from sim.camera import SimCamera
from sim.provider import Answer, Fault
from tests.support.cameras import keys
from tests.support.mqtt import Broker
from tests.support.site import KEY, Site, write_config
from tests.support.time import until

pytestmark = pytest.mark.slow

RUN, RESULT = "hsyco/pool/parcel/run", "hsyco/pool/parcel/result"
YES = '{"present": true}'
MEMBER = "driver.pool.aigen.member"


def settings(broker, name="aigen"):
    task = {"prompt": "Is there a parcel?", "field.present": "boolean", "pool": "true"}
    return "\n".join([f"mqtt.url = {broker.url}", *(f"ioserver.{name}.task.parcel.{k} = {v}" for k, v in task.items())])


class Sender:
    def __init__(self, dashboard):
        self._dashboard, self._numbers = dashboard, count()

    def send(self, times=1):
        ids = [f"r{next(self._numbers)}" for _ in range(times)]
        self.again(ids)
        return ids

    def again(self, ids):
        for request_id in ids:
            self._dashboard.client.publish(RUN, request_id, qos=1)

    def results(self, ids=None):
        results = map(json.loads, self._dashboard.payloads(RESULT))
        return [result for result in results if ids is None or result["id"] in ids]

    def unanswered(self, ids):
        return set(ids) - {result["id"] for result in self.results()}

    async def answers(self, ids):
        await until(lambda: not self.unanswered(ids))
        return self.results(ids)

    async def shares(self, ids):
        results = await self.answers(ids)
        assert all((each["status"], each["fields"]) == ("ok", {"present": True}) for each in results)
        return Counter(result["by"] for result in results)


@pytest.fixture
async def broker(tmp_path, site):
    async with Broker("mosquitto", tmp_path) as broker:
        yield broker
        await site.stop()


@pytest.fixture
async def sender(broker):
    return Sender(await broker.dashboard(RESULT))


async def test_three_drivers_share_the_load_and_the_rest_carry_on(tmp_path, stand_in, broker, sender):
    async def start(name):
        member = Site(tmp_path / name, stand_in)
        profile = f"p.provider = openai_compatible\np.base_url = {stand_in.base_url('openai_compatible')}\n"
        profile += f"p.api_key = {KEY}\np.ioserver = true"
        write_config(member.home, f"ioserver.{name}.profile = p\n{settings(broker, name)}", profile)
        process = await stack.enter_async_context(member.process())
        stack.callback(process.send_signal, signal.SIGCONT)
        await joined(name)
        return process

    async def joined(name, times=1):
        await until(lambda: (tmp_path / name / "driver.log").read_text().count("MQTT pool is online") == times)

    def script(times, **options):
        stand_in.script.clear()
        stand_in.script += [Answer(YES, **options)] * times

    async with AsyncExitStack() as stack:
        a, b, _ = await asyncio.gather(*map(start, "abc"))
        script(12)
        assert await sender.shares(sender.send(12)) == {"a": 4, "b": 4, "c": 4}
        assert len(stand_in.requests) == 12

        # Frozen, it takes its share until the broker gives up on it.
        script(100)
        b.send_signal(signal.SIGSTOP)
        ids = sender.send(6)
        await until(lambda: len(sender.unanswered(ids)) == 2)
        log = tmp_path / f"mosquitto-{broker.port}.log"
        await until(lambda: "-pool has exceeded timeout" in log.read_text())
        lost = sender.unanswered(ids)
        assert len(lost) == 2
        await broker.retained()  # it logs the timeout a pass of its loop before it drops the subscription
        sender.again(lost)
        assert await sender.shares(ids) == {"a": 3, "c": 3}
        # Thawed, it runs what its socket holds: a retried request can be answered twice.
        b.send_signal(signal.SIGCONT)
        await joined("b", 2)
        await until(lambda: len(sender.results(lost)) == 4)
        assert await sender.shares(sender.send(6)) == {"a": 2, "b": 2, "c": 2}

        # Killed, it loses what it was running and what waited, and the broker gives those to no other.
        script(100, gate=(gate := asyncio.Event()))
        before, ids = len(stand_in.requests), sender.send(6)
        await until(lambda: len(stand_in.requests) == before + 3)
        a.kill()
        await asyncio.to_thread(a.wait)
        gate.set()
        await until(lambda: len(sender.unanswered(ids)) == 2)
        assert await sender.shares(sender.send(6)) == {"b": 3, "c": 3}
        lost = sender.unanswered(ids)
        assert len(lost) == 2
        sender.again(lost)
        assert await sender.shares(ids) == {"b": 3, "c": 3}


async def test_every_request_gets_a_result_and_a_retained_one_never_runs(site, broker, sender, monkeypatch):
    monkeypatch.setattr(pool, "GRACE", 0.05)
    await (dashboard := await broker.dashboard(RESULT)).store(RUN, "stale")
    client = await site.start(settings(broker), busy_size=2)
    await client.wait_for(MEMBER, "1")
    site.stand_in.script += Answer(YES, gate=(gate := asyncio.Event())), Fault("invalid"), Answer(YES)
    ids = sender.send(4)
    await sender.answers(ids[3:])
    gate.set()
    statuses = {result["id"]: result["status"] for result in await sender.answers(ids)}
    assert statuses == dict(zip(ids, ["ok", "error", "ok", "busy"], strict=True))
    assert sender.results(ids[3:])[0]["fields"] == {"present": None}

    for payload in b"\xff", "x" * 500:
        dashboard.publish(RUN, payload)
    await until(lambda: [result["status"] for result in sender.results()[4:]] == ["invalid"] * 2)

    site.stand_in.script.append(Answer(YES, gate=asyncio.Event()))
    ids = sender.send(2)
    await until(lambda: len(site.stand_in.requests) == 4)
    await site.stop()
    assert {result["reason"] for result in await sender.answers(ids)} == {"the driver stopped before the run ended"}
    assert len(sender.results()) == 8


async def test_a_driver_that_cannot_answer_leaves_the_pool(site, broker, sender, virtual_time):
    client = await site.start(settings(broker), "p.budget.requests.day = 1")
    await client.wait_for(MEMBER, "1")
    await site.stand_in.stop()
    await virtual_time.advance(15)
    await client.wait_for(MEMBER, "0")
    unheard = sender.send()
    await site.stand_in.start()
    await asyncio.sleep(0.1)
    await virtual_time.advance(15)
    await client.wait_for(MEMBER, "1")
    site.stand_in.script.append(Answer(YES))
    assert await sender.shares(sender.send()) == {"aigen": 1}
    assert sender.unanswered(unheard)
    await client.wait_for(MEMBER, "0")  # its budget is used up


@pytest.mark.parametrize("options", [{}, {"on_demand": True}], ids=str)
async def test_a_driver_leaves_while_its_camera_is_down(site, broker, sender, virtual_time, options):
    site.stand_in.respond = lambda _: Answer(YES)
    with SimCamera(gop=3) as camera:
        with_camera = settings(broker).replace("a parcel?", "a parcel in cam:a ?")
        client = await site.start(keys(url=camera.rtsp_url, timeout=60, **options) + with_camera)
        await client.wait_for(MEMBER, "1")
        camera.faults = {CameraFault.OFFLINE}
        await client.write("aigen.task.parcel.run")
        await client.wait_for(MEMBER, "0")
        unheard, camera.faults = sender.send(), ()
        while await client.get(MEMBER) == "0":
            await virtual_time.advance(1)
            await asyncio.sleep(0.1)
        assert await sender.shares(sender.send()) == {"aigen": 1}
        assert sender.unanswered(unheard)


async def test_a_driver_stays_while_a_fallback_answers_and_returns_after_a_pause(site, broker, sender, virtual_time):
    spare = (
        f"q.provider = openai\nq.base_url = {site.stand_in.base_url('openai')}\nq.api_key = {KEY}\nq.ioserver = true"
    )
    client = await site.start(settings(broker), f"p.fallback = q\n{spare}")
    await client.wait_for(MEMBER, "1")
    site.stand_in.script += Fault("auth"), Answer(YES), Answer(YES), Fault("auth")
    assert await sender.shares(sender.send()) == {"aigen": 1}
    await virtual_time.advance(1)
    assert await sender.shares(sender.send()) == {"aigen": 1}
    assert (await sender.answers(sender.send()))[0]["status"] == "error"
    await client.wait_for(MEMBER, "0")
    for _ in range(12):
        await virtual_time.advance(3)
        await asyncio.sleep(0.02)
    await client.wait_for(MEMBER, "1")


async def test_a_result_waits_for_the_broker(site, broker, sender, monkeypatch):
    sender_is_back = asyncio.Event()
    client = await site.start(settings(broker))
    await client.wait_for(MEMBER, "1")
    site.stand_in.script.append(Answer(YES, gate=(gate := asyncio.Event())))
    ids = sender.send()
    await until(lambda: site.stand_in.requests)
    await broker.stop()
    await client.wait_for(MEMBER, "0")
    gate.set()
    await client.wait_for("aigen.task.parcel.present", "1")
    monkeypatch.setattr(pool, "require_sharing", lambda _: sender_is_back.wait())
    await broker.start()
    sender = Sender(await broker.dashboard(RESULT))
    sender_is_back.set()
    assert await sender.shares(ids) == {"aigen": 1}

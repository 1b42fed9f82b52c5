"""Brokers that can be restarted, and a client that shares no code with the driver."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

from paho.mqtt.client import CallbackAPIVersion, Client, topic_matches_sub

from sim.broker import embedded_broker
from sim.process import free_port
from tests.support.services import mosquitto
from tests.support.time import until


class Dashboard:
    def __init__(self, client):
        self.client = client
        self.heard = []  # (topic, text)
        self.stored = {}  # what the broker had retained
        self.is_subscribed = False

    def publish(self, topic, payload="", retain=False):
        self.client.publish(topic, payload, retain=retain)

    async def store(self, topic, payload):
        sent = self.client.publish(topic, payload, qos=1, retain=True)
        await until(sent.is_published)

    def payloads(self, topic):
        return [text for heard, text in self.heard if heard == topic]

    async def wait_for(self, topic, text, times=1):
        await until(lambda: self.payloads(topic).count(text) >= times)

    def receive(self, client, userdata, message):
        text = message.payload.decode(errors="replace")
        if message.retain:
            self.stored[message.topic] = text
        self.heard.append((message.topic, text))


class Broker:
    def __init__(self, kind, folder):
        self.kind, self.folder, self.port = kind, folder, free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._running, self._clients = AsyncExitStack(), AsyncExitStack()

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def start(self, *options, **keywords):
        if self.kind == "embedded":
            await self._running.enter_async_context(embedded_broker(self.port, **keywords))
        else:
            self.process = self._running.enter_context(mosquitto(self.folder, self.port, *options, **keywords))

    async def stop(self):
        await self._clients.aclose()
        await self._running.aclose()

    async def dashboard(self, topics="#"):
        return await self._clients.enter_async_context(self.visiting(topics))

    async def retained(self, topics="#"):
        async with self.visiting(topics) as dashboard:
            await asyncio.sleep(0.15)
            return {topic: text for topic, text in dashboard.stored.items() if topic_matches_sub(topics, topic)}

    @asynccontextmanager
    async def visiting(self, topics):
        dashboard = Dashboard(client := Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False))
        client.on_message = dashboard.receive
        client.on_connect = lambda *_: client.subscribe(topics)
        client.on_subscribe = lambda *_: setattr(dashboard, "is_subscribed", True)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            await until(lambda: dashboard.is_subscribed)
            yield dashboard
        finally:
            client.disconnect()
            await asyncio.to_thread(client.loop_stop)

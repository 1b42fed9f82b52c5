"""Shared subscriptions, which are no part of MQTT 3.1.1: a broker without them takes one and says nothing."""

import asyncio
import secrets
from contextlib import AsyncExitStack

from driver.tasks import wait_at_most
from driver.transports.mqtt.broker import Broker
from driver.transports.mqtt.connection import Message, connected
from driver.transports.reconnecting import Down

ECHO_DEADLINE = 3


def shared(topic: str) -> str:
    return f"$share/aigen/{topic}"


async def require_sharing(broker: Broker) -> None:
    """Raises Down unless a message for a group of two reaches just one."""
    trial = f"check-{secrets.token_hex(4)}"
    topic, arrived, heard = f"{broker.settings.pool_topic}/{trial}/run", asyncio.Event(), list[Message]()

    def hear(message: Message) -> None:
        if message.topic == topic:
            heard.append(message)
            arrived.set()

    async with AsyncExitStack() as stack:
        pair = [await stack.enter_async_context(connected(broker, f"aigen-{trial}-{n}", hear)) for n in "ab"]
        for connection in pair:
            await connection.subscribe([shared(topic)])
        pair[0].publish(topic, b"1")
        await wait_at_most(ECHO_DEADLINE, arrived.wait())
        for connection in pair:
            await connection.flush()
    if not heard:
        raise Down(
            f"the broker at {broker.address} has no shared subscriptions, which a pool needs, "
            f"or its access list does not let this user publish and read {broker.settings.pool_topic}/#"
        )
    if len(heard) > 1:
        raise Down(f"the broker at {broker.address} does not share a subscription, so each run would be repeated")

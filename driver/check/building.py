"""Tries the ways to the building: the broker, HSYCO and the serial port. A running driver is not disturbed."""

import asyncio
import secrets
from collections.abc import Iterator

from paho.mqtt.client import topic_matches_sub

from datapoints.hosts import LINK_STATUS
from datapoints.refusal import Refused
from driver.check.finding import Finding, Trial, trial
from driver.config.load import Config
from driver.config.mqtt import MirrorSettings
from driver.transports.client import LineClient, LinkError
from driver.transports.hsyco.remote_api import EVERYTHING, remote_api
from driver.transports.mqtt.broker import Broker
from driver.transports.mqtt.connection import Message, connected
from driver.transports.mqtt.sharing import ECHO_DEADLINE, require_sharing
from driver.transports.reconnecting import Down
from driver.transports.serial import opened

_LISTENING = 1


def building_trials(config: Config) -> Iterator[Trial]:
    if config.mqtt.url:
        broker = Broker(config.mqtt, config.home, config.limits.line_bytes)
        yield trial("MQTT", _try_broker(broker, [ioserver.name for ioserver in config.ioservers]))
        if any(task.pool for ioserver in config.ioservers for task in ioserver.tasks):
            yield trial("MQTT pool", _try_pool(broker))
        if config.mirrors:
            yield _try_mirrors(broker, config.mirrors)
    if config.hsyco.url:
        yield trial("HSYCO", _try_remote_api(config))
    if config.hsyco.has_link:
        yield _try_link(config)
    if config.line.serial:
        yield trial("serial port", _try_port(config))


async def _try_broker(broker: Broker, ioservers: list[str]) -> str:
    """A broker drops what its access list forbids and says nothing, so a message has to come back."""
    heard: asyncio.Queue[Message] = asyncio.Queue()
    async with connected(broker, broker.reader_id("check"), heard.put_nowait) as connection:
        for base in (f"{broker.settings.prefix}/{name}" for name in ioservers):
            await connection.subscribe([topic := f"{base}/check-{secrets.token_hex(4)}"])
            connection.publish(topic, b"1")
            try:
                async with asyncio.timeout(ECHO_DEADLINE):
                    await heard.get()
            except TimeoutError:
                raise Down(f"this user may not both publish and read {base}/#; see the broker's access list") from None
    return f"the broker at {broker.address} passes messages under {broker.settings.prefix}/"


async def _try_pool(broker: Broker) -> str:
    await require_sharing(broker)
    return f"the broker shares subscriptions under {broker.settings.pool_topic}/"


async def _try_mirrors(broker: Broker, mirrors: list[MirrorSettings]) -> Finding:
    topics: set[str] = set()
    try:
        async with connected(broker, broker.reader_id("peek"), lambda heard: topics.add(heard.topic)) as connection:
            await connection.subscribe({mirror.topic for mirror in mirrors})
            await connection.flush()
            await asyncio.sleep(_LISTENING)
    except Down as error:
        return Finding("failed", "MQTT mirrors", str(error))
    if silent := [m.name for m in mirrors if not any(topic_matches_sub(m.topic, topic) for topic in topics)]:
        advice = "either the topic is wrong, or its devices retain nothing and will appear when they next report"
        return Finding("warning", "MQTT mirrors", f"nothing was heard for {', '.join(silent)}: {advice}")
    return Finding("ok", "MQTT mirrors", f"topics heard: {len(topics)}")


async def _try_remote_api(config: Config) -> str:
    async with remote_api(config.hsyco) as api:
        state = await api.poll(EVERYTHING)
    return f"the Remote API at {config.hsyco.url} shows {len(state.io or {})} datapoints"


async def _try_link(config: Config) -> Finding:
    status = await asyncio.to_thread(_from_running_driver, config, LINK_STATUS)
    if status == "online":
        return Finding("ok", "HSYCO link", "it is connected to the running driver")
    if not config.line.address:
        cause = "it needs line.listen and line.password"
    else:
        cause = "it is not connected, or does not answer" if status else "it can be tried only while the driver runs"
    advice = "without it HSYCO gets no answers and no commands; `aigen hsyco-link` writes it out"
    return Finding("warning", "HSYCO link", f"{cause}; {advice}")


async def _try_port(config: Config) -> str:
    if await asyncio.to_thread(_from_running_driver, config, "driver.serial.connection") == "online":
        return "the running driver has it open"
    async with opened(config):
        return f"{config.line.serial} opens at {config.line.baud} baud"


def _from_running_driver(config: Config, name: str) -> str | None:
    if not config.line.address:
        return None
    try:
        with LineClient(config.line.address, config.line.password.get_secret_value()) as client:
            return client.read(name)
    except (LinkError, Refused):
        return None

"""Keeps the configured topics in the table, over a connection of its own."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from paho.mqtt.matcher import MQTTMatcher

from datapoints.hosts import Rank
from datapoints.names import Pattern
from datapoints.refusal import Refused, Unconfirmed
from datapoints.table import Pending, Source, Table
from driver.config.load import Config
from driver.tasks import wait_at_most
from driver.transports.mqtt.broker import MAY_BE_CUT, QUEUE_ADVICE, Broker
from driver.transports.mqtt.connection import ANSWER_DEADLINE, Connection, Message, connected
from driver.transports.mqtt.devices import Device, Devices
from driver.transports.reconnecting import Down

log = logging.getLogger(__name__)

ORIGIN = "MQTT device"
_MAX_WAITING = 1_000
_MAX_WARNINGS = 100
_MARKER_WAIT = 1


@dataclass(eq=False)
class _Owner:
    command: Callable[[str, str, str], Pending]


class MqttMirror:
    def __init__(self, config: Config, broker: Broker, table: Table) -> None:
        self._broker, self._table, self._max_payload = broker, table, config.limits.line_bytes
        # A wide filter must not bring conversations back under another name.
        self._own_topics = tuple(f"{config.mqtt.prefix}/{ioserver.name}/" for ioserver in config.ioservers)
        # A topic that is known to be retained. Asked for last, it shows whether the broker's answer was cut short.
        self._marker = [f"{base}availability" for base in self._own_topics[:1]]
        self._marker_heard = asyncio.Event()
        self._last_retained = ""
        self._by_filter: dict[str, list[Devices]] = {}
        self._matcher = MQTTMatcher()  # type: ignore[no-untyped-call]
        self._connection: Connection | None = None
        self._waiting = 0
        self._warned: set[str] = set()
        # Claimed from short to long, so that k.light has its own names even if k is a mirror too.
        for settings in sorted(config.mirrors, key=lambda settings: len(settings.name)):
            self._by_filter.setdefault(settings.topic, []).append(devices := Devices(settings))
            self._matcher[settings.topic] = self._by_filter[settings.topic]
            owner = _Owner(partial(self._command, devices))
            for pattern in settings.name, f"{settings.name}.*":
                table.hosts.claim(Pattern(pattern), owner, Rank.DRIVER)

    async def connect(self, online: Callable[[], None]) -> None:
        source = Source(ORIGIN)
        try:
            client_id, receive = self._broker.reader_id("mirror", self._own_topics), partial(self._receive, source)
            async with connected(self._broker, client_id, receive) as connection:
                await self._subscribe(connection)
                self._connection = connection
                online()
                await connection.until_lost()
        finally:
            self._connection = None
            self._table.lose(source)

    async def _subscribe(self, connection: Connection) -> None:
        self._marker_heard.clear()
        if self._marker:
            await connection.subscribe(self._marker)
            await wait_at_most(_MARKER_WAIT, self._marker_heard.wait())
        has_marker = self._marker_heard.is_set()
        await connection.subscribe([*self._by_filter, *self._marker])
        # Retained values come before this answer, and rules should start with them in place.
        await connection.flush()
        if has_marker and connection.retained >= MAY_BE_CUT and self._last_retained not in self._marker:
            log.error("the broker dropped retained topics, which are missing until next reported; %s", QUEUE_ADVICE)

    def _receive(self, source: Source, message: Message) -> None:
        if message.topic in self._marker:
            self._marker_heard.set()
        if message.retained:
            self._last_retained = message.topic
        if message.topic.startswith(self._own_topics):
            return
        sections: Iterable[list[Devices]] = self._matcher.iter_match(message.topic)  # type: ignore[no-untyped-call]
        for devices in (devices for group in sections for devices in group):
            try:
                if device := devices.publisher_of(message.topic):
                    self._take(devices, device, message, source)
            except Refused as refusal:
                if message.topic not in self._warned and len(self._warned) < _MAX_WARNINGS:
                    self._warned.add(message.topic)
                    log.warning("the topic %s is not mirrored: %s", message.topic, refusal)

    def _take(self, devices: Devices, device: Device, message: Message, source: Source) -> None:
        if not message.payload:
            self._table.remove(devices.forget(device), ORIGIN)
            return
        if not device.fields:
            self._table.require_room(device.name)
        values = devices.read(device, message.text(self._max_payload))
        events = () if message.retained else devices.events(device)
        self._table.report(values, source, events=events, snapshot=message.retained)

    def _command(self, devices: Devices, name: str, value: str, origin: str) -> Pending:
        """Accepted once the broker has the message. The device's word is its next report."""
        topic, payload = devices.message_for(name, value)
        if not self._connection:
            raise Refused("offline", f"{name} is on MQTT, and the broker is not connected")
        if self._waiting >= _MAX_WAITING:
            raise Refused("busy", f"the broker has {_MAX_WAITING} commands still to take")
        loop = asyncio.get_running_loop()
        receipt, answer = loop.create_future(), loop.create_future()
        deadline = loop.call_later(ANSWER_DEADLINE, self._connection.close, self._broker.silence())
        receipt.add_done_callback(partial(self._confirm, answer, deadline))
        self._waiting += 1
        self._connection.publish(topic, payload.encode(errors="replace"), receipt=receipt)
        return answer

    def _confirm(self, answer: Pending, deadline: asyncio.TimerHandle, receipt: Pending) -> None:
        self._waiting -= 1
        deadline.cancel()
        if not answer.cancelled():
            lost = Unconfirmed("the broker was lost before it answered; the device may have acted")
            answer.set_result(lost if isinstance(receipt.result(), Down) else None)

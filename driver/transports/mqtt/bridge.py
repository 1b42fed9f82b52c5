"""One I/O server on the broker: its datapoints as retained topics, and its commands."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from paho.mqtt.client import topic_matches_sub

from datapoints import origins
from datapoints.names import Pattern, parse_name
from datapoints.refusal import Refused, excerpt
from datapoints.table import Change, Table
from driver.ioserver.commands import is_readable
from driver.ioserver.server import IOServer
from driver.tasks import wait_at_most
from driver.transports.mqtt.broker import MAY_BE_CUT, Broker
from driver.transports.mqtt.connection import Connection, Message, connected
from driver.transports.mqtt.discovery import Discovery
from driver.transports.reconnecting import Down

log = logging.getLogger(__name__)

# MQTT does not mark the last retained message, so they are taken to have ended after this silence.
_QUIET = 0.2
_MAX_WARNINGS = 1_000
_MAX_PASSES = 100
_DEEPEST_NAME = 5
_FAREWELL_DEADLINE = 2


class Bridge:
    def __init__(self, ioserver: IOServer, broker: Broker, table: Table, max_command: int) -> None:
        self._ioserver, self._broker, self._table, self._max_command = ioserver, broker, table, max_command
        self._prefix = broker.settings.prefix + "/"
        self._base = self._prefix + ioserver.name
        self._availability = f"{self._base}/availability"
        self._datapoints = Pattern(f"{ioserver.name}.*")
        settings = broker.settings
        self._discovery = (
            Discovery(settings, ioserver.settings, broker.server_id(ioserver.name)) if settings.discovery else None
        )
        # While the broker's store is being compared: what it holds, and the topics that have been published since.
        self._held: dict[str, bytes] = {}
        self._renewed: set[str] | None = None
        self._ignored: set[str] = set()

    async def connect(self, online: Callable[[], None]) -> None:
        client_id = self._broker.server_id(self._ioserver.name)
        async with connected(self._broker, client_id, self._receive, (self._availability, b"offline")) as connection:
            self._table.subscribe(self._datapoints, forward := partial(self._forward, connection))
            if self._ioserver.settings.picture_mqtt:
                self._ioserver.pictures.viewers[self._ioserver.name] = partial(self._show, connection)
            try:
                await self._reconcile(connection)
                # Not the whole tree, or each value would come back.
                depths = range(1, _DEEPEST_NAME + 1)
                await connection.subscribe(f"{self._base}/{'+/' * depth}set" for depth in depths)
                connection.publish(self._availability, b"online", retain=True)
                await connection.flush()
                online()
                await connection.until_lost()
            except asyncio.CancelledError:
                self._table.unsubscribe(self._datapoints, forward)
                with suppress(Down):
                    await wait_at_most(_FAREWELL_DEADLINE, self._take_leave(connection))
                raise
            finally:
                self._ioserver.pictures.viewers.pop(self._ioserver.name, None)
                self._table.unsubscribe(self._datapoints, forward)
                self._held, self._renewed = {}, None

    def _topic(self, name: str) -> str:
        return self._prefix + name.replace(".", "/")

    def _name(self, topic: str) -> str:
        return topic.removeprefix(self._prefix).replace("/", ".")

    def _forward(self, connection: Connection, change: Change) -> None:
        if change.new or change.old:
            connection.publish(topic := self._topic(change.name), (change.new or "").encode(), retain=True)
            if self._renewed is not None:
                self._renewed.add(topic)

    def _show(self, connection: Connection, name: str, jpegs: list[bytes]) -> None:
        """Not retained, or the broker would keep a picture for good after a crash."""
        if not connection.has_room_for(sum(map(len, jpegs))):
            log.warning("the pictures of %s were not published: the broker takes messages too slowly", name)
            jpegs = []
        topic = self._topic(f"{name}.picture.jpeg")
        for number, jpeg in enumerate(jpegs or [b""], 1):
            connection.publish(topic if number == 1 else f"{topic}/{number}", jpeg)

    async def _reconcile(self, connection: Connection) -> None:
        """Publishes only what the broker lacks, so that an old answer is not announced again at each reconnection."""
        for _ in range(_MAX_PASSES):
            self._held, self._renewed = {}, set()
            await self._read_retained(connection)
            wanted = {self._topic(name): value for name, value in self._table.select(self._datapoints).items()}
            wanted |= self._discovery.configs if self._discovery else {}
            leftovers = [topic for topic in self._held if topic not in wanted and self._is_ours(topic)]
            # Whoever hears of a task's result reads its fields.
            for topic in *leftovers, *sorted(wanted, key=lambda topic: topic.endswith("/result")):
                payload = wanted.get(topic, "").encode()
                if payload != self._held.get(topic, b"") and topic not in self._renewed:
                    connection.publish(topic, payload, retain=True)
                    await connection.room()
            if not leftovers or len(self._held) < MAY_BE_CUT:
                break
            await connection.flush()
        self._held, self._renewed = {}, None

    async def _read_retained(self, connection: Connection) -> None:
        filters = [f"{self._base}/#", *([self._discovery.filter] if self._discovery else [])]
        await connection.subscribe(filters)
        count = -1
        while count != len(self._held):
            count = len(self._held)
            await asyncio.sleep(_QUIET)
        await connection.unsubscribe(filters)

    def _is_ours(self, topic: str) -> bool:
        if topic.startswith(self._base + "/"):
            return is_readable(self._name(topic))
        # Some brokers send retained topics that were not asked for.
        return self._discovery is not None and topic_matches_sub(self._discovery.filter, topic)

    async def _take_leave(self, connection: Connection) -> None:
        connection.publish(self._availability, b"offline", retain=True)
        for name in self._ioserver.fleeting_names():
            if self._table.get(name):
                connection.publish(self._topic(name), b"", retain=True)
                await connection.room()
        await connection.flush()
        connection.disconnect()

    def _receive(self, message: Message) -> None:
        if not (message.topic.startswith(self._base + "/") and message.topic.endswith("/set")):
            if message.retained and self._renewed is not None:
                self._held[message.topic] = message.payload
        elif not message.retained:
            self._command(self._name(message.topic.removesuffix("/set")), message)
        elif message.topic not in self._ignored and len(self._ignored) < _MAX_WARNINGS:
            # It is not cleared, since the empty message that clears it would be a command too.
            self._ignored.add(message.topic)
            log.warning("the retained command on %s was not run; publish commands without retain", message.topic)

    def _command(self, name: str, message: Message) -> None:
        try:
            name, value = parse_name(name), message.text(self._max_command)
        except Refused as refusal:
            self._ioserver.reject(excerpt(name, 256)[1:-1], refusal, origins.MQTT)
            return
        with suppress(Refused):  # the I/O server has published the reason
            self._table.command(name, value, origins.MQTT)

"""One connection to the broker: paho, driven by the event loop. It does not outlive its socket."""

import asyncio
import logging
import socket
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, cast

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from datapoints.refusal import Refused
from driver.transports.mqtt.broker import KEEPALIVE, MAY_BE_CUT, Broker
from driver.transports.mqtt.read_ahead import ReadAheadClient
from driver.transports.reconnecting import Down

log = logging.getLogger(__name__)

ANSWER_DEADLINE = 10
MAX_BACKLOG = 32 * 2**20
_BATCH = 200
_READ_BATCH = 25  # each is parsed and announced, and another client's request waits for several batches
_MESSAGE_OVERHEAD = 200  # bytes of memory, so that many small messages count too

Answer = asyncio.Future[Any]  # its result is a Down if the connection was lost first


class Message(NamedTuple):
    topic: str
    payload: bytes
    retained: bool  # from the broker's store, on subscribing

    def text(self, max_bytes: int) -> str:
        if len(self.payload) > max_bytes:
            raise Refused("limit", f"the payload is longer than {max_bytes} bytes (limits.line_bytes)")
        try:
            return self.payload.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise Refused("invalid", f"the payload is not UTF-8 at byte {error.start + 1}") from None


class _Outgoing(NamedTuple):
    topic: str
    payload: bytes
    retain: bool
    receipt: Answer | None

    @property
    def size(self) -> int:
        return len(self.topic) + len(self.payload) + _MESSAGE_OVERHEAD


class Connection:
    """Sessions are clean, so the broker never delivers a message again, and QoS 0 loses nothing that 1 would keep."""

    def __init__(self, broker: Broker, client: ReadAheadClient, on_message: Callable[[Message], None]) -> None:
        self._broker, self._client, self._on_message = broker, client, on_message
        self._loop = asyncio.get_running_loop()
        self._socket = cast(socket.socket, client.socket())
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # paho's own queue has no bound and is written all at once, so it gets a batch at a time.
        self._outbox: deque[_Outgoing] = deque()
        self._backlog = self.retained = 0
        self._next_read: asyncio.Handle | None = None
        self._emptied = asyncio.Event()
        self._lost: asyncio.Future[Down] = self._loop.create_future()
        self._answers: dict[int, Answer] = {0: self._loop.create_future()}
        self.accepted = self._answers[0]
        client.on_connect = lambda _c, _u, _flags, reason, _p: self._on_connect(reason)
        client.on_subscribe = client.on_unsubscribe = self._on_answer
        client.on_message = self._receive
        client.on_socket_register_write = lambda *_: self._write_soon()
        client.on_socket_close = lambda *_: self._unwatch()
        client.on_disconnect = lambda *_: self.close(broker.closed(was_accepted=self.accepted.done()))
        self._loop.add_reader(self._socket, self._read)
        self._write_soon()
        self._upkeep = self._loop.call_later(1, self._keep_alive)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False, receipt: Answer | None = None) -> None:
        if self._lost.done():
            _settle(receipt, self._lost.result())
            return
        if not self._outbox:
            self._emptied.clear()
            self._write_soon()
        self._outbox.append(message := _Outgoing(topic, payload, retain, receipt))
        self._backlog += message.size
        if self._backlog > MAX_BACKLOG:
            self.close(f"the broker at {self._broker.address} takes messages too slowly")

    def has_room_for(self, size: int) -> bool:
        """For what can be left out, and must leave room for what cannot."""
        return self._backlog + size <= MAX_BACKLOG // 2

    async def flush(self) -> None:
        """Returns once the broker has dealt with all that went before. Unsubscribing from nothing gets an answer."""
        await self._emptied.wait()
        await self.unsubscribe(["aigen/nothing"])

    async def subscribe(self, filters: Iterable[str]) -> None:
        filters = list(filters)
        reasons = await self._request(self._client.subscribe([(topic, 0) for topic in filters])[1])
        for topic, reason in zip(filters, reasons, strict=False):
            if reason.is_failure:
                raise Down(f"the broker does not let this user subscribe to {topic}")

    async def unsubscribe(self, filters: Iterable[str]) -> None:
        await self._request(self._client.unsubscribe(list(filters))[1])

    async def room(self) -> None:
        """For one who has much to publish."""
        if len(self._outbox) >= _BATCH:
            await self._emptied.wait()

    async def until_lost(self) -> None:
        raise await asyncio.shield(self._lost)

    async def answer(self, answer: Answer) -> Any:
        """It comes after the retained topics, so the wait goes on while they do."""
        while not answer.done():
            before = self.retained
            await asyncio.wait([answer], timeout=ANSWER_DEADLINE)
            if not answer.done() and self.retained == before:
                raise Down(self._broker.silence(may_be_cut=before >= MAY_BE_CUT))
        if isinstance(result := answer.result(), Down):
            raise result
        return result

    def close(self, reason: str) -> None:
        """With no DISCONNECT, so that the broker publishes the will."""
        if self._lost.done():
            return
        self._lost.set_result(Down(reason))
        self._upkeep.cancel()
        self._unwatch()
        self._socket.close()
        for answer in *self._answers.values(), *(message.receipt for message in self._outbox):
            _settle(answer, self._lost.result())
        self._outbox.clear()
        self._emptied.set()

    def disconnect(self) -> None:
        if not self._lost.done():
            self._client.disconnect()
            self._client.loop_write()

    async def _request(self, number: int | None) -> Any:
        if number is None or self._lost.done():
            await self.until_lost()
        return await self.answer(self._answers.setdefault(cast(int, number), self._loop.create_future()))

    def _on_connect(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self.close(self._broker.refusal(reason))
        _settle(self._answers.pop(0, None), None)

    def _on_answer(self, client: Client, userdata: None, number: int, reasons: object, properties: object) -> None:
        _settle(self._answers.pop(number, None), reasons)

    def _receive(self, client: Client, userdata: None, message: MQTTMessage) -> None:
        self.retained += message.retain
        try:
            self._on_message(Message(message.topic, bytes(message.payload), message.retain))
        except Exception:
            log.exception("an MQTT message could not be handled")

    def _read(self) -> None:
        if self._next_read:
            self._next_read.cancel()
        self._client.read_ahead()
        for _ in range(_READ_BATCH):
            if self._lost.done() or not self._client.has_unread:
                return
            self._client.loop_read()
        self._next_read = self._loop.call_soon(self._read)

    def _write_soon(self) -> None:
        if not self._lost.done():
            self._loop.add_writer(self._socket, self._write)

    def _write(self) -> None:
        if not self._client.want_write():
            for _ in range(min(_BATCH, len(self._outbox))):
                self._hand_over(self._outbox.popleft())
        # paho sends each message by itself. Corked, a batch leaves in few packets.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
        self._client.loop_write()
        if not self._lost.done():
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 0)
            if not self._outbox and not self._client.want_write():
                self._loop.remove_writer(self._socket)
                self._emptied.set()

    def _hand_over(self, message: _Outgoing) -> None:
        self._backlog -= message.size
        sent = self._client.publish(message.topic, message.payload, int(message.receipt is not None), message.retain)
        if message.receipt:
            # Not set before: with this callback, each QoS 0 message costs several times as much.
            self._client.on_publish = self._on_answer
            self._answers[sent.mid] = message.receipt

    def _keep_alive(self) -> None:
        self._upkeep = self._loop.call_later(1, self._keep_alive)
        self._client.loop_misc()

    def _unwatch(self) -> None:
        if self._socket.fileno() >= 0:
            self._loop.remove_reader(self._socket)
            self._loop.remove_writer(self._socket)


def _settle(answer: Answer | None, result: object) -> None:
    if answer and not answer.done():
        answer.set_result(result)


@asynccontextmanager
async def connected(
    broker: Broker,
    client_id: str,
    on_message: Callable[[Message], None],
    will: tuple[str, bytes] | None = None,
    keepalive: int = KEEPALIVE,
) -> AsyncIterator[Connection]:
    client = ReadAheadClient(client_id, broker.max_payload)
    client.max_inflight_messages = 0
    if will:
        client.will_set(*will, qos=1, retain=True)
    await asyncio.to_thread(broker.dial, client, keepalive)
    if not client.socket():
        raise Down(broker.closed(was_accepted=False))
    connection = Connection(broker, client, on_message)
    try:
        await connection.answer(connection.accepted)
        yield connection
    finally:
        if not will:
            connection.disconnect()
        connection.close("the connection was closed")

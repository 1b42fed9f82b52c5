"""One I/O server's part in the pools of its tasks. The broker hands each request to one member."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from secrets import token_hex

from datapoints import origins
from datapoints.refusal import Refused
from datapoints.table import Table
from driver.ioserver.server import IOServer
from driver.ioserver.tasks.result import Ending, Result
from driver.ioserver.tasks.task import MAX_REQUEST_ID, Task
from driver.tasks import wait_at_most
from driver.transports.mqtt.broker import Broker
from driver.transports.mqtt.connection import Answer, Connection, Message, connected
from driver.transports.mqtt.sharing import require_sharing, shared
from driver.transports.reconnecting import Down
from state.outage import OutageLog

log = logging.getLogger(__name__)

# Short, since a member that has frozen gets its share of the requests until the broker gives up on it.
KEEPALIVE = 5
GRACE = 3
MAX_UNSENT = 1_000
_LOOK_AGAIN = 0.5
_FAREWELL_DEADLINE = 2


class PoolMember:
    def __init__(self, ioserver: IOServer, broker: Broker, table: Table, max_request: int) -> None:
        self._ioserver, self._broker, self._table, self._max_request = ioserver, broker, table, max_request
        self._base = broker.settings.pool_topic
        self._tasks = {f"{self._base}/{name}/run": task for name, task in ioserver.board.pooled.items()}
        self._connection: Connection | None = None
        self._owed: dict[asyncio.Future[Result], tuple[Task, str]] = {}
        self._unsent: deque[tuple[str, bytes]] = deque(maxlen=MAX_UNSENT)
        self._ignored: set[str] = set()
        self._absence = OutageLog(log)
        self._show(is_member=False)

    async def connect(self, online: Callable[[], None]) -> None:
        await require_sharing(self._broker)
        client_id = f"{self._broker.server_id(self._ioserver.name)}-pool"
        async with connected(self._broker, client_id, self._receive, keepalive=KEEPALIVE) as connection:
            self._connection = connection
            try:
                for _ in range(len(self._unsent)):
                    self._send(*self._unsent.popleft())
                await self._take_part(connection, online)
            except asyncio.CancelledError:
                with suppress(Down):
                    await self._take_leave(connection)
                raise
            finally:
                self._connection = None
                self._show(is_member=False)

    async def _take_part(self, connection: Connection, online: Callable[[], None]) -> None:
        """Only in the tasks that it could answer: one that fails at once would go on taking its full share."""
        joined: set[str] | None = None
        await self._ioserver.first_check()
        while True:
            common = self._ioserver.obstacle()
            obstacles = {topic: common or task.obstacle() for topic, task in self._tasks.items()}
            if (fit := {topic for topic, obstacle in obstacles.items() if not obstacle}) != joined:
                if new := fit - (joined or set()):
                    await connection.subscribe(map(shared, new))
                if lost := (joined or set()) - fit:
                    await connection.unsubscribe(map(shared, lost))
                self._log(next(filter(None, obstacles.values()), ""), is_whole=not fit)
                self._show(is_member=bool(joined := fit))
                online()
            await wait_at_most(_LOOK_AGAIN, connection.until_lost())

    def _log(self, obstacle: str, *, is_whole: bool) -> None:
        name = self._ioserver.name
        if obstacle:
            self._absence.failed(f"{name} stays out of {'' if is_whole else 'part of '}the pool for now: {obstacle}")
        else:
            self._absence.ended(f"{name} has joined the pool again")

    async def _take_leave(self, connection: Connection) -> None:
        # The broker answers after the last request that it had for us.
        await wait_at_most(_FAREWELL_DEADLINE, connection.unsubscribe(map(shared, self._tasks)))
        if self._owed:
            await asyncio.wait(self._owed, timeout=GRACE)
        for run in list(self._owed):
            self._ended(run)
        await wait_at_most(_FAREWELL_DEADLINE, connection.flush())

    def _show(self, *, is_member: bool) -> None:
        self._table.commit({f"{origins.DRIVER}.pool.{self._ioserver.name}.member": str(int(is_member))}, origins.DRIVER)

    def _receive(self, message: Message) -> None:
        if not (task := self._tasks.get(message.topic)):
            return
        if not message.retained:
            self._run(task, message)
        elif message.topic not in self._ignored:
            self._ignored.add(message.topic)
            log.warning("the retained request on %s was not run; publish requests without retain", message.topic)

    def _run(self, task: Task, message: Message) -> None:
        try:
            request_id = message.text(self._max_request).strip() or token_hex(4)
            # The broker deals requests out in turn, busy or not, so `ignore` would turn most of a burst away.
            run = task.submit(request_id, origins.MQTT, may_wait=True)
        except Refused as refusal:
            self._ioserver.reject(f"{task.name}.run", refusal, origins.MQTT)
            request_id = message.payload.strip()[: 4 * MAX_REQUEST_ID].decode(errors="replace")[:MAX_REQUEST_ID]
            is_invalid = refusal.code == "invalid" or len(message.payload) > self._max_request
            status: Ending = "invalid" if is_invalid else "busy"
            self._answer(task, task.unanswered(request_id, status, str(refusal)))
        else:
            self._owed[run] = task, request_id
            run.add_done_callback(self._ended)

    def _ended(self, run: asyncio.Future[Result]) -> None:
        if owed := self._owed.pop(run, None):
            task, request_id = owed
            if run.done() and not run.cancelled():
                self._answer(task, run.result())
            else:
                self._answer(task, task.unanswered(request_id, "error", "the driver stopped before the run ended"))

    def _answer(self, task: Task, result: Result) -> None:
        payload = json.dumps(json.loads(result.json) | {"by": self._ioserver.name}, ensure_ascii=False)
        self._send(f"{self._base}/{task.settings.name}/result", payload.encode())

    def _send(self, topic: str, payload: bytes) -> None:
        """A result has been paid for, so one that the broker has not confirmed goes again on the next connection."""
        if self._connection:
            receipt = asyncio.get_running_loop().create_future()
            receipt.add_done_callback(partial(self._keep_if_lost, topic, payload))
            self._connection.publish(topic, payload, receipt=receipt)
        else:
            self._unsent.append((topic, payload))

    def _keep_if_lost(self, topic: str, payload: bytes, receipt: Answer) -> None:
        if isinstance(receipt.result(), Down):
            self._unsent.append((topic, payload))

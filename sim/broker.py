"""An MQTT broker in this process, for where there is no Mosquitto. It listens on loopback."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from amqtt.broker import Broker
from amqtt.plugins.base import BaseAuthPlugin
from amqtt.session import Session

from driver.tasks import Tasks


class LoginCheck(BaseAuthPlugin):  # type: ignore[misc]
    @dataclass
    class Config:
        user: str
        password: str

    async def authenticate(self, *, session: Session) -> bool:
        return not self.config.user or (session.username, session.password) == (self.config.user, self.config.password)


class _Subscriptions(dict[str, object]):
    """amqtt awaits while it walks them, and drops a new client if another subscribes meanwhile."""

    def __iter__(self) -> Iterator[str]:
        return iter(list(self.keys()))


@asynccontextmanager
async def embedded_broker(port: int, login: tuple[str, str] = ("", "")) -> AsyncIterator[str]:
    """Yields its URL."""
    for talkative in "amqtt", "transitions":
        logging.getLogger(talkative).setLevel(logging.CRITICAL)
    plugins = {f"{__name__}.LoginCheck": {"user": login[0], "password": login[1]}}
    # With a listener of its own, amqtt would leave the connections open when it stops.
    broker = Broker({"listeners": {"default": {"type": "external", "bind": ""}}, "plugins": plugins})
    clients = Tasks()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        serving = clients.start(broker.stream_connected(reader, writer, "default"), "MQTT client")
        serving.add_done_callback(lambda _: writer.close())

    await broker.start()
    broker._subscriptions = _Subscriptions()
    server = await asyncio.start_server(accept, "127.0.0.1", port)
    try:
        yield f"mqtt://127.0.0.1:{port}"
    finally:
        server.close()
        await clients.cancel_all()
        await broker.shutdown()

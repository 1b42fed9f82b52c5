"""Serves an application on http.listen, on the driver's own event loop."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from driver.config.load import Config
from driver.config.properties import ConfigError
from driver.config.values import Address
from driver.tasks import Tasks
from driver.web.api import MAX_JSON_BYTES
from driver.web.connection import Connection
from driver.web.handshakes import accept_tls

log = logging.getLogger(__name__)

STALLED_SECONDS = 120
_FAREWELL_DEADLINE = 1
_RENEWAL_CHECK = 600


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """They are the driver's."""
        return nullcontext()


@asynccontextmanager
async def listening(app: ASGIApp, address: Address, config: Config) -> AsyncIterator[None]:
    tls = await asyncio.to_thread(tls_context, config) if config.http.certificate else None
    listener = await asyncio.to_thread(listening_socket, "http.listen", address)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Closing a connection waits until all is sent, so only the kernel can end one whose peer has stopped reading.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(1000 * STALLED_SECONDS))
    connection = partial(Connection, config.limits.connections)
    settings = uvicorn.Config(
        app,
        lifespan="off",
        http=connection,  # type: ignore[arg-type]
        ws="websockets-sansio",
        ws_max_size=MAX_JSON_BYTES,
        ws_per_message_deflate=False,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_FAREWELL_DEADLINE,
    )
    server = _Server(settings)
    serving = asyncio.create_task(server.serve([] if tls else [listener]), name="HTTP")
    tasks = Tasks()
    if tls:
        protocol = partial(connection, config=settings, server_state=server.server_state, app_state={})
        tasks.start(accept_tls(listener, tls, protocol, config.limits.connections), "TLS")
        tasks.start(_follow_renewals(tls, config), "certificate renewals")
    log.info("HTTP on %s", config.http.public_url)
    try:
        yield
    finally:
        server.should_exit = True
        await tasks.cancel_all()
        await serving
        listener.close()


def listening_socket(key: str, address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        raise ConfigError(f"{key}: {address.why_not_bound(error)}") from error


async def _follow_renewals(tls: ssl.SSLContext, config: Config) -> None:
    """Certificates last for weeks, and the driver for years."""
    newest, problem = tls, ""
    # Called in every handshake. Loading into the context in use would break it if only one file were new yet.
    tls.sni_callback = lambda connection, name, _: setattr(connection, "context", newest)
    while True:
        await asyncio.sleep(_RENEWAL_CHECK)
        try:
            newest, problem = await asyncio.to_thread(tls_context, config), ""
        except ConfigError as error:
            if problem != str(error):
                log.error("%s; the earlier certificate stays in use", problem := str(error))


def tls_context(config: Config) -> ssl.SSLContext:
    assert config.http.certificate
    certificate, key = config.home / config.http.certificate, config.home / (config.http.key or config.http.certificate)
    for option, path in ("certificate", certificate), ("key", key):
        if not path.is_file():
            raise ConfigError(f"http.tls.{option}: there is no file {path}")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")  # or OpenSSL would ask at the terminal
    except ssl.SSLError:
        raise ConfigError(
            f"http.tls: expected a PEM certificate in {certificate}, and its key without a passphrase in {key}"
        ) from None
    except OSError as error:
        raise ConfigError(f"http.tls: cannot read {certificate} or {key}: {error.strerror}") from error
    return context

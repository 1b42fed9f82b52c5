"""The public part of HSYCO's Remote API: one long poll."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

import aiohttp
from pydantic import BaseModel
from yarl import URL

from driver.config.hsyco import HsycoSettings
from driver.transports.reconnecting import Down, describe
from providers.json_text import read_json

EVERYTHING = 1
MAX_REPLY = 128 * 2**20
# HSYCO holds a poll for 10 s.
_TIMEOUT = aiohttp.ClientTimeout(total=120, connect=5, sock_read=25)
_NO_CERTIFICATE = aiohttp.Fingerprint(bytes(32))


class State(BaseModel):
    timestamp: int
    io: dict[str, Any] | None = None


class _Reply(BaseModel):
    hsycostate: State


class RemoteApi:
    def __init__(self, settings: HsycoSettings, http: aiohttp.ClientSession) -> None:
        self._settings, self._http = settings, http
        self._password = quote(settings.password.get_secret_value(), safe="")
        self._trust = aiohttp.Fingerprint(settings.fingerprint) if settings.fingerprint else True

    async def poll(self, since: int) -> State:
        """The values that changed after a reply's timestamp. No error of aiohttp's is quoted: some hold the URL."""
        address = self._settings.url
        try:
            text = await self._get(URL(f"{address}/x/rioget?1*{since}*{self._password}", encoded=True))
            return _Reply.model_validate(read_json(text, strict=False)).hsycostate
        except aiohttp.ServerFingerprintMismatch as error:
            raise Down(
                f"{address} shows another certificate than hsyco.fingerprint; "
                f"if HSYCO's was renewed, its fingerprint is now {error.got.hex()}"
            ) from None
        except aiohttp.ClientConnectorCertificateError:
            raise Down(
                f"the certificate of {address} is not from a known authority, or not for that name; "
                f"if it is HSYCO's own, set hsyco.fingerprint = {await self._shown_fingerprint()}"
            ) from None
        except aiohttp.ClientConnectorError as error:
            raise Down(f"cannot connect to {address}: {describe(error.os_error)}") from None
        except TimeoutError:
            raise Down(f"{address} does not answer") from None
        except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError):
            raise Down(
                f"{address} closed the connection without an answer, as HSYCO does when it stops, when hsyco.password "
                "is not its RemoteServerPassword, or when this machine is not in its RemoteServerAddress"
            ) from None
        except (aiohttp.ClientError, ValueError, LookupError):
            raise Down(f"what {address} answers is not HSYCO's Remote API") from None

    async def _get(self, url: URL) -> str:
        async with self._http.get(url, ssl=self._trust, allow_redirects=False) as response:
            if response.status != 200:
                raise Down(f"{self._settings.url} answers HTTP {response.status}; is it HSYCO's own HTTPS port?")
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_REPLY:
                    raise Down(f"HSYCO's reply is larger than {MAX_REPLY >> 20} MB")
            return body.decode(response.charset or "utf-8", "replace")

    async def _shown_fingerprint(self) -> str:
        """The handshake fails on a pin that nothing matches, so no request is sent."""
        try:
            (await self._http.get(str(self._settings.url), ssl=_NO_CERTIFICATE)).close()
        except aiohttp.ServerFingerprintMismatch as error:
            return error.got.hex()
        except (aiohttp.ClientError, TimeoutError):
            pass
        return "<its SHA-256 fingerprint>"


@asynccontextmanager
async def remote_api(settings: HsycoSettings) -> AsyncIterator[RemoteApi]:
    async with aiohttp.ClientSession(timeout=_TIMEOUT) as http:
        yield RemoteApi(settings, http)

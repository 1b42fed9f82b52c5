"""The browsers that are signed in, kept so that a restart signs nobody out."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from state import disk
from state.outage import RETRY_PAUSE, Outage

log = logging.getLogger(__name__)


class SignIn(BaseModel):
    role: Literal["manager", "client"]
    name: str
    seal: str
    renewed: AwareDatetime


class _File(BaseModel):
    format: Literal[1] = 1
    sign_ins: dict[str, SignIn]  # by the hash of the browser's token


class SignInFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = ThreadPoolExecutor(1, "sign-ins")
        self._outage, self._unsaved = Outage(f"sign-ins in {path}"), b""

    async def load(self) -> dict[str, SignIn]:
        try:
            return _File.model_validate_json(await asyncio.to_thread(self._path.read_bytes)).sign_ins
        except FileNotFoundError:
            return {}
        except (OSError, ValidationError):
            log.warning("%s cannot be read, so it is set aside and everyone signs in again", self._path)
            with suppress(OSError):
                await asyncio.to_thread(disk.set_aside, self._path)
            return {}

    async def save(self, sign_ins: dict[str, SignIn]) -> None:
        await asyncio.wrap_future(self._writer.submit(self._write, _File(sign_ins=sign_ins).model_dump_json().encode()))

    async def keep_up(self) -> None:
        """Tries again a save that failed, until it is cancelled."""
        try:
            while True:
                await asyncio.sleep(RETRY_PAUSE)
                await asyncio.wrap_future(self._writer.submit(self._catch_up))
        finally:
            self._writer.submit(self._catch_up)

    def close(self) -> None:
        self._writer.shutdown(wait=False)

    def _catch_up(self) -> None:
        if self._unsaved:
            self._write(self._unsaved)

    def _write(self, data: bytes) -> None:
        try:
            disk.replace(self._path, data)
        except OSError as error:
            self._unsaved = data
            self._outage.begin(error)
            with suppress(OSError):  # the old file would bring back a sign-in that has ended
                self._path.unlink()
        else:
            self._unsaved = b""
            self._outage.end()

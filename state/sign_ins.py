"""The browsers that are signed in, kept so that a restart signs nobody out."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from state import disk
from state.json_files import read_or_set_aside
from state.outage import RETRY_PAUSE, Outage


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
        file = await asyncio.to_thread(read_or_set_aside, _File, self._path, "everyone signs in again")
        return file.sign_ins if file else {}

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

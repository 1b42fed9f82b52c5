"""What a prompt needs of a camera. Importing this costs no video library."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Frame:
    jpeg: bytes
    time: datetime  # when it was captured
    live: bool
    remark: str = ""  # why it is not the frame that was wanted


class FrameSource(Protocol):
    """Its methods raise Unavailable, at the latest at the camera's deadline."""

    @property
    def name(self) -> str: ...

    @property
    def is_down(self) -> bool:
        """Its outage is in the log."""

    async def latest(self, now: datetime) -> Frame:
        """The live frame or, failing that, the newest recorded one."""

    async def recorded(self, instant: datetime) -> Frame:
        """The recorded frame nearest to the instant."""

    async def period(self, start: datetime, end: datetime, count: int) -> list[Frame]:
        """Up to that many recorded frames, picked for change, in order of time."""

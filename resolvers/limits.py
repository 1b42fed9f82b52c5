"""How much an attachment, and the process that reads it, may take."""

import resource
from contextlib import suppress
from dataclasses import dataclass

KB = 1024
MB = 1024 * KB
MAX_SIDE = 1280  # of a picture that is scaled


@dataclass(frozen=True, slots=True)
class Limits:
    attachments: int = 32
    file_mb: float = 12
    megapixels: float = 100
    unpacked_mb: float = 100


def confine_process(seconds: int, memory: int) -> None:
    """For a child. The limit on processor time ends it even when no driver is left to do so."""
    for limit, value in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_DATA, memory):
        with suppress(ValueError):  # already lower
            resource.setrlimit(limit, (value, value))

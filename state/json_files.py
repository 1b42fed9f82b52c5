"""Reading the stores that are JSON, or lines of it, under a format number."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from state import disk

log = logging.getLogger(__name__)

M = TypeVar("M", bound=BaseModel)


class Damaged(Exception):
    """A file that cannot be loaded. The message holds none of its text."""


class Header(BaseModel):
    format: int


def read_line(model: type[M], line: bytes, number: int) -> M:
    try:
        return model.model_validate_json(line)
    except ValidationError:
        raise Damaged(f"line {number} is not valid") from None


def require_format(first_line: bytes, known: int) -> None:
    if (found := read_line(Header, first_line, 1).format) != known:
        raise Damaged(f"it has format {found}, and this version of aigen reads format {known}")


def read_or_set_aside(model: type[M], path: Path, consequence: str) -> M | None:
    """For a file that the driver can do without."""
    try:
        return model.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        give_up(path, consequence)
        return None


def give_up(path: Path, consequence: str) -> None:
    aside = path
    with suppress(OSError):
        aside = disk.set_aside(path)
    log.warning("%s cannot be read, so it is set aside as %s and %s", path, aside.name, consequence)

"""The file of the variables that last across restarts."""

import logging
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from state import disk

log = logging.getLogger(__name__)


class _File(BaseModel):
    format: Literal[1]
    variables: dict[str, str]


def read(path: Path) -> dict[str, str]:
    """A file that cannot be understood is set aside, so that the next save does not destroy it."""
    try:
        try:
            return _File.model_validate_json(path.read_bytes()).variables
        except ValidationError:
            aside = disk.set_aside(path)
            log.error("the saved variables are damaged or from a later version; they were moved to %s", aside)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise disk.StateError(f"cannot read {path}: {error.strerror}") from error
    return {}


def write(path: Path, variables: dict[str, str]) -> None:
    disk.replace(path, _File(format=1, variables=variables).model_dump_json(indent=1).encode() + b"\n")

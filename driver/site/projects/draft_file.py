"""Unsaved edits, kept so that a restart loses none."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from state import disk
from state.home import project_draft_file
from state.outage import Outage

log = logging.getLogger(__name__)


class Kept(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal[1] = 1
    name: str
    revision: str
    page: str
    data: bytes


class DraftFile:
    """Its methods block."""

    def __init__(self, home: Path) -> None:
        self._path = project_draft_file(home)
        self.outage = Outage(f"Project Editor's unsaved edits in {self._path}")

    def read(self) -> Kept | None:
        try:
            return Kept.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError):
            self.set_aside()
            return None

    def set_aside(self) -> None:
        aside = self._path
        with suppress(OSError):
            aside = disk.set_aside(self._path)
        log.warning("the Project Editor's unsaved edits cannot be read; they are kept in %s", aside)

    def write(self, kept: Kept | None) -> bool:
        try:
            if kept:
                disk.replace(self._path, kept.model_dump_json().encode())
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            self.outage.begin(error)
            return False
        self.outage.end()
        return True

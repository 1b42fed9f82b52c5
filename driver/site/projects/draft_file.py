"""Unsaved edits, kept so that a restart loses none."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from state import disk
from state.home import project_draft_file
from state.json_files import give_up, read_or_set_aside
from state.outage import Outage

_LOSS = "the Project Editor starts without its unsaved edits"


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
        return read_or_set_aside(Kept, self._path, _LOSS)

    def set_aside(self) -> None:
        give_up(self._path, _LOSS)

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

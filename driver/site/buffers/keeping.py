"""The open files as they are kept over a restart. It all blocks."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from datapoints.refusal import Refused
from driver.site.buffers.buffer import Buffer
from driver.site.buffers.places import Places
from driver.site.buffers.saved import Lines, Saved
from state.disk import replace
from state.json_files import read_or_set_aside
from state.outage import Outage


class _Kept(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    path: Path  # relative if it is in the home, which may be moved
    # Only of one that is unsaved, so that typing does not write every open file again.
    lines: Lines | None = None
    saved: bytes | None = None
    revisions: list[str] = []
    assisted: Lines = ()
    changed: float = 0


class _File(BaseModel):
    format: Literal[1] = 1
    buffers: list[_Kept]


def store(file: Path, home: Path, buffers: Sequence[Buffer], outage: Outage) -> None:
    kept = [
        _Kept(
            name=buffer.name,
            path=path.relative_to(home) if (path := buffer.place.path).is_relative_to(home) else path,
            lines=buffer.lines if buffer.is_unsaved else None,
            saved=buffer.saved.data if buffer.saved and buffer.is_unsaved else None,
            revisions=buffer.revisions,
            assisted=buffer.assisted,
            changed=buffer.changed,
        )
        for buffer in buffers
    ]
    try:
        replace(file, _File(buffers=kept).model_dump_json().encode())
    except OSError as error:
        outage.begin(error)
    else:
        outage.end()


def restore(file: Path, home: Path, places: Places) -> list[Buffer]:
    found = read_or_set_aside(_File, file, "the Code Editor starts with no open file")
    buffers = []
    for kept in found.buffers if found else ():
        place = places.at(home / kept.path)._replace(name=kept.name)
        with suppress(Refused):
            if kept.lines is not None:
                began = None if kept.saved is None else Saved.of(kept.saved)
                # The last edits may not have been kept, so no revision from before stands for this text.
                buffers.append(buffer := Buffer(place, began, kept.lines, kept.changed, assisted=kept.assisted))
                buffer.revisions[:0] = kept.revisions
                if not buffer.is_edited:
                    buffer.on_disk = "gone"  # which is why it was kept, and must be again
            elif saved := places.read(place):
                buffers.append(Buffer(place, saved, saved.lines, kept.changed))
    return buffers

"""The files of what each profile has used. There are two alike, since a lost count would be a fresh budget."""

import logging
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, NonNegativeInt, StringConstraints, ValidationError

from state import disk

log = logging.getLogger(__name__)

_COPIES = ("use.json", "spare.json")

# Requests, tokens, and billionths of a dollar.
Counts = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]


class SavedUse(BaseModel):
    day: Counts
    months: dict[Annotated[str, StringConstraints(pattern=r"^\d{4}-\d\d$")], Counts]
    ahead: Counts  # may have been used since, and counts as used if this is the last word


class Saved(BaseModel):
    format: Literal[1]
    day: date
    behind_from: AwareDatetime | None = None  # what the clock read when it was first found before that day
    profiles: dict[str, SavedUse]


def read(folder: Path) -> Saved | None:
    """None if nothing was ever saved. Raises StateError if no copy can be understood."""
    faults = []
    for path in (folder / name for name in _COPIES):
        try:
            saved = Saved.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            continue
        except ValidationError:
            faults.append(f"{path} is damaged or from a later version")
        except OSError as error:
            faults.append(f"cannot read {path}: {error.strerror}")
        else:
            if faults:
                log.warning("%s, so its spare is used", faults[0])
            return saved
    if faults:
        raise disk.StateError(faults[0])
    return None


def write(folder: Path, saved: Saved) -> None:
    data = saved.model_dump_json().encode() + b"\n"
    for name in _COPIES:
        disk.replace(folder / name, data)


def most_of(all_saved: Sequence[Saved]) -> Saved:
    """Several accounts of the same use as one, with the highest of each count."""
    latest = max(all_saved, key=lambda saved: saved.day)
    profiles = {}
    for name in {name: None for saved in all_saved for name in saved.profiles}:
        uses = [saved.profiles[name] for saved in all_saved if name in saved.profiles]
        todays = [saved.profiles[name] for saved in all_saved if name in saved.profiles and saved.day == latest.day]
        months = sorted({month for use in uses for month in use.months})
        profiles[name] = SavedUse(
            day=_highest(use.day for use in todays),
            months={month: _highest(use.months[month] for use in uses if month in use.months) for month in months},
            ahead=_highest(use.ahead for use in todays),
        )
    return latest.model_copy(update={"profiles": profiles})


def _highest(all_counts: Iterable[Counts]) -> Counts:
    requests, tokens, cost = map(max, zip((0, 0, 0), *all_counts, strict=True))
    return requests, tokens, cost

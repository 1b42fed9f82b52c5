"""What a chart draws. Times are milliseconds since 1970."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(slots=True)
class Piece:
    """A stretch of time. One without a value is a gap, and its note says why."""

    start: float
    stop: float
    value: float | str | None = None
    low: float | None = None  # these two, if it stands for several numbers
    high: float | None = None
    note: str = ""


@dataclass(slots=True)
class Series:
    kind: Literal["number", "state", "amount"]
    start: float
    stop: float
    pieces: list[Piece]  # in order
    title: str = ""
    unit: str = ""
    step: str = ""  # what each piece covers, if they are regular
    warnings: list[str] = field(default_factory=list)

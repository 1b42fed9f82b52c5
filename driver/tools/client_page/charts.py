"""The tool for a chart. A model gets its figures, and not each point of its line."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from driver.tools.client_page.asking import OnPage, Pages, Quoter, Told
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter, number
from driver.tools.tool import tool
from driver.tools.wording import duration

_PARTS = 24
_MOST_STATES = 12

Time = Annotated[float, Field(ge=0, le=1e14)]  # milliseconds
Figure = Annotated[float, Field(ge=-1e200, le=1e200, strict=True)]
Worded = tuple[list[str], list[str]]  # the summary, and the rows


class ChartContext(OnPage):
    handle: str | None = Field(None, max_length=200, description="Needed only if the page has several charts")
    limit: SkipJsonSchema[int] = Field(50, ge=1)


class Piece(Told):
    start: Time
    stop: Time
    value: Figure | str | None
    low: Figure | None
    high: Figure | None
    note: str

    @property
    def seconds(self) -> float:
        return max(0, self.stop - self.start) / 1000

    @property
    def number(self) -> float:
        return self.value if isinstance(self.value, float) else 0

    @property
    def lowest(self) -> float:
        return self.number if self.low is None else self.low

    @property
    def highest(self) -> float:
        return self.number if self.high is None else self.high


class Series(Told):
    kind: Literal["number", "state", "amount"]
    start: Time
    stop: Time
    unit: str
    step: Literal["", "quarter hour", "hour", "day", "month"]
    pieces: list[Piece] = Field(max_length=5_000)
    warnings: list[str] = Field(max_length=20)

    @property
    def known(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.value is not None]

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if any(isinstance(piece.value, str) != (self.kind == "state") for piece in self.known):
            raise ValueError("a value is not of the series' kind")
        return self


class Chart(Told):
    handle: str = Field(pattern=r"^[\w.-]{1,100}$")
    label: str
    name: str
    series: Series


class ChartTools:
    def __init__(self, pages: Pages, show: Presenter) -> None:
        self._pages, self._show = pages, show

    @tool
    async def client_get_datalogger_context(self, given: ChartContext, caller: Caller) -> str:
        """A datalogger or timeline chart on the user's page: the period on show, and its figures."""
        return await self._pages.ask("chart", given, caller, Chart, partial(self._chart, given))

    def _chart(self, given: ChartContext, told: Chart, quote: Quoter) -> str:
        series = told.series
        lines = [
            f"{told.handle} {quote(told.label)}, of {quote(told.name)}"
            + f", in {quote(series.unit, 20)}" * bool(series.unit),
            f"Period on show: {self._time(series.start)} to {self._time(series.stop)}.",
            *(f"Warning: {quote(warning)}" for warning in series.warnings),
        ]
        if not series.known:
            return "\n".join([*lines, "Nothing was recorded in this period."])
        if unknown := sum(piece.seconds for piece in series.pieces if piece.value is None):
            lines.append(f"Nothing is known for {duration(unknown)} of it, which the figures leave out.")
        word = {"number": self._numbers, "amount": self._amounts, "state": self._states}[series.kind]
        summary, rows = word(series, quote)
        return self._show.page("\n".join(lines + summary), rows[given.offset :], len(rows), given)

    def _amounts(self, series: Series, quote: Quoter) -> Worded:
        known, step = series.known, series.step or "step"
        most = max(known, key=lambda piece: piece.number)
        total = f"Total {number(sum(piece.number for piece in known))}."
        summary = f"{total} Most in one {step}: {number(most.number)}, from {self._time(most.start)}."
        rows = [f"{self._time(p.start)} | {number(p.number)}" + f" {quote(p.note)}" * bool(p.note) for p in known]
        return [summary, f"{step} from | amount"], rows

    def _numbers(self, series: Series, quote: Quoter) -> Worded:
        known = series.known
        low, high = min(known, key=lambda piece: piece.lowest), max(known, key=lambda piece: piece.highest)
        when = f"in the {series.step} from" if series.step else "at"
        summary = (
            f"Lowest {number(low.lowest)} {when} {self._time(low.start)}; "
            f"highest {number(high.highest)} {when} {self._time(high.start)}; "
            f"average {number(_average(known))}; last {number(known[-1].number)}."
        )
        rows = [
            f"{self._time(part[0].start)} | {number(min(piece.lowest for piece in part))} | "
            f"{number(_average(part))} | {number(max(piece.highest for piece in part))}"
            for part in _parts(series)
        ]
        return [summary, "from | lowest | average | highest"], rows

    def _states(self, series: Series, quote: Quoter) -> Worded:
        seconds: Counter[object] = Counter()
        for piece in series.known:
            seconds[piece.value] += round(piece.seconds)
        shares = "; ".join(f"{quote(state)} {duration(time)}" for state, time in seconds.most_common(_MOST_STATES))
        rows = [
            f"{self._time(piece.start)} | {'not known' if piece.value is None else quote(piece.value)} | "
            f"{duration(piece.seconds)}" + f" {quote(piece.note)}" * bool(piece.note and piece.value is not None)
            for piece in reversed(series.pieces)
        ]
        return [f"Time in each state: {shares}.", "from (newest first) | state | for"], rows

    def _time(self, milliseconds: float) -> str:
        return self._show.time(milliseconds / 1000)


def _average(pieces: list[Piece]) -> float:
    """Over time. A piece that stands for a burst of changes counts with its last value."""
    if seconds := sum(piece.seconds for piece in pieces):
        return sum(piece.number * piece.seconds for piece in pieces) / seconds
    return pieces[-1].number


def _parts(series: Series) -> Iterator[list[Piece]]:
    """The known pieces, in about `_PARTS` stretches. A datalogger's are averages, and so are never cut."""
    known = series.known
    if series.step or len(known) <= _PARTS:
        size = -(-len(known) // _PARTS)
        yield from (known[first : first + size] for first in range(0, len(known), size))
        return
    edges = [series.start + (series.stop - series.start) * part / _PARTS for part in range(_PARTS + 1)]
    for start, stop in pairwise(edges):
        within = [piece for piece in known if start <= piece.start < stop or piece.start < start < piece.stop]
        if within:
            yield [p.model_copy(update={"start": max(p.start, start), "stop": min(p.stop, stop)}) for p in within]

"""The dataloggers' tools."""

import sqlite3
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Annotated, Literal, TypeVar

from datapoints.refusal import excerpt
from driver.config.history import DataloggerSettings
from driver.config.load import Config
from driver.site.devices import words
from driver.site.history.dataloggers import Dataloggers
from driver.tools.leniency import loose_choice
from driver.tools.periods import Period
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.threads import IsLate, until_deadline
from driver.tools.tool import Paged, ToolError, tool
from driver.tools.wording import amount, because, counted, duration
from state import database
from state.dataloggers import QUARTER, Figures

T = TypeVar("T")
Step = Literal["hour", "day", "month"]

_NOT_HSYCOS = "HSYCO's own dataloggers are not exposed by its public API."
_STEPS = {"hourly": "hour", "daily": "day", "monthly": "month"}
_DAY = 86_400


class DataloggerQuery(Period):
    name: str | None = None
    by: Annotated[Step | None, loose_choice(_STEPS)] = None


class DataloggerTools:
    def __init__(self, config: Config, dataloggers: Dataloggers, show: Presenter) -> None:
        self._config, self._dataloggers, self._show = config, dataloggers, show

    @tool
    async def datalogger_get(self, paging: Paged, caller: Caller) -> str:
        """Lists the dataloggers, which keep consumption and readings for years."""
        loggers = self._all()[paging.offset :]
        rows = await self._read(lambda _: [self._listed(logger) for logger in loggers[: paging.limit]])
        heading = f"{counted(len(self._all()), 'datalogger')}; read one with hsyco_datalogger_query. {_NOT_HSYCOS}"
        columns = "name | type | datapoint | unit | since | description"
        return self._show.page(f"{heading}\n{columns}", rows, len(self._all()), paging)

    @tool
    async def datalogger_query(self, query: DataloggerQuery, caller: Caller) -> str:
        """A meter's consumption, or a reading's range, in total and by hour, day or month."""
        logger = self._named(query.name or "")
        since, until = query.bounds(self._show.now(), self._show.zone)
        start, stop = int(since.timestamp()) // QUARTER * QUARTER, until.timestamp()
        return await self._read(lambda is_late: self._report(logger, start, stop, query, caller, is_late))

    def _all(self) -> list[DataloggerSettings]:
        if not self._dataloggers.settings:
            plain = "there are no dataloggers; try hsyco_timeline_io"
            raise ToolError(f"no datalogger is set up in aigen.ini; try hsyco_timeline_io. {_NOT_HSYCOS}", plain)
        return list(self._dataloggers.settings.values())

    def _named(self, text: str) -> DataloggerSettings:
        loggers, wanted = self._all(), set(words(text))
        found = [each for each in loggers if text.strip().lower() in (each.name, each.datapoint)] or [
            each for each in loggers if wanted <= set(words(f"{each.name} {each.description} {each.unit}"))
        ]
        if len(found) == 1:
            return found[0]
        choices = ", ".join(f"{each.name} ({each.description or each.datapoint})" for each in (found or loggers)[:30])
        raise ToolError(f"{'' if found else f'there is no datalogger {excerpt(text)}; '}give as name one of: {choices}")

    def _listed(self, logger: DataloggerSettings) -> str:
        first = self._dataloggers.file.beginning(logger.name)
        since = "no data yet" if first is None else self._show.time(first)
        cells = logger.name, logger.type, logger.datapoint, logger.unit or "-", since, logger.description or "-"
        return " | ".join(map(self._show.cell, cells))

    def _report(
        self, logger: DataloggerSettings, start: int, stop: float, query: DataloggerQuery, caller: Caller, late: IsLate
    ) -> str:
        show, file = self._show, self._dataloggers.file
        step = query.by or ("hour" if stop - start <= 2 * _DAY else "day" if stop - start <= 93 * _DAY else "month")
        total, steps = Figures(), dict[str, Figures]()
        for quarter, figures in file.read(logger.name, start, stop, late):
            total.add(figures)
            steps.setdefault(_label(datetime.fromtimestamp(quarter, show.zone), step), Figures()).add(figures)
        end = min(-(-stop // QUARTER) * QUARTER, show.now().timestamp())
        period, first = f"from {show.time(start)} to {show.time(end)}", file.beginning(logger.name)
        begins = (
            f"{logger.datapoint} has given no number yet." if first is None else f"It begins at {show.time(first)}."
        )
        if not steps:
            raise ToolError(f"{logger.name} has no data {period}. {begins}")
        describe = _growth if logger.type == "counter" else _range
        lines = [f"{logger.name}: {describe(total, steps, step, logger.unit, period)}"]
        if first is not None and first > start:
            lines.append(f"{begins} Nothing earlier is known.")
        if (unknown := end - max(start, (first or 0) + QUARTER) - total.seconds) > 60:
            lines.append(f"{logger.datapoint} was not being read for at least {duration(unknown)} of this period.")
        if failure := self._dataloggers.batches.failure:
            lines.append(f"The newest figures are missing, as they cannot be saved{because(failure, caller)}.")
        lines.append(f"Newest first: {step} | {'amount' if logger.type == 'counter' else 'lowest | highest | average'}")
        rows = [f"{label} | {' | '.join(_cells(logger, figures))}" for label, figures in reversed(steps.items())]
        # A day's hours or a month's days fit on a page, unless the model asks for less.
        paging = query if "limit" in query.model_fields_set else Paged(offset=query.offset, limit=32)
        return show.page("\n".join(lines), rows[query.offset :], len(rows), paging)

    async def _read(self, work: Callable[[IsLate], T]) -> T:
        await self._dataloggers.batches.written()
        try:
            return await until_deadline(self._config, work)
        except sqlite3.Error as error:
            if database.code_of(error) == sqlite3.SQLITE_INTERRUPT:
                raise ToolError("that takes too long; ask for a shorter period") from None
            reason = f"the dataloggers' file cannot be read: {database.reason(error)}"
            raise ToolError(reason, "the figures cannot be read now") from None


def _label(local: datetime, step: Step) -> str:
    """An hour has its offset, so the one that comes twice in autumn is two rows."""
    text = local.isoformat(" ", "minutes")
    return f"{text[:13]}:00{text[16:]}" if step == "hour" else text[: 10 if step == "day" else 7]


def _growth(total: Figures, steps: dict[str, Figures], step: Step, unit: str, period: str) -> str:
    peak = max(steps, key=lambda label: steps[label].growth)
    text = f"{amount(total.growth, unit)} in total {period}."
    if len(steps) > 1:
        text += f" Highest {step}: {peak} with {amount(steps[peak].growth, unit)}."
    if total.estimated:
        text += f"\n{amount(total.estimated, unit)} grew while the meter was not being read, and is spread evenly."
    return text


def _range(total: Figures, steps: dict[str, Figures], step: Step, unit: str, period: str) -> str:
    lowest, highest = min(steps, key=lambda label: steps[label].low), max(steps, key=lambda label: steps[label].high)
    low, high, mean = (amount(value, unit) for value in _extremes(total))
    return f"lowest {low} ({lowest}), highest {high} ({highest}), average {mean} {period}."


def _extremes(figures: Figures) -> tuple[float, float, float]:
    return figures.low, figures.high, figures.area / figures.seconds if figures.seconds else figures.low


def _cells(logger: DataloggerSettings, figures: Figures) -> Iterator[str]:
    if logger.type == "counter":
        yield amount(figures.growth, logger.unit) + " (estimated)" * bool(figures.estimated)
    else:
        yield from (amount(value, "") for value in _extremes(figures))

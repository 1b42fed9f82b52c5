"""A datalogger's quarter hours as a series, in the site's hours, days or months. Times are seconds here."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise

from driver.config.history import DataloggerSettings
from driver.web.status.series import Piece, Series
from state.dataloggers import QUARTER, DataloggerFile, Figures

_HOUR = 3_600
_DAY = 86_400
# Each step, and the longest period that it is used for. Bars need more room than a line does.
_STEPS = {
    "counter": {"quarter hour": 12 * _HOUR, "hour": 3 * _DAY, "day": 93 * _DAY},
    "range": {"quarter hour": 3 * _DAY, "hour": 32 * _DAY, "day": 800 * _DAY},
}
_SLACK = 60


def figures_of(
    logger: DataloggerSettings,
    start: float,
    stop: float,
    now: float,
    zone: tzinfo,
    file: DataloggerFile,
    is_late: Callable[[], bool],
) -> Series:
    step = next((step for step, longest in _STEPS[logger.type].items() if stop - start <= longest), "month")
    edges = list(_edges(start, stop, step, zone))
    sums: defaultdict[int, Figures] = defaultdict(Figures)
    for quarter, figures in file.read(logger.name, edges[0], edges[-1], is_late):
        sums[bisect_right(edges, quarter) - 1].add(figures)
    pieces: list[Piece] = []
    for index, (begins, ends) in enumerate(pairwise(edges)):
        piece = Piece(begins * 1000, min(ends, now) * 1000, note="nothing was recorded")
        if index in sums:
            _fill(piece, sums[index], is_counter=logger.type == "counter")
        elif pieces and pieces[-1].value is None:
            piece.start = pieces.pop().start
        pieces.append(piece)
    is_counter = logger.type == "counter"
    end = edges[-1] if is_counter else min(edges[-1], now)
    series = Series("amount" if is_counter else "number", edges[0] * 1000, end * 1000, pieces)
    series.title, series.unit, series.step = logger.description, logger.unit, step
    return series


def _fill(piece: Piece, figures: Figures, *, is_counter: bool) -> None:
    is_partial = (piece.stop - piece.start) / 1000 - figures.seconds > _SLACK
    piece.note = "estimated" if figures.estimated else "partly recorded" if is_partial else ""
    if is_counter:
        piece.value = figures.growth
    elif figures.low <= figures.high:
        piece.low, piece.high = figures.low, figures.high
        piece.value = figures.area / figures.seconds if figures.seconds else figures.low


def _edges(start: float, stop: float, step: str, zone: tzinfo) -> Iterator[int]:
    """From the last one that is not after the start, to the first that is not before the stop."""
    edge = _floor(start, step, zone)
    # Past the next edge, even on a day of 25 hours, but not the one after it.
    leap = {"quarter hour": QUARTER, "hour": _HOUR * 3 // 2, "day": _DAY * 3 // 2, "month": 45 * _DAY}[step]
    while edge < stop:
        yield edge
        edge = max(edge + QUARTER, _floor(edge + leap, step, zone))
    yield edge


def _floor(time: float, step: str, zone: tzinfo) -> int:
    quarter = int(time // QUARTER) * QUARTER
    local = datetime.fromtimestamp(quarter, zone)
    if step in ("quarter hour", "hour"):
        return quarter - 60 * local.minute * (step == "hour")
    midnight = local.replace(hour=0, minute=0, fold=0)
    return int((midnight - timedelta(days=(local.day - 1) * (step == "month"))).timestamp())

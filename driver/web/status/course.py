"""One datapoint's timeline as a series. Times are microseconds here."""

import math
from collections.abc import Iterator
from dataclasses import replace

from datapoints.names import root_of
from datapoints.refusal import excerpt
from driver.site.devices import Device, as_number
from driver.tools.history.gaps import Gaps
from driver.web.status.following import CUT
from driver.web.status.series import Piece, Series
from state.history.format import Span
from state.history.reader import Burst, Reader, Selection

COLUMNS = 600
_END_OF_TIME = 2**57
_BEFORE = "the records had not begun"


def course_of(device: Device, live: str | None, start: int, stop: int, reader: Reader, unwritten: list[Span]) -> Series:
    width = max(1, (stop - start) // COLUMNS)
    bursts = list(reader.bursts(device.name, start, stop, width))
    first = _value_at(start, device.name, live, reader)
    is_number = _is_quantity(device, first, bursts)
    pieces = list(_pieces(device, is_number, first, bursts, start, stop))
    unknown = Gaps(reader, unwritten, start, stop)
    gaps = _merged(unknown.blind(root_of(device.name)), start, stop, width)
    pieces = sorted([*_outside(pieces, gaps), *gaps], key=lambda piece: piece.start)
    pieces = [replace(piece, start=piece.start / 1000, stop=piece.stop / 1000) for piece in pieces]
    series = Series("number" if is_number else "state", start / 1000, stop / 1000, pieces, device.label)
    if is_number:
        series.unit = device.unit or "%" * any("%" in (burst.value or "") for burst in bursts)
    series.warnings += unknown.damage()
    return series


def _value_at(time: int, name: str, live: str | None, reader: Reader) -> str | None:
    """The record of a value that seldom changes may have expired."""
    for record in reader.records(Selection([name], 0, time), newest_first=True, most=1):
        return record.value
    for record in reader.records(Selection([name], time, _END_OF_TIME), most=1):
        return record.old
    return live


def _is_quantity(device: Device, first: str | None, bursts: list[Burst]) -> bool:
    values = [value for value in (first, *(burst.value for burst in bursts)) if value]
    numbers = [number for number in map(as_number, values) if number is not None]
    if device.states or not numbers or (not device.unit and 2 * len(numbers) < len(values)):
        return False
    seen = {*numbers, *(number for burst in bursts for number in (burst.low, burst.high))}
    return bool(device.unit or seen - {0, 1, None})


def _pieces(
    device: Device, is_number: bool, value: str | None, bursts: list[Burst], since: int, stop: int
) -> Iterator[Piece]:
    for burst in bursts:
        if burst.first > since:
            yield _held(device, is_number, value, since, burst.first)
        if burst.changes > 1:
            yield _busy(device, is_number, burst)
        value, since = burst.value, burst.last
    yield _held(device, is_number, value, since, stop)


def _held(device: Device, is_number: bool, value: str | None, start: int, stop: int) -> Piece:
    if value is None:
        return Piece(start, stop, note="it had no value")
    if not is_number:
        return Piece(start, stop, (device.meaning(value) or value)[:CUT])
    number = as_number(value)
    return Piece(start, stop, number, note=f"its value was {excerpt(value)}" if number is None else "")


def _busy(device: Device, is_number: bool, burst: Burst) -> Piece:
    """From a burst's first change to its last. It shows what would otherwise go unseen: the peaks, or a brief state."""
    brief = burst.least if burst.greatest == burst.value else burst.greatest
    piece = _held(device, is_number, brief, burst.first, burst.last)
    if burst.changes == 2:
        return piece
    note = f"{burst.changes:,} changes"
    if not is_number:
        return replace(piece, note=f"at times, in {note}")
    if burst.low is None or burst.high is None or not math.isfinite(burst.high - burst.low):
        return piece
    last = as_number(burst.value or "")
    return Piece(burst.first, burst.last, burst.high if last is None else last, burst.low, burst.high, note)


def _merged(blind: list[Span], start: int, stop: int, width: int) -> list[Piece]:
    """A connection that flaps leaves more gaps than there are columns to draw them in."""
    gaps: list[Piece] = []
    for span in blind:
        gap = Piece(max(start, span.start), min(stop, span.stop), note=span.trouble or _BEFORE)
        if len(blind) > COLUMNS and gaps and gap.stop - gaps[-1].start < width:
            gaps[-1].stop, gaps[-1].note = gap.stop, f"at times, {gap.note}"
        elif gap.start < gap.stop:
            gaps.append(gap)
    return gaps


def _outside(pieces: list[Piece], gaps: list[Piece]) -> Iterator[Piece]:
    """A value is not drawn through a gap. But what a burst holds was recorded, so it stays whole."""
    passed = 0
    for piece in pieces:
        while passed < len(gaps) and gaps[passed].stop <= piece.start:
            passed += 1
        start, index = piece.start, passed
        while piece.low is None and index < len(gaps) and gaps[index].start < piece.stop:
            if gaps[index].start > start:
                yield replace(piece, start=start, stop=gaps[index].start)
            start, index = gaps[index].stop, index + 1
        if start < piece.stop:
            yield replace(piece, start=start)

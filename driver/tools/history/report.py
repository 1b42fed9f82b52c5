"""Answers one question from the timeline's files, on a thread."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from datapoints.names import root_of
from driver.site.devices import as_number
from driver.site.directory import Devices
from driver.tools.history.course import Course, shown
from driver.tools.history.gaps import Gaps
from driver.tools.live.finder import Point
from driver.tools.live.readings import ValueTest, title
from driver.tools.presenter import Presenter
from driver.tools.tool import Paged
from driver.tools.wording import counted, rows_needed
from state.history.format import CHANGE, COMMAND, FOUND, SECOND, Record, Span
from state.history.reader import Names, Reader, Selection

MOST_SUMMED_UP = 4
_BUSIEST_SHOWN = 10
_END_OF_TIME = 200_000_000_000 * SECOND


@dataclass(frozen=True, slots=True)
class Question:
    subject: str
    names: Names
    kinds: tuple[int, ...]
    start: int
    stop: int
    reaches_now: bool
    value: str | None
    paging: Paged
    live: dict[str, str | None]  # the present values, if there are few enough names to sum each up
    notes: list[str]
    plainly: bool  # for an occupant


class Report:
    def __init__(self, question: Question, reader: Reader, devices: Devices, show: Presenter) -> None:
        self._question, self._reader, self._devices, self._show = question, reader, devices, show
        self._test = test = ValueTest(question.value) if question.value else None
        matches = lru_cache(65_536)(lambda name, value: not test or test.passes(Point(devices.describe(name), value)))
        # Records that came together are stamped a little apart, and so may be ahead of the clock.
        stop = question.stop + SECOND * question.reaches_now
        self._selection = Selection(question.names, question.start, stop, question.kinds, matches if test else None)

    def text(self, unwritten: list[Span]) -> str:
        question, show = self._question, self._show
        gaps = Gaps(self._reader, unwritten, question.start, question.stop)
        # A site's every datapoint is found at its first start, which would bury what happened.
        kinds = question.kinds if question.live else tuple(kind for kind in question.kinds if kind != FOUND)
        listed = replace(self._selection, kinds=kinds)
        counts = self._reader.counts(listed)
        newest = list(self._reader.records(listed, newest_first=True, most=rows_needed(question.paging)))
        period = f"from {self._time(question.start)} to {self._time(question.stop)}"
        summary = [line for name in question.live if CHANGE in kinds for line in self._summed_up(name, gaps)]
        if summary and len(question.live) == 1 and not question.value:
            # A doorbell's two changes are one ring, so their count must not be the first thing read.
            lines = [f"{question.subject} {period}:", *summary, f"{self._totals(counts)} in all."]
        else:
            lines = [f"{question.subject}: {self._totals(counts)} {period}.", *summary]
        # Numbers stay numbers, so a count of 0 for a word means only that nobody said which of them it is.
        coded = [
            Point(self._devices.describe(n), v) for n, v in question.live.items() if as_number(v or "") is not None
        ]
        if self._test and coded and not counts and not self._test.can_tell(coded):
            lines.insert(0, f"The catalog does not say which values mean {self._test}, so they cannot be counted.")
        if sum(count for (_, kind, _), count in counts.items() if kind != FOUND) < (2 if summary else 1):
            lines += self._earlier()
        if not question.live and (busiest := self._busiest(counts)):
            lines.append(busiest)
        lines += gaps.notes(show, self._has_root, plainly=question.plainly)
        lines += question.notes
        if newest:
            lines.append("Newest first: time | datapoint | what | by")
        rows = map(self._row, newest[question.paging.offset :])
        return show.page("\n".join(lines), rows, counts.total(), question.paging)

    def _totals(self, counts: Counter[tuple[str, int, bool]]) -> str:
        question, totals = self._question, Counter[tuple[int, bool]]()
        for (_, kind, refused), count in counts.items():
            totals[kind, refused] += count
        what = []
        if CHANGE in question.kinds:
            what.append(counted(totals[CHANGE, False], "change"))
        if COMMAND in question.kinds:
            refusals = totals[COMMAND, True]
            what.append(
                counted(totals[COMMAND, False] + refusals, "command") + f" ({refusals} refused)" * bool(refusals)
            )
        value = f" to {self._show.echo(question.value)}" if question.value else ""
        return " and ".join(what) + value

    def _earlier(self) -> Iterator[str]:
        """A door's last two changes tell when it opened, and when it closed."""
        kinds = tuple(kind for kind in self._question.kinds if kind != FOUND)
        before = replace(self._selection, start=0, stop=self._question.start, kinds=kinds)
        for record in self._reader.records(before, newest_first=True, most=1 if self._question.value else 2):
            yield f"Last before this period: {self._row(record)}"
        if kinds == (COMMAND,):
            yield "Only commands sent through this driver are known, not wall switches or HSYCO's own."

    def _summed_up(self, name: str, gaps: Gaps) -> list[str]:
        question, own = self._question, Selection([name], self._selection.start, self._selection.stop)
        course = Course(
            self._devices.describe(name), self._start_value(name, own), own.start, gaps.blind(root_of(name))
        )
        for record in self._reader.records(own):
            course.take(record)
        lines = course.summary(question.stop, self._show)
        if COMMAND not in question.kinds and name[0] != "$":
            for command in self._reader.records(replace(own, kinds=(COMMAND,)), newest_first=True, most=1):
                lines.append(
                    f"Last command, at {self._time(command.time)}: {self._what(command)}, by {self._by(command)}."
                )
        return lines if len(question.live) == 1 else [f"{self._named(name)}: {' '.join(lines)}"]

    def _start_value(self, name: str, own: Selection) -> str | None:
        """The next record knows what it replaced. With none, the value has stood since the last."""
        for following in self._reader.records(replace(own, stop=_END_OF_TIME), most=1):
            return following.old
        for last in self._reader.records(replace(own, start=0, stop=own.start), newest_first=True, most=1):
            return last.value
        is_whole = not (self._reader.unreadable or any(part.is_set_aside for part in self._reader.parts))
        return self._question.live[name] if is_whole else None

    def _busiest(self, counts: Counter[tuple[str, int, bool]]) -> str:
        names = Counter[str]()
        for (name, _, _), count in counts.items():
            names[name] += count
        most = ", ".join(f"{self._named(name)} {count}" for name, count in names.most_common(_BUSIEST_SHOWN))
        return f"In {counted(len(names), 'datapoint')}; most in: {most}." if len(names) > 1 else ""

    def _has_root(self, root: str) -> bool:
        names = self._question.names
        return names(f"{root}.") if callable(names) else any(name.startswith(f"{root}.") for name in names)

    def _row(self, record: Record) -> str:
        cells = self._time(record.time), self._named(record.name), self._what(record), self._by(record)
        return " | ".join(cells)

    def _by(self, record: Record) -> str:
        """An origin names a person, an address or a rule's file."""
        if not self._question.plainly:
            return self._show.cell(record.origin)
        if record.origin.startswith("rule "):
            return "an automatic rule"
        return "a person or program" if record.kind == COMMAND or record.name[0] == "$" else "the building"

    def _what(self, record: Record) -> str:
        device = self._devices.describe(record.name)
        value = shown(device, record.value, self._show)
        if record.kind == COMMAND:
            why = "" if self._question.plainly else f" ({self._show.cell(record.refusal or '')})"
            return f"command {value}" + f", refused{why}" * bool(record.refusal)
        if record.kind == FOUND and record.value is not None:
            return f"already {value} on connecting; since when is not known"
        return value + (f", was {shown(device, record.old, self._show)}" if record.old is not None else "")

    def _named(self, name: str) -> str:
        return named(self._devices, name, self._show)

    def _time(self, time: int) -> str:
        return self._show.time(time / SECOND)


def named(devices: Devices, name: str, show: Presenter) -> str:
    return show.cell(title(devices.describe(name)), 300)

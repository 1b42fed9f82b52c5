"""The timeline's tools."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import TypeVar

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from datapoints.names import Pattern
from datapoints.refusal import Refused, excerpt
from datapoints.table import Table
from driver.config.load import Config
from driver.site.history.timeline import Timeline
from driver.tools.history.gaps import Gaps
from driver.tools.history.report import MOST_SUMMED_UP, Question, Report, named
from driver.tools.live.finder import Finder
from driver.tools.periods import Period
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter, number
from driver.tools.threads import IsLate, on_thread_if_many, until_deadline
from driver.tools.tool import Arguments, ToolError, tool
from driver.tools.wording import because, counted
from state.history.format import CHANGE, COMMAND, FOUND, SECOND, micros
from state.history.reader import Names, Reader, Selection

T = TypeVar("T")

_NOT_HSYCOS = "HSYCO's own Timeline is not exposed by its public API."
_EVERYTHING = ("", "*", ".*", "$*", "all", "any")
_MOST_SUGGESTIONS = 20


class VariableQuery(Period):
    pattern: str | None = None
    value: str | None = None


class TimelineQuery(Period):
    pattern: str | None = Field(None, description="The device, in the user's words")
    value: str | None = Field(None, description="only this new value")
    kind: SkipJsonSchema[str | None] = None  # taken, but not offered: a small model would make them up
    room: SkipJsonSchema[str | None] = None


Query = TimelineQuery | VariableQuery


class TimelineTools:
    def __init__(self, config: Config, table: Table, timeline: Timeline, show: Presenter, finder: Finder) -> None:
        self._config, self._table, self._timeline, self._show, self._finder = config, table, timeline, show, finder

    @tool
    async def timeline_io(self, query: TimelineQuery, caller: Caller) -> str:
        """History: when something last happened, how many times, for how long, or its lowest and highest."""
        return await self._answer(query, caller, (CHANGE, FOUND), variables=False)

    @tool
    async def timeline_command(self, query: TimelineQuery, caller: Caller) -> str:
        """Who commanded a device and when, and which commands were refused."""
        return await self._answer(query, caller, (COMMAND,))

    @tool
    async def timeline_var(self, query: VariableQuery, caller: Caller) -> str:
        """Past changes of $variables."""
        return await self._answer(query, caller, (CHANGE, FOUND), io=False)

    @tool
    async def timeline_all(self, query: TimelineQuery, caller: Caller) -> str:
        """Everything that happened in a period: changes, commands and variables together."""
        return await self._answer(query, caller, (CHANGE, FOUND, COMMAND))

    @tool
    async def timeline_stats(self, _: Arguments, caller: Caller) -> str:
        """The timeline's size, first record and gaps."""
        self._require_on()
        return await self._read(lambda reader: self._statistics(reader, caller), "")

    async def _answer(
        self, query: Query, caller: Caller, kinds: tuple[int, ...], *, io: bool = True, variables: bool = True
    ) -> str:
        self._require_on()
        now, devices = self._show.now(), await self._finder.directory.current()
        start, stop = query.bounds(now, self._show.zone)
        notes: list[str] = []
        names = await self._names(query, caller, io, variables, notes)
        few = [] if callable(names) or len(names) > MOST_SUMMED_UP else names
        if callable(names):
            subject = "All variables" if not io else "All datapoints"
        else:
            subject = named(devices, min(names), self._show) if len(names) == 1 else f"{len(names)} datapoints"
        notes += [
            f"{name} has been stale since {self._show.time(t)}." for name in few if (t := self._table.stale_since(name))
        ]
        notes += filter(None, [self._finder.outages() if io else self._whose_variables()])
        bounds = micros(start.timestamp()), micros(stop.timestamp())
        live = {name: self._table.get(name) for name in few}
        question = Question(
            subject, names, kinds, *bounds, stop == now, query.value, query, live, notes, caller.is_occupant
        )
        return await self._read(
            lambda reader: Report(question, reader, devices, self._show).text(list(self._timeline.unwritten)),
            "; ask for a shorter period or fewer datapoints",
        )

    async def _names(self, query: Query, caller: Caller, io: bool, variables: bool, notes: list[str]) -> Names:
        text = (query.pattern or "").strip().lower()
        kind, room = (query.kind, query.room) if isinstance(query, TimelineQuery) else (None, None)

        def is_shown(name: str) -> bool:
            return (variables if name[0] == "$" else io) and self._is_for(caller, name)

        if text in _EVERYTHING and not kind and not room:
            return lambda name: is_shown(name) and self._is_sites(name)
        if text.startswith("$") and not variables:
            raise ToolError("that is a variable; call hsyco_timeline_var")
        found, missing = [], None
        if io and not text.startswith("$"):
            try:
                found = [
                    point.device.name
                    for point in await self._finder.find(text, kind, room, for_occupant=caller.is_occupant)
                ]
            except ToolError as error:
                missing = error
        # Datapoints that have gone are still in the records, and so are commands for some that never were.
        if not kind and not room and (not found or "*" in text):
            now = list(self._table.select(Pattern("$*"))) if variables else []
            matches, advice = await self._read(partial(self._recorded, text, now, is_shown), "")
            found += matches
            missing = missing or ToolError(f"no variable matches {excerpt(text)}. {advice}")
        if names := await on_thread_if_many(len(found), lambda: sorted(set(filter(is_shown, found)))):
            unshown = set(found).difference(names)
            if left_out := sum(not self._timeline.records(name) for name in unshown):
                notes.append(f"This leaves out {counted(left_out, 'matching datapoint')} (see timeline.exclude).")
            return names
        if missing and not found:
            raise missing
        raise ToolError(f"{excerpt(text or kind or room or '')} is not recorded (see timeline.exclude)")

    def _recorded(
        self, text: str, besides: list[str], is_shown: Callable[[str], bool], reader: Reader
    ) -> tuple[list[str], str]:
        """The names that match, and what to say if none does."""
        known = sorted(filter(is_shown, reader.names(0, micros(self._show.now().timestamp())).union(besides)))
        is_own = not self._is_sites(f"{text}.")
        return [name for name in _matching(text, known) if self._is_sites(name) or is_own], self._variables_among(known)

    def _is_sites(self, name: str) -> bool:
        """The driver's own status is shown only to one who asks for it by name."""
        return name[0] == "$" or self._finder.is_building(name)

    def _is_for(self, caller: Caller, name: str) -> bool:
        is_hidden = caller.is_occupant and self._finder.privacy.hides_from_occupants(name)
        return self._timeline.records(name) and not is_hidden

    def _variables_among(self, names: list[str]) -> str:
        some = [self._show.cell(name) for name in names if name[0] == "$"][:_MOST_SUGGESTIONS]
        return f"Recorded: {', '.join(some) or 'none'}. {self._whose_variables()}"

    def _whose_variables(self) -> str:
        return "HSYCO's own variables are not exposed by its public API." if self._table.hosts.expects_link else ""

    def _statistics(self, reader: Reader, caller: Caller) -> str:
        timeline, settings, now = self._timeline, self._config.timeline, micros(self._show.now().timestamp())
        start = reader.beginning() or now
        counts = reader.counts(Selection(lambda name: self._is_for(caller, name), 0, now + SECOND, (CHANGE, COMMAND)))
        totals = Counter[str]()
        for (name, kind, _), count in counts.items():
            totals["command" if kind == COMMAND else "variable change" if name[0] == "$" else "I/O change"] += count
        held = ", ".join(counted(totals[what], what) for what in ("I/O change", "variable change", "command"))
        size = number(round(sum(part.size for part in reader.parts) / 1e6, 1))
        failure = timeline.batches.failure
        lines = [
            f"The timeline holds {held}, since {self._show.time(start / SECOND)}.",
            f"It takes {size} MB of at most {settings.max_mb}, and keeps {counted(settings.days, 'day')}.",
            *[f"It cannot be written now{because(failure, caller)}."] * bool(failure),
            *[f"{counted(timeline.lost, 'record')} lost since the driver started."] * bool(timeline.lost),
            *Gaps(reader, list(timeline.unwritten), start, now).notes(self._show, plainly=caller.is_occupant),
            f"It is this driver's own record. {_NOT_HSYCOS}",
        ]
        return "\n".join(lines)

    def _require_on(self) -> None:
        if not self._config.timeline.days:
            raise ToolError(f"the timeline is off (timeline.days = 0), so the past is not known. {_NOT_HSYCOS}")

    async def _read(self, work: Callable[[Reader], T], advice: str) -> T:
        try:
            return await read_timeline(self._config, self._timeline, work)
        except TimeoutError:
            raise ToolError(f"there are too many records to read in time{advice}") from None


async def read_timeline(config: Config, timeline: Timeline, work: Callable[[Reader], T]) -> T:
    """With its newest records. A file that proves to be damaged is set aside."""

    def read(is_late: IsLate) -> tuple[T, Reader]:
        with closing(Reader(timeline.files, is_late)) as reader:
            return work(reader), reader

    await timeline.batches.written()
    result, reader = await until_deadline(config, read)
    await timeline.set_aside_damaged(reader)
    return result


def _matching(text: str, names: list[str]) -> list[str]:
    """As a name or pattern, then as the start of names, and then as part of a variable's."""
    bare = "*".join(text.lstrip("$").split())
    for form in text, f"${bare}", f"${bare}!", f"{text}.*", f"$*{bare}*":
        with suppress(Refused):
            if found := Pattern(form).among(names):
                return found
    return []

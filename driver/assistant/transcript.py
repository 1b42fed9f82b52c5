"""What a conversation's records add up to: the entries that a page shows, and the turns that a model is sent."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from state.chat import AnswerEntry, Entry, KeptTurn, Record, Step, UserEntry


@dataclass(frozen=True, slots=True)
class Work:
    steps: list[Step]
    kind: Literal["work"] = "work"


class Transcript:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.entries: list[Entry | Work] = []
        self.edits: list[int] = []  # the index of each entry that was added or changed, in order
        self.summary = ""
        self.turns: list[KeptTurn] = []  # those since the summary
        self.steps: dict[str, Step] = {}
        self._running: dict[str, tuple[int, int]] = {}  # a step's entry, and its place in that
        self._asked = 0
        for record in records:
            self.apply(record)

    @property
    def message(self) -> UserEntry:
        """The newest."""
        entry = self.entries[self._asked]
        assert isinstance(entry, UserEntry)
        return entry

    def steps_since_message(self) -> list[Step]:
        return [step for entry in self.entries[self._asked :] if isinstance(entry, Work) for step in entry.steps]

    def said_since_message(self) -> str:
        return next((e.text for e in reversed(self.entries[self._asked :]) if isinstance(e, AnswerEntry)), "")

    def apply(self, record: Record) -> None:
        if record.step:
            self._put(record.step)
        if not record.state.is_busy:
            for step_id in list(self._running):
                self._put(replace(self.steps[step_id], status="stopped"))
        for entry in record.entries:
            if isinstance(entry, UserEntry):
                self._asked = len(self.entries)
            self.edits.append(len(self.entries))
            self.entries.append(entry)
        if record.summary:
            self.summary, self.turns = record.summary.text, self.turns[record.summary.replaces :]
        if record.turn:
            self.turns.append(record.turn)

    def _put(self, step: Step) -> None:
        if step.id not in self._running and not (self.entries and isinstance(self.entries[-1], Work)):
            self.entries.append(Work([]))
        index, place = self._running.pop(step.id, (len(self.entries) - 1, None))
        work = self.entries[index]
        assert isinstance(work, Work)
        place = len(work.steps) if place is None else place
        work.steps[place : place + 1] = [step]
        self.steps[step.id] = step
        self.edits.append(index)
        if step.status == "running":
            self._running[step.id] = index, place

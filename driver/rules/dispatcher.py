"""Decides which rules fire. A rule is looked at only when something that it names happens."""

from collections.abc import Callable, Iterable
from functools import partial

from datapoints.names import Pattern
from datapoints.table import Change, Table
from driver.rules.agenda import Agenda
from driver.rules.causes import Echoes, Run
from driver.rules.conditions import ANY_IO, ANY_TIMER, HAPPENING, NOT_IO, TIME, TRUE, Read, is_built_in, timer_topic
from driver.rules.minutes import Minutes
from driver.rules.rule import Rule, Trigger

_MAX_NAMED = 5


class Dispatcher:
    def __init__(
        self, table: Table, minutes: Minutes, agenda: Agenda, echoes: Echoes, start: Callable[[Run, Trigger], None]
    ) -> None:
        self._table, self._minutes, self._agenda, self._echoes, self._start = table, minutes, agenda, echoes, start
        self._rules: dict[str, list[Rule]] = {}
        self._patterns: set[Pattern] = set()

    def install(self, rules: Iterable[Rule]) -> None:
        """They replace the earlier ones. What holds already does not fire."""
        self._rules = {}
        for rule in rules:
            rule.holds = rule.condition.level(self.read, None) == TRUE
            for topic in set(rule.condition.topics()):
                self._rules.setdefault(topic, []).append(rule)
        patterns = {Pattern(topic) for topic in self._rules if topic == topic.lower()}
        if self._rules:
            patterns.update([Pattern("*")] if ANY_IO in self._rules else self._echoes.patterns)
        for pattern in self._patterns - patterns:
            self._table.unsubscribe(pattern, self._hear)
        for pattern in patterns - self._patterns:
            self._table.subscribe(pattern, self._hear)
        self._patterns = patterns

    def read(self, name: str) -> str | None:
        return self._minutes.read(name) if is_built_in(name) else self._table.get(name)

    def set_up(self, topic: str) -> None:
        self._consider(topic, topic, self.read, Trigger(topic, is_setup=True), None)
        self._agenda.proceed()

    def timer_expired(self, name: str, cause: Run | None) -> None:
        for topic in timer_topic(name), ANY_TIMER:
            self._consider(topic, topic, self.read, Trigger(name), cause)
        self._agenda.proceed()

    def keep_time(self) -> None:
        for minute in self._minutes.advance():
            trigger = Trigger(TIME, self.read(TIME))
            self._consider(TIME, None if minute.is_skipped else TIME, self.read, trigger, None, minute.is_repeated)
            self._agenda.proceed()

    def _hear(self, change: Change) -> None:
        name, new = change.name, change.new
        cause = self._echoes.cause_of(change)
        cause = self._agenda.acting or cause

        def read(other: str) -> str | None:
            return new if other == name else self.read(other)  # the table may be a change further already

        # A datapoint's removal is no event, but deleting is how a variable is emptied.
        is_event = not change.found and (new is not None or name[0] == "$")
        self._consider(name, name if is_event else None, read, Trigger(name, new), cause, change.found)
        if is_event and ANY_IO in self._rules and not name.startswith(NOT_IO):
            self._consider(ANY_IO, ANY_IO, read, Trigger(name, new), cause)
        self._table.after_announcing(self._agenda.proceed)

    def _consider(
        self, topic: str, happening: str | None, read: Read, trigger: Trigger, cause: Run | None, is_old: bool = False
    ) -> None:
        """With `is_old`, a condition that comes to hold is noted and does not fire."""
        for rule in self._rules.get(topic, ()):
            level, held = rule.condition.level(read, happening), rule.holds
            rule.holds = (rule.condition.level(read, None) if level == HAPPENING else level) == TRUE
            if (level == HAPPENING or (level and not held and not is_old)) and not self._agenda.is_stopped(rule):
                self._fire(Run(rule, cause), trigger)

    def _fire(self, run: Run, trigger: Trigger) -> None:
        if not run.is_endless:
            trigger = trigger if run.rule.script else Trigger(trigger.key)  # only JavaScript can read the value
            self._agenda.add(run, partial(self._start, run, trigger), trigger.value)
            return
        others = [str(rule.place) for rule in run.others_in_loop()]
        through = ", ".join(others[:_MAX_NAMED]) + (" and more" if len(others) > _MAX_NAMED else "")
        self._agenda.stop(run.rule, f"a loop: it triggers itself again and again{through and ' through '}{through}")

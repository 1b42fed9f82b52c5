"""Remembers what a script's commands have brought about, so that no expectation comes too late to see it."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from driver.transports.client import SentMessage
from sim.console.commands import Set
from sim.console.replica import Replica
from sim.console.sessions import split_name

MOST_VALUES = 10_000
_NOT_OF_A_TURN = ("started", "expires", "waiting", "message.accepted", "message.dropped")


class Report(NamedTuple):
    value: str | None
    is_news: bool  # False for the blank values of a session that is being opened or reset


class Trail:
    """Covers one step of a script: its latest commands with no `expect` between them, and the time since."""

    def __init__(self, replica: Replica, ioservers: Sequence[str], names: Iterable[str]) -> None:
        self._values, self._ioservers = replica.values, ioservers
        self.reports: dict[str, deque[Report]] = {name: deque(maxlen=MOST_VALUES) for name in names}
        self.first_line = 0  # of the step; 0 until the script's first command
        self._step_is_open = False
        self._commands: list[Set] = []
        self._renewed: set[str] = set()
        self._turns: Counter[str] = Counter()  # by session, those that have ended in this step
        self._handled = ""  # the session that the last command opened, reset or the like
        self._sent: dict[str, SentMessage] = {}  # by session, the script's last message until its answer comes

    def accepted(self, command: Set, line: int) -> None:
        if not self._step_is_open:
            self._step_is_open, self.first_line, self._commands = True, line, []
            self._forget("")
        self._commands.append(command)
        session, action = split_name(command.name, self._ioservers)
        if command.name.endswith(".session.new"):
            session = command.name.removesuffix("new") + command.value.strip().lower()
        for replaced in filter(None, (self._handled, session if action == "send" else "")):
            self._forget(f"{replaced}.")
        if action == "send":
            self._sent[session] = SentMessage(session, {f"{session}.status": self._values.get(f"{session}.status", "")})
        elif action in ("reset", "close"):
            self._sent.pop(session, None)
        self._handled = "" if action == "send" else session
        self.reports.get(command.name, deque()).clear()
        self._renewed.discard(command.name)

    def close_step(self) -> None:
        """The next command starts a new one."""
        self._step_is_open = False

    def hear(self, name: str, old: str | None, new: str | None) -> None:
        is_news = True
        if self._is_for_another(name, new):
            is_news = False
        elif session := self.session_of(name):
            # A turn's values are announced ahead of its last status, so they come while it still reads thinking.
            is_news = session == self._handled or self.is_thinking(name)
            if name == f"{session}.status":
                is_news = is_news or old == "thinking" or new == "closed"
                if old == "thinking":
                    self._turns[session] += 1
                if new == "thinking" and session == self._handled:
                    self._forget(f"{session}.")
                    self._handled = ""
        if name in self.reports:
            self.reports[name].append(Report(new, is_news))
            if is_news:
                self._renewed.add(name)

    def session_of(self, name: str) -> str:
        """The session whose turns set this datapoint, if any."""
        session, key = split_name(name, self._ioservers)
        return "" if key in _NOT_OF_A_TURN else session

    def is_thinking(self, name: str) -> bool:
        return self._values.get(f"{self.session_of(name)}.status") == "thinking"

    def turns_ended(self, name: str) -> int:
        return self._turns[self.session_of(name)]

    def is_from_before(self, name: str) -> bool:
        """Whether the present value owes nothing to this step."""
        is_own = any(command.name == name for command in self._commands[-1:])
        return bool(self.first_line) and not (name in self._renewed or is_own or self.session_of(name))

    def is_left_over(self, name: str) -> bool:
        """Whether the present value would mislead, because this step should replace it."""
        session = self.session_of(name)
        if self.is_thinking(name):
            return name != f"{session}.status"
        if session in self._sent and not self._sent[session].has_its_turn:
            return True
        if name in self._renewed or not self.first_line:
            return False
        if session:
            # A failed turn leaves the answer of an earlier one.
            return session != self._handled and (not self._turns[session] or name == f"{session}.response")
        # A preparing command, whose host has not reported the result yet.
        written = {command.name: command.value for command in self._commands}
        return name != self._commands[-1].name and written.get(name) not in (None, self._values.get(name))

    def _is_for_another(self, name: str, new: str | None) -> bool:
        """Whether it belongs to the turn of a message that was ahead of the script's in the queue."""
        session = split_name(name, self._ioservers)[0]
        if not (message := self._sent.get(session)):
            return False
        if message.hear(name, new or "") and message.has_its_turn:
            del self._sent[session]
        is_start = name == f"{session}.status" and new == "thinking"
        return bool(self.session_of(name)) and not message.has_its_turn and not is_start

    def _forget(self, prefix: str) -> None:
        for name, reports in self.reports.items():
            if name.startswith(prefix):
                reports.clear()
                self._renewed.discard(name)
        self._turns = Counter(
            {session: n for session, n in self._turns.items() if not f"{session}.".startswith(prefix)}
        )

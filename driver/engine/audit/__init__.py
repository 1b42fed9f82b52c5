"""One record for each turn or MCP call."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from datapoints.refusal import Refused
from driver.clock import Clock
from driver.config.load import Config
from driver.engine.audit.entry import Entry, Scribe, tool_name
from driver.engine.audit.keeper import Keeper
from driver.engine.turn import Outcome, Question
from driver.tools.trail import ToolUse, Trail
from providers.messages import ToolCall, ToolResult
from state.audit.format import Record, Surface
from state.history.format import SECOND, micros

log = logging.getLogger(__name__)

# An occupant's conversation is saved too, but is not the Manager's to read.
_LENDING = "session", "manager"


class Audit:
    def __init__(self, config: Config, clock: Clock) -> None:
        self.keeper = Keeper(config, clock)
        self.on_end: Callable[[Record, Trail], None] | None = None
        self.running: dict[int, Entry] = {}
        self._settings, self._clock, self._scribe = config.audit, clock, Scribe(config)
        self._borrowers: dict[str, set[Entry]] = {}  # those of `running`, by their lender
        self._last_id = 0

    @contextmanager
    def turn(self, profile: str, question: Question, outcome: Outcome) -> Iterator[None]:
        """The outcome is complete on leaving, also by cancellation."""
        entry = self._asked(question, outcome)
        entry.profile = profile
        with self._following(entry):
            yield
            setbacks = "; ".join(outcome.trail.setbacks)
            if outcome.error:
                entry.status, entry.reason = "failed", setbacks or "the driver's log has the details"
            else:
                handed_over = outcome.fallback and f"answered by the fallback {outcome.fallback}: {setbacks}"
                entry.status = "failed" if outcome.flaw else "ok"
                entry.reason = "; ".join(filter(None, [outcome.flaw, handed_over]))

    @contextmanager
    def call(self, who: str, call: ToolCall) -> Iterator[Callable[[ToolResult, Refused | None], None]]:
        """An MCP client's. It gives a function to call with the result, and any refusal."""
        entry = self._entry("mcp", tool_name(call.name), who, Outcome())
        trail = entry.outcome.trail

        def end(result: ToolResult, refusal: Refused | None) -> None:
            trail.tools = trail.tools or [ToolUse(call, result)]
            entry.status = "failed" if result.failed else "ok"
            if refusal:  # offline: the client has hung up
                entry.status, entry.reason = "cancelled" if refusal.code == "offline" else "refused", str(refusal)

        with trail.followed(), self._following(entry):
            yield end

    def forget(self, conversation: str) -> None:
        """Erases the text that is here only because this conversation was saved. `forgotten` waits for that."""
        for entry in self._borrowers.pop(conversation, ()):
            entry.keeps_text, entry.lender = False, ""
        self.keeper.erase(conversation)

    async def forgotten(self) -> None:
        await self.keeper.erased()

    def _entry(self, surface: Surface, name: str, who: str, outcome: Outcome) -> Entry:
        now = micros(self._clock().timestamp())
        self._last_id = self._last_id + 1 if 0 <= self._last_id - now < SECOND else now
        keeps_text = surface in self._settings.text
        return Entry(self._last_id, time.monotonic(), surface, name, who, outcome, keeps_text=keeps_text)

    def _asked(self, question: Question, outcome: Outcome) -> Entry:
        entry = self._entry(question.surface, question.asker, question.origin, outcome)
        entry.prompt, entry.request_id, entry.conversation = question.text, question.request_id, question.conversation
        if question.persisted and question.surface in _LENDING and not entry.keeps_text:
            entry.keeps_text, entry.lender = True, question.conversation or question.asker
            self._borrowers.setdefault(entry.lender, set()).add(entry)
        return entry

    @contextmanager
    def _following(self, entry: Entry) -> Iterator[None]:
        self.running[entry.id], trail = entry, entry.outcome.trail
        if self._settings.days:
            trail.save = partial(self._save_so_far, entry)
        try:
            yield
        except BaseException as error:
            entry.status = "cancelled" if isinstance(error, asyncio.CancelledError) else "failed"
            raise
        finally:
            self.running.pop(entry.id, None)
            entry.seconds, trail.save = time.monotonic() - entry.began, None
            self._end(entry)

    def _end(self, entry: Entry) -> None:
        trail = entry.outcome.trail
        if borrowers := self._borrowers.get(entry.lender):
            borrowers.discard(entry)
            if not borrowers:
                del self._borrowers[entry.lender]
        record = self._keep(entry) if self._settings.days or self.on_end else None
        if record and self.on_end:
            self.on_end(record, trail)
        if self._settings.days and any(write.state == "unconfirmed" for write in trail.writes):
            entry.keeps_text, entry.lender = False, ""  # it is kept already, and may be erased before the word comes
            trail.on_late_outcome = partial(self._keep, entry)

    async def _save_so_far(self, entry: Entry) -> None:
        entry.seconds = time.monotonic() - entry.began
        self._keep(entry)
        await self.keeper.written()

    def _keep(self, entry: Entry) -> Record | None:
        try:
            record = self._scribe.record(entry)
        except Exception:  # which must not cost the turn its answer
            log.exception("%s: its audit record could not be made", entry.name)
            return None
        if self._settings.days:
            self.keeper.add(record)
        return record

"""A run, from its start to the record of how it ended: answered, stopped or failed."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Any

from driver.assistant import memory
from driver.assistant.answering import Answering, Services
from driver.assistant.conversation import Change, Conversation, unsaved
from driver.assistant.transcript import Transcript
from driver.engine.advice import OUT_OF_ORDER
from driver.engine.turn import Outcome
from driver.tasks import Tasks
from state.chat import ChatState, Entry, FilesEntry, Generated, NoteEntry, Totals

INTERRUPTED = "the driver stopped during this answer, and did not go on with it"
_BY_FALLBACK = "Another model answered, as the chosen one is not available now."
_NOT_ALL_READ = "The model could not be given everything as it was, so its answer may be incomplete."


def sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:]}."


def after_interruption(state: ChatState) -> Change:
    """For a conversation that was busy when the driver died."""
    if state.unanswered:
        return Change({"status": "error", "error": INTERRUPTED})
    return Change({"status": "idle"}, [NoteEntry("warning", "The driver stopped during compaction.")])


class Run:
    def __init__(self, conversation: Conversation, services: Services, tab: str, *, compact: bool = False) -> None:
        self._conversation, self._services, self._before = conversation, services, conversation.state
        self._tab = tab
        # A message that was waiting for room is answered once there is some.
        self._compact, self._answer = compact, not compact or self._before.cause == "no_room"
        self._stop: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self.ended = asyncio.Event()

    def stop(self, error: str = "") -> None:
        if not self._stop.done():
            self._stop.set_result(error)

    async def carry_out(self, transcript: Transcript) -> bool:
        """Whether a message was answered."""
        conversation, loop = self._conversation, asyncio.get_running_loop()
        answering, began = Answering(conversation, transcript, self._services, self._tab), loop.time()
        outcome = await self._outcome(answering)
        if not self._answer:
            change = self._compacted(answering.reason(outcome))
        elif outcome.turn:
            change = await self._answered(answering, outcome, transcript)
        else:
            change = await self._unanswered(answering, outcome)
        usage, seconds = answering.usage, round(loop.time() - began, 3)
        spent = Totals(int(bool(outcome.turn)), 0, usage.input, usage.output, seconds, int(bool(outcome.error)))
        change = replace(change, spent=spent, ends_stream=True)
        await conversation.report(change, partial(_unsaved, change))
        return bool(outcome.turn)

    async def _outcome(self, answering: Answering) -> Outcome:
        async with Tasks() as tasks:
            work = tasks.start(answering.work(compact=self._compact, answer=self._answer), "an Assistant's run")
            endings: list[asyncio.Future[Any]] = [work, self._stop]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        if work.cancelled():
            return Outcome(error=self._stop.result(), plain_error=self._stop.result())
        if error := work.exception():
            reason = f"internal error ({type(error).__name__}); the driver's log has the details"
            return Outcome(error=reason, plain_error=OUT_OF_ORDER)
        return work.result()

    async def _answered(self, answering: Answering, outcome: Outcome, transcript: Transcript) -> Change:
        answer = await answering.stream.finished(outcome.answer, truncated=outcome.truncated)
        assert answer
        warnings = list(map(sentence, outcome.warnings))
        if warnings and self._conversation.owner.role == "client":
            others = warnings[bool(outcome.fallback) :]
            warnings = [_BY_FALLBACK] * bool(outcome.fallback) + [_NOT_ALL_READ] * bool(others)
        state = {
            "status": "idle",
            "updated": self._services.clock(),
            "unanswered": False,
            "files": (),
            "context_tokens": answering.context_after(outcome),
            "context_window": answering.window,
        }
        entries = [answer, *_downloads(answering), *(NoteEntry("warning", warning) for warning in warnings)]
        keeping = await memory.keeping(outcome.turn, transcript, self._conversation.secrets)
        return replace(keeping, state=state, entries=entries)

    async def _unanswered(self, answering: Answering, outcome: Outcome) -> Change:
        said = await answering.stream.broken_off()
        state = {
            "status": "error" if outcome.error else "stopped",
            "error": answering.reason(outcome),
            "cause": outcome.cause,
            "updated": self._services.clock(),
            "context_window": answering.window,
        }
        return Change(state, [*([said] if said else []), *_downloads(answering)])

    def _compacted(self, error: str) -> Change:
        before = self._before
        notes = [NoteEntry("bad", sentence(f"compaction failed, and nothing was lost: {error}"))] if error else []
        return Change({"status": before.status, "error": before.error, "cause": before.cause}, notes)


def _downloads(answering: Answering) -> list[Entry]:
    files = [Generated(file.id, file.name, len(file.data), file.path, file.expires) for file in answering.generated]
    return [FilesEntry(files)] if files else []


def _unsaved(change: Change, error: OSError) -> Change:
    """Idle is never shown for what is not on disk."""
    reason = "; ".join(filter(None, [change.state.get("error"), f"{unsaved(error)}, so a restart may lose its end"]))
    return replace(change, state={**change.state, "status": "error", "error": reason})

"""What a person can do with a conversation."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any

from datapoints.refusal import Refused
from datapoints.table import Table
from driver.assistant import memory
from driver.assistant.answering import Services
from driver.assistant.conversation import Change, Conversation
from driver.assistant.errands import shortened
from driver.assistant.models import Models
from driver.assistant.run import INTERRUPTED, Run, sentence
from driver.assistant.shelf import Shelf
from driver.assistant.titles import Titles
from driver.assistant.transcript import Transcript
from driver.clock import Clock
from driver.config.load import Config
from driver.engine.engine import Engine
from driver.engine.providers import Providers
from driver.site.cache import FileCache
from driver.tasks import Tasks
from driver.tools.catalog import Catalog
from driver.tools.skills.tools import SkillTools
from providers.models import Reasoning
from state.chat import Attached, ChatState, Entry, KeptTurn, NoteEntry, Totals, UserEntry

log = logging.getLogger(__name__)

MAX_MESSAGE = 100_000
MAX_ENTRIES = 10_000
MAX_STORED_MB = 256
_FULL = "this conversation is full; start a new one"


class Assistant:
    def __init__(
        self,
        config: Config,
        table: Table,
        engine: Engine,
        providers: Providers,
        catalog: Catalog,
        skills: SkillTools,
        cache: FileCache,
        clock: Clock,
    ) -> None:
        self.shelf, self.models = Shelf(config, table, cache, clock), Models(providers, engine.pauses, config.secrets)
        self._config, self._clock = config, clock
        self._services = Services(config, engine, self.models, catalog, skills, clock)
        self._titles, self._tasks = Titles(self._services), Tasks()
        self._runs: dict[Conversation, Run] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.shelf.running():
            try:
                yield
            finally:
                await asyncio.gather(*(self.stop(conversation, INTERRUPTED) for conversation in self._runs))
                await self._tasks.cancel_all()

    async def send(
        self,
        conversation: Conversation,
        text: str,
        file_ids: Sequence[str],
        model: str,
        reasoning: Reasoning | None,
        tab: str,
    ) -> None:
        """Returns once the message is saved. `tab` is the page that sent it, which the Client Page tools ask."""
        if len(text) > MAX_MESSAGE:
            raise Refused("limit", f"a message takes {MAX_MESSAGE:,} characters; attach a longer text as a file")
        if not text.strip() and not file_ids:
            raise Refused("invalid", "the message is empty")
        if not conversation.is_saved:
            self.shelf.require_room(conversation.owner)
        masked = conversation.secrets.mask_content(text)
        if self._config.secrets.mask_content(masked) != masked:
            log.warning("a message of %s held a configured password or key that is not theirs", conversation.owner)

        async def opening(transcript: Transcript) -> Change:
            state, files = conversation.state, conversation.uploads.chosen(file_ids)
            message = UserEntry(self._clock(), masked.strip(), [Attached(f.name, len(f.data)) for f in files])
            changes = {"unanswered": True, "files": tuple(file.id for file in files)}
            title = "" if state.title else shortened(message.text or files[0].name)
            turn = KeptTurn(list(await memory.unfinished_turn(conversation, transcript))) if state.unanswered else None
            return Change(changes, [*_how_it_ended(state), message], turn=turn, spent=Totals(messages=1), title=title)

        await self._start(conversation, model, reasoning, tab, opening)

    async def retry(self, conversation: Conversation, model: str, reasoning: Reasoning | None, tab: str) -> None:
        async def opening(transcript: Transcript) -> Change:
            if not conversation.state.unanswered:
                raise Refused("invalid", "there is no message to try again")
            has_begun = transcript.entries[-1] is not transcript.message
            return Change(entries=_how_it_ended(conversation.state) if has_begun else [])

        await self._start(conversation, model, reasoning, tab, opening)

    async def compact(self, conversation: Conversation, model: str, tab: str) -> None:
        async def opening(transcript: Transcript) -> Change:
            if not transcript.turns:
                raise Refused("invalid", "there is nothing to summarize yet")
            return Change({"status": "compacting"})

        state = conversation.state
        reasoning = state.reasoning if model in ("", state.model) else None
        await self._start(conversation, model, reasoning, tab, opening, compact=True)

    async def stop(self, conversation: Conversation, error: str = "") -> None:
        if run := self._runs.get(conversation):
            run.stop(error)
            await run.ended.wait()

    async def change(self, conversation: Conversation, changes: dict[str, Any]) -> None:
        """Its title, model or reasoning."""
        if "title" in changes:
            title = conversation.secrets.mask_content(" ".join(changes["title"].split()))
            if not title:
                raise Refused("invalid", "the title is empty")
            changes = changes | {"title": title, "is_titled": True}
        if changes.get("model", conversation.state.model) != conversation.state.model:
            self.models.provider(conversation.owner.role, changes["model"])
            changes = {"reasoning": None} | changes
        await conversation.request(Change(changes))

    async def delete(self, conversation: Conversation) -> None:
        await self.stop(conversation)
        await conversation.delete()
        await self.stop(conversation)  # one may have begun meanwhile
        self._services.engine.audit.forget(conversation.id)
        await self._services.engine.audit.forgotten()

    async def _start(
        self,
        conversation: Conversation,
        model: str,
        reasoning: Reasoning | None,
        tab: str,
        opening: Callable[[Transcript], Awaitable[Change]],
        *,
        compact: bool = False,
    ) -> None:
        role = conversation.owner.role
        model = model or conversation.state.model or await self.models.default(role)
        self.models.provider(role, model)
        self._require_turn(conversation)
        if conversation.size >= MAX_STORED_MB * 2**20:  # before all that is read
            raise Refused("limit", _FULL)
        self.shelf.require_disk(conversation.owner)
        self._runs[conversation] = run = Run(conversation, self._services, tab, compact=compact)
        async with AsyncExitStack() as stack:
            stack.callback(run.ended.set)
            stack.callback(self._runs.pop, conversation)
            transcript = await stack.enter_async_context(conversation.opened())
            if len(transcript.entries) >= MAX_ENTRIES:
                raise Refused("limit", _FULL)
            change = await opening(transcript)
            state = {"status": "thinking", "error": "", "cause": None, "model": model, "reasoning": reasoning}
            await conversation.request(replace(change, state={**state, "updated": self._clock(), **change.state}))
            self._tasks.start(self._see_through(conversation, run, transcript, stack.pop_all()), "an Assistant's run")

    def _require_turn(self, conversation: Conversation) -> None:
        if conversation in self._runs:
            raise Refused("busy", "the last message is still being answered; wait, or stop it")
        if sum(other.owner == conversation.owner for other in self._runs) >= (most := self._config.assistant.runs):
            raise Refused("busy", f"{most} of your conversations are being answered already; wait, or stop one")

    async def _see_through(
        self, conversation: Conversation, run: Run, transcript: Transcript, stack: AsyncExitStack
    ) -> None:
        model = conversation.state.model
        async with stack:
            was_answered = await run.carry_out(transcript)
        if self._config.assistant.titles and was_answered:
            self._tasks.start(self._titles.give(conversation, transcript.message.text, model), "a chat's title")


def _how_it_ended(state: ChatState) -> list[Entry]:
    """The state's error becomes an entry once the conversation moves on."""
    if not state.unanswered:
        return []
    return [NoteEntry("bad", sentence(state.error)) if state.error else NoteEntry("warning", "Stopped.")]

"""Gets a conversation's last message answered, summarizing earlier turns if that needs room."""

from dataclasses import dataclass, replace
from functools import partial

from datapoints.refusal import Refused
from driver.assistant import memory, prompts
from driver.assistant.conversation import Change, Conversation
from driver.assistant.errands import Errands
from driver.assistant.models import Chosen, Models, model_name
from driver.assistant.steps import Steps, earlier_result, exchanges_so_far
from driver.assistant.stream import Stream
from driver.assistant.transcript import Transcript
from driver.clock import Clock
from driver.config.load import Config
from driver.engine import sizing
from driver.engine.engine import Engine
from driver.engine.turn import Outcome, Question, TurnOptions
from driver.site.cache import CachedFile
from driver.tools.catalog import Catalog
from driver.tools.policy import Caller
from driver.tools.skills.tools import SkillTools
from driver.tools.trail import Trail
from driver.tools.workspace import Workspace
from providers.adapter import Usage
from providers.toolset import toolset
from state.chat import NoteEntry, Summary

NEARLY_FULL = 0.85
_KEPT_TURNS = 2  # word for word, if they are short
_NO_ROOM = "the conversation is too long for this model; retry compaction, or choose a model with a larger context "
_NO_ROOM += "window. Summarizing it failed: {}"


@dataclass(frozen=True, slots=True)
class Services:
    config: Config
    engine: Engine
    models: Models
    catalog: Catalog
    skills: SkillTools
    clock: Clock

    def errands(self, conversation: Conversation) -> Errands:
        who = conversation.owner
        asker = "Manager Assistant" if who.role == "manager" else f"Assistant of {who}"
        return Errands(
            self.engine, self.clock, self.config.secrets, asker, who, conversation.secrets, conversation.cameras
        )


class Answering:
    """What it has spent, said and made can be read even after it is cancelled."""

    def __init__(self, conversation: Conversation, transcript: Transcript, services: Services, tab: str) -> None:
        self._conversation, self._transcript, self._services, self._tab = conversation, transcript, services, tab
        self._config, self._role = services.config, conversation.owner.role
        self._errands = services.errands(conversation)
        # As they are now: the selectors may change while it works.
        self._model, self._reasoning = conversation.state.model, conversation.state.reasoning
        self._speaker = self._model  # or its fallback
        self._tries: list[Outcome] = []
        self._stream: Stream | None = None
        self.generated: list[CachedFile] = []
        self.window = conversation.state.context_window
        self._overhead = 0  # tokens of tools and system prompt

    @property
    def usage(self) -> Usage:
        return sum((outcome.usage for outcome in self._tries), self._errands.usage)

    @property
    def stream(self) -> Stream:
        """The text that has not become an entry yet."""
        secrets = self._conversation.secrets
        self._stream = self._stream or Stream(self._services.clock(), model_name(self._speaker), secrets)
        return self._stream

    def reason(self, outcome: Outcome) -> str:
        """An occupant gets the plain one. The advice is in the log."""
        return outcome.error if self._role == "manager" else outcome.plain_error

    def context_after(self, outcome: Outcome) -> int:
        """The provider's count of the first request, where it gave one, and our estimate of what that turn adds."""
        estimate = self._overhead + self._history_tokens() + sizing.least_tokens(outcome.turn[:1])
        return (outcome.prompt_tokens or estimate) + sizing.least_tokens(outcome.turn[1:])

    async def work(self, *, compact: bool, answer: bool) -> Outcome:
        try:
            chosen = await self._services.models.find(self._role, self._model, self._reasoning)
        except Refused as refusal:
            return Outcome(error=str(refusal), plain_error=str(refusal))
        options = await self._options(chosen)
        if not answer:
            return await self._compact(chosen)
        summary = Outcome()
        if compact or self._is_nearly_full(options):
            summary = await self._compact(chosen, wholly=compact)
        outcome = await self._ask(chosen, options)
        if outcome.cause == "no_room" and self._transcript.turns:
            summary = summary if summary.error else await self._compact(chosen, wholly=True)
            if summary.error:
                reason = _NO_ROOM.format(self.reason(summary))
                return Outcome(error=reason, plain_error=reason, cause="no_room")
            return await self._ask(chosen, options)
        if summary.error and outcome.turn and self._role == "manager":  # nothing is missing from the answer
            outcome.warnings.append(f"earlier messages could not be summarized, but still fit: {summary.error}")
        return outcome

    async def _options(self, chosen: Chosen) -> TurnOptions:
        conversation, settings, profile = self._conversation, self._config.assistant, chosen.provider.profile
        model, tiers, is_occupant = chosen.offer.model, chosen.offer.tiers, self._role == "client"
        workspace = Workspace(
            conversation.id,
            conversation.owner,
            model.capabilities,
            earlier_result=partial(earlier_result, conversation, self._transcript),
            is_submitted=conversation.uploads.was_sent,
            on_generated=self.generated.append,
            tab=self._tab,
        )
        writable = () if is_occupant else profile.writable
        caller = Caller(self._role, profile.tools, self._errands.asker, writable, profile.name, workspace=workspace)
        steps = Steps(self._services.catalog.toolbox(replace(caller, local=profile.local)), conversation)
        specs = tuple(steps.specs) if "tools" in model.capabilities else ()
        own = self._config.secrets.mask_content(settings.client_system if is_occupant else settings.manager_system)
        names = {spec.name for spec in specs}
        skills = await self._services.skills.descriptions() if "hsyco_skill_read" in names else {}
        system = prompts.system(self._role, names, skills, own)
        self.window = window = model.context_window
        self._overhead = sizing.tool_tokens(toolset(specs, model.tool_search)) + sizing.text_tokens(system)
        return TurnOptions(
            tiers[0] if tiers and "base" not in tiers else "base",
            system,
            min(settings.max_output_tokens, window // 4 or 1) if window else settings.max_output_tokens,
            steps if steps.specs else None,
            max_tool_rounds=settings.max_tool_rounds,
            model=model,
            reasoning=self._reasoning,
            output_setting="assistant.maxoutputtokens",
            keeps_history=True,
        )

    async def _ask(self, chosen: Chosen, options: TurnOptions) -> Outcome:
        conversation, transcript = self._conversation, self._transcript
        self._speaker = self._model
        if conversation.state.status != "thinking":
            await conversation.report(Change({"status": "thinking"}))
        tools = options.toolbox.specs if options.toolbox and "tools" in chosen.offer.model.capabilities else ()
        can_read = any(spec.name == "hsyco_attachment_read" for spec in tools)
        question = Question(
            self._errands.asker,
            transcript.message.text,
            self._services.clock(),
            history=await memory.recalled(conversation, transcript),
            on_text=self._hear,
            literal=self._role == "client",
            secrets=conversation.secrets,
            note=prompts.files_note(transcript.message.files, can_read=can_read),
            summary=transcript.summary,
            exchanges=await exchanges_so_far(conversation, transcript),
            on_round=self._end_round,
            on_model=self._change_model,
            outage=chosen.outage,
            surface=self._role,
            origin=str(conversation.owner),
            persisted=True,
            conversation=conversation.id,
        )
        self._tries.append(outcome := Outcome(trail=Trail(cameras=conversation.cameras)))
        return await self._services.engine.run(chosen.provider, options, question, outcome)

    def _hear(self, text: str) -> None:
        self.stream.add(text)
        self._conversation.stream = self.stream
        self._conversation.changed.fire()

    def _change_model(self, model: str) -> None:
        self._speaker = model

    async def _end_round(self) -> None:
        if self._stream:
            said, self._stream = await self._stream.finished(), None
            await self._conversation.report(Change(entries=[said] if said else [], ends_stream=True))

    def _history_tokens(self) -> int:
        turns = sum(sizing.least_tokens(turn.messages) for turn in self._transcript.turns)
        return turns + sizing.text_tokens(self._transcript.summary)

    def _is_nearly_full(self, options: TurnOptions) -> bool:
        if not self.window or not self._transcript.turns:
            return False
        used = max(self._conversation.state.context_tokens, self._overhead + self._history_tokens())
        needed = used + sizing.text_tokens(self._transcript.message.text)
        # Where the tools take nearly all the room, a summary would win none.
        is_worthwhile = used - self._overhead > self.window // 10
        return is_worthwhile and needed > NEARLY_FULL * (self.window - options.max_output_tokens)

    async def _compact(self, chosen: Chosen, *, wholly: bool = False) -> Outcome:
        conversation, transcript = self._conversation, self._transcript
        if conversation.state.status != "compacting":
            await conversation.report(Change({"status": "compacting"}))
        turns = [turn.messages for turn in transcript.turns]
        kept = [] if wholly else sizing.newest_within(turns[1:][-_KEPT_TURNS:], (self.window or 32_000) // 10)
        older = turns[: len(turns) - len(kept)]
        outcome = await self._errands.summary(chosen.provider, transcript.summary, older, self.window)
        if not outcome.error:
            tokens = self._overhead + sizing.text_tokens(outcome.answer) + sum(map(sizing.least_tokens, kept))
            await conversation.report(
                Change(
                    {"context_tokens": tokens, "context_window": self.window},
                    [NoteEntry("accent", "Earlier messages were summarized to make room.", outcome.answer)],
                    summary=Summary(outcome.answer, len(older)),
                    files=dict.fromkeys(t.with_media for t in transcript.turns[: len(older)] if t.with_media),
                )
            )
        return outcome

"""Takes a turn to its profile and, while they fail, to that one's fallbacks."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

from datapoints.values import encodable
from driver.config.load import Config
from driver.engine import handover, history
from driver.engine.advice import advice, explain, plainly
from driver.engine.draft import Draft
from driver.engine.exchange import Exchange
from driver.engine.gate import Gate, Incomplete, require_none
from driver.engine.opening import Opening, after_summary
from driver.engine.pauses import Paused, Pauses
from driver.engine.provider import Provider
from driver.engine.providers import Providers, Use
from driver.engine.turn import Outcome, Question, TurnFailed, TurnOptions
from driver.site.cameras.locality import Locality, media_in
from providers.adapter import Reply
from providers.errors import Failure, ProviderError
from providers.messages import AssistantMessage, Message, Text, UserMessage
from providers.models import Model
from resolvers.prompt import PromptResolver

log = logging.getLogger(__name__)

_EMPTY = "the model gave an empty answer"
_RESUMED = UserMessage([Text("[you were interrupted; go on with my last message, and repeat no change that was made]")])
_USES: dict[str, Use] = {"session": "ioserver", "task": "ioserver", "manager": "manager", "client": "client"}
_OF_THE_REQUEST = (Failure.TOO_LONG, Failure.REJECTED)


@dataclass(frozen=True, slots=True)
class Shared:
    config: Config
    resolver: PromptResolver
    providers: Providers
    pauses: Pauses
    locality: Locality


class _Unfit(Exception):
    """A fallback that must not be asked."""


class Relay:
    def __init__(
        self, shared: Shared, first: Provider, options: TurnOptions, question: Question, outcome: Outcome
    ) -> None:
        self._shared, self._first, self._options = shared, first, options
        self._question, self._outcome, self._trail = question, outcome, outcome.trail
        withheld = frozenset() if first.profile.local else shared.locality.views
        self._opening = Opening(shared.resolver, shared.config, question, outcome, withheld)
        self._exchanges, self._rounds_used = question.exchanges, 0
        self._setbacks: dict[Provider, str] = {}
        self._paused: list[Provider] = []

    async def run(self) -> None:
        """Leaves the answer or the error in the outcome."""
        outcome, tier, secrets = self._outcome, self._options.tier, self._shared.config.secrets
        for provider, insists in self._candidates():
            try:
                await self._try(provider, insists)
                return
            except _Unfit as reason:
                self._note(provider, f"passed over, as {reason}")
            except ProviderError as error:
                profile = provider.profile
                self._note(provider, advice(error, profile, tier), explain(error, profile, tier, secrets))
                outcome.plain_error = plainly(error)
                if error.failure in _OF_THE_REQUEST:
                    outcome.cause = "no_room" if error.failure is Failure.TOO_LONG else None
                    break
            except TurnFailed as error:
                self._note(provider, str(error))
                outcome.plain_error, outcome.cause = error.plain, error.cause
                if not isinstance(error, Incomplete):
                    log.log(logging.INFO if error.cause == "no_room" else logging.ERROR, "%s: %s", self._asker, error)
                break
        outcome.error = self._story()

    @property
    def _asker(self) -> str:
        return self._question.asker

    def _note(self, provider: Provider, reason: str, in_full: str = "") -> None:
        """`in_full` has the provider's words, which the audit must not get."""
        whose = "" if provider is self._first else f"the fallback {provider.profile.name}: "
        self._trail.setbacks.append(whose + reason)
        self._setbacks[provider] = whose + (in_full or reason)

    def _story(self) -> str:
        return "; ".join(self._setbacks.values())

    def _candidates(self) -> Iterator[tuple[Provider, bool]]:
        """Each with whether it is asked even during a pause."""
        yield self._first, False
        question, providers = self._question, self._shared.providers
        use = _USES[question.surface]
        if question.on_round or not question.on_text:  # else nobody could be told that the text begins again
            yield from ((provider, False) for provider in providers.fallbacks(self._first, use))
        if question.surface == "manager":  # who may just have mended it, and makes no storm
            yield from ((provider, True) for provider in self._paused)

    async def _try(self, provider: Provider, insists: bool) -> None:
        shared, question, pauses = self._shared, self._question, self._shared.pauses
        try:
            trial = pauses.admit(provider, insists=insists)
        except Paused:
            self._paused.append(provider)
            raise
        gate = Gate(provider, question, self._trail, shared.locality, pauses, trial)
        try:
            if question.outage and provider is self._first:
                raise question.outage
            await self._answer(gate)
        except ProviderError as error:
            words = f"{self._asker}: {advice(error, provider.profile, self._options.tier)}"
            is_outage = pauses.failed(provider, gate.trial, error, words)
            if error.failure is Failure.NOT_FOUND:
                pauses.outages.failed(provider, error.failure, words, gate.model)
            elif not is_outage and error.failure is not Failure.BUDGET:  # the account logs that, once
                log.error("%s", words)
            raise
        except BaseException:
            if gate.trial:
                pauses.undecided(gate.trial)
            raise
        pauses.outages.ended(provider, f"profile {provider.profile.name} has model {gate.model} again", gate.model)

    async def _answer(self, gate: Gate) -> None:
        provider, options, question = gate.provider, self._options, self._question
        is_fallback = provider is not self._first
        if is_fallback:
            options = replace(options, model=None, reasoning=None)
        model = options.model or await provider.models.of(options.tier)
        if options.reasoning:
            model = replace(model, reasoning=options.reasoning)
        prompt = await self._opening.for_model(model)
        self._trail.cameras |= self._shared.locality.stamps(prompt.parts)
        self._require_fit(provider, model, prompt)
        turns = question.history if provider.profile.local else self._shared.locality.free_to_leave(question.history)
        withheld = len(question.history) - len(turns)
        if self._setbacks:
            turns = list(map(handover.unsigned, turns)) if is_fallback else turns
            options = handover.options_for(provider.profile, options, self._rounds_used)
            await self._hand_over(f"{provider.profile.name}/{model.id}")
        if self._exchanges and options.toolbox:
            made = handover.writes_in(self._exchanges, options.toolbox, len(question.exchanges))
            options = replace(options, toolbox=handover.WithoutRepeats(options.toolbox, made))

        *earlier, (opening,) = after_summary(question.summary, [*turns, [prompt]])
        assert isinstance(opening, UserMessage)
        draft = Draft(model, options, earlier, opening, provider.profile.name)
        if self._exchanges:
            draft.messages += [*self._exchanges, _RESUMED]
        # An answer may repeat what an earlier one said of a picture, and outlast it in the history.
        recalled = self._shared.locality.stamps_in([message for turn in turns for message in turn])
        asked = replace(question, history=turns) if withheld else question
        try:
            reply = await Exchange(gate, draft, options, asked, self._outcome).run()
        except ProviderError:
            self._keep_exchanges(draft, recalled)
            raise
        self._trail.cameras |= recalled
        self._finish(provider, model, reply, [prompt, *draft.messages[1:]])
        if withheld:
            self._outcome.warnings.append(
                f"{withheld} earlier turn(s) were left out, as they drew on a local-only camera, "
                f"and {provider.profile.name}.local is not true"
            )

    def _require_fit(self, provider: Provider, model: Model, prompt: UserMessage) -> None:
        profile, is_fallback = provider.profile, provider is not self._first
        confined = [] if profile.local else self._shared.locality.confined(self._trail.cameras)
        if confined and is_fallback:
            raise _Unfit(f"it is not local, and camera {', '.join(confined)} is local-only")
        require_none(confined, profile)
        if not (lack := self._lack(provider, model, prompt)):
            return
        if is_fallback:
            raise _Unfit(lack)
        remedy = "choose" if self._options.model else f"set {profile.name}.{self._options.tier}_model to"
        raise TurnFailed(f"{lack}: {remedy} one that does")

    def _lack(self, provider: Provider, model: Model, prompt: UserMessage) -> str:
        """What would make its answer a guess. Ollama ignores a picture, and its model describes what it never saw."""
        profile, is_fallback = provider.profile, provider is not self._first
        shown = [prompt, *self._exchanges] if is_fallback else [prompt]
        must_see = any(media.kind == "image" for media in media_in(shown))
        if self._options.needs_tools and (toolbox := self._options.toolbox):
            if "tools" not in model.capabilities:
                return f"model {model.id} takes no tools"
            if is_fallback and len(toolbox.within(profile).specs) < len(toolbox.specs):
                return "it lacks some of the task's tools"
            must_see |= is_fallback and any(spec.group == "runtime_media" for spec in toolbox.specs)
        return f"model {model.id} takes no images" if must_see and "image" not in model.capabilities else ""

    async def _hand_over(self, model: str) -> None:
        self._trail.handed_over = len(self._trail.writes)
        if self._question.on_round:
            await self._question.on_round()
        if self._question.on_model:
            self._question.on_model(model)

    def _keep_exchanges(self, draft: Draft, recalled: set[str]) -> None:
        exchanges = handover.exchanges_of(draft.messages)
        if len(exchanges) > len(self._exchanges):
            self._rounds_used += (len(exchanges) - len(self._exchanges)) // 2
            self._exchanges = exchanges
            self._trail.cameras |= recalled

    def _finish(self, provider: Provider, model: Model, reply: Reply, messages: list[Message]) -> None:
        options, outcome, name = self._options, self._outcome, provider.profile.name
        secrets = self._question.secrets or self._shared.config.secrets
        answer = secrets.mask_content(encodable(reply.message.text.strip()))
        if not answer and reply.stop == "length":
            spent = "the model used its whole output limit before it answered"
            is_chosen = options.model and provider is self._first
            lower = "choose less reasoning" if is_chosen else f"lower {name}.{options.tier}_reasoning"
            raise TurnFailed(f"{spent}: raise {options.output_setting}, or {lower}", spent)
        if not answer:
            raise TurnFailed(_EMPTY, _EMPTY)
        if provider is not self._first:
            self._setbacks.pop(provider, None)
            messages, outcome.fallback = handover.unsigned(messages), name
            outcome.warnings.insert(0, f"answered by the fallback {name} (model {model.id}): {self._story()}")
        outcome.answer, outcome.truncated, outcome.plain_error = answer, reply.stop == "length", ""
        if options.find_fault and outcome.truncated:
            outcome.flaw = f"the answer was cut off: raise {options.output_setting}"
        elif options.find_fault and (fault := options.find_fault(answer)):
            outcome.flaw = f"the model's answer was invalid twice: {fault}"
        *exchanges, _ = history.finished(messages, answer)
        outcome.turn = [*exchanges, AssistantMessage(answer, cameras=tuple(sorted(self._trail.cameras)))]

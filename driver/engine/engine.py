"""Runs a turn from its prompt to its outcome."""

import asyncio
import logging
from dataclasses import replace

from datapoints.table import Table
from driver.config.load import Config
from driver.engine import history
from driver.engine.advice import OUT_OF_ORDER, advice, explain, plainly
from driver.engine.audit import Audit
from driver.engine.draft import Draft
from driver.engine.exchange import Exchange
from driver.engine.provider import Provider
from driver.engine.providers import Providers
from driver.engine.turn import Outcome, Question, TurnFailed, TurnOptions
from providers.errors import Failure, ProviderError
from providers.messages import Media, Text, Turn, UserMessage
from providers.models import Model
from resolvers.prompt import Prompt, PromptResolver

log = logging.getLogger(__name__)

_EMPTY = "the model gave an empty answer"
_RESUMED = UserMessage([Text("[you were interrupted; go on with my last message, and repeat no change that was made]")])


class Engine:
    def __init__(
        self, resolver: PromptResolver, config: Config, providers: Providers, audit: Audit, table: Table
    ) -> None:
        self._resolver, self._providers, self.audit = resolver, providers, audit
        self._zone, self._secrets = config.zone, config.secrets
        self.shoot = resolver.shoot
        self._starting = asyncio.Lock()

    async def run(
        self, provider: Provider, options: TurnOptions, question: Question, outcome: Outcome | None = None
    ) -> Outcome:
        """Raises only when cancelled. A caller that gives the `outcome` to fill in can read it even then."""
        # One start for each pass of the event loop, so that a burst of sends does not hold it up.
        async with self._starting:
            await asyncio.sleep(0)
        outcome = outcome or Outcome()
        with outcome.trail.followed(), self.audit.turn(provider.profile.name, question, outcome):
            return await self._run(provider, options, question, outcome)

    async def _run(self, provider: Provider, options: TurnOptions, question: Question, outcome: Outcome) -> Outcome:
        try:
            await self._answer(provider, options, question, outcome)
        except asyncio.CancelledError:
            outcome.error = f"the turn was cancelled{_tools_note(outcome)}"
            if outcome.tools_run:
                log.warning("%s: %s", question.asker, outcome.error)
            raise
        except ProviderError as error:
            outcome.error = explain(error, provider.profile, options.tier, self._secrets)
            outcome.plain_error = plainly(error)
            outcome.cause = "no_room" if error.failure is Failure.TOO_LONG else None
            if error.failure is not Failure.BUDGET:  # which the budget logs once
                log.error("%s: %s", question.asker, advice(error, provider.profile, options.tier))
        except TurnFailed as error:
            outcome.error, outcome.plain_error, outcome.cause = str(error), error.plain, error.cause
            log.log(logging.INFO if error.cause == "no_room" else logging.ERROR, "%s: %s", question.asker, error)
        except Exception as error:
            outcome.error = f"internal error ({type(error).__name__}); the driver's log has the details"
            log.exception("%s: the turn failed", question.asker)
        if outcome.error:
            outcome.error += _tools_note(outcome)
            outcome.plain_error = outcome.plain_error or OUT_OF_ORDER
        outcome.warnings = [self._secrets.mask_content(warning) for warning in outcome.warnings]
        log.debug("%s: %d tokens in, %d out", question.asker, outcome.usage.input, outcome.usage.output)
        return outcome

    async def _answer(self, provider: Provider, options: TurnOptions, question: Question, outcome: Outcome) -> None:
        model = options.model or await provider.model(options.tier)
        if options.reasoning:
            model = replace(model, reasoning=options.reasoning)
        tier = f"{provider.profile.name}.{options.tier}"
        prompt = await self._prompt(question, model, outcome)
        if "image" not in model.capabilities and any(isinstance(p, Media) and p.kind == "image" for p in prompt.parts):
            # Ollama would ignore the picture, and the model would describe what it never saw.
            remedy = "choose" if options.model else f"set {tier}_model to"
            raise TurnFailed(f"model {model.id} takes no images: {remedy} one that does")

        *earlier, (opening,) = _after_summary(question.summary, [*question.history, [prompt]])
        assert isinstance(opening, UserMessage)
        draft = Draft(model, options, earlier, opening, provider.profile.name)
        if question.exchanges:
            draft.messages += [*question.exchanges, _RESUMED]
        reply = await Exchange(provider, draft, options, question, outcome).run()
        answer = (question.secrets or self._secrets).mask_content(history.well_formed(reply.message.text.strip()))
        if not answer and reply.stop == "length":
            spent = "the model used its whole output limit before it answered"
            lower = "choose less reasoning" if options.model else f"lower {tier}_reasoning"
            raise TurnFailed(f"{spent}: raise {options.output_setting}, or {lower}", spent)
        if not answer:
            raise TurnFailed(_EMPTY, _EMPTY)
        outcome.answer, outcome.truncated = answer, reply.stop == "length"
        outcome.turn = history.finished([prompt, *draft.messages[1:]], answer)

    async def _prompt(self, question: Question, model: Model, outcome: Outcome) -> UserMessage:
        if question.literal:
            prompt = Prompt([Text(question.text)] if question.text else [], [])
        else:
            prompt = await self._resolver.resolve(
                question.text, question.staged, question.time, model.capabilities, question.anonymous, question.shots
            )
        for warning in prompt.warnings:
            log.error("%s: %s", question.asker, warning)
        outcome.warnings += prompt.warnings
        outcome.trail.attached = [part for part in prompt.parts if isinstance(part, Media)]
        mask = (question.secrets or self._secrets).mask_content
        parts = [Text(mask(p.text)) if isinstance(p, Text) else p for p in prompt.parts]
        if parts != prompt.parts:
            outcome.warnings.append("the prompt held a configured password or key, which was replaced by ***")
        # In the message and not the system prompt, so that all that precedes it stays the same, and cached.
        # In brackets, or a small model takes a follow-up question to be about the time.
        now = question.time.astimezone(self._zone)
        notes = filter(None, [f"[site time: {now:%A} {now.isoformat(' ', 'seconds')}]", question.note])
        return UserMessage([*map(Text, notes), *parts])


def _after_summary(summary: str, turns: list[Turn]) -> list[Turn]:
    """It opens the first message. In the system prompt, what it quotes from files would pass for instructions."""
    opening, *rest = turns[0]
    if not summary or not isinstance(opening, UserMessage):
        return turns
    note = Text(f"[summary of the conversation so far]\n{summary}\n[end of the summary]")
    return [[UserMessage([note, *opening.parts]), *rest], *turns[1:]]


def _tools_note(outcome: Outcome) -> str:
    return f"; these tools had already run: {', '.join(dict.fromkeys(outcome.tools_run))}" if outcome.tools_run else ""

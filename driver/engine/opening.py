"""The message that opens a turn."""

import logging
from collections.abc import Container

from driver.config.load import Config
from driver.engine.turn import Outcome, Question
from providers.messages import Media, Text, Turn, UserMessage
from providers.models import Model
from resolvers.prompt import Prompt, PromptResolver

log = logging.getLogger(__name__)


class Opening:
    """Its pictures are taken once, however many models are asked. `withheld` are the cameras that it must not show."""

    def __init__(
        self, resolver: PromptResolver, config: Config, question: Question, outcome: Outcome, withheld: Container[str]
    ) -> None:
        self._resolver, self._config, self._withheld = resolver, config, withheld
        self._question, self._outcome = question, outcome
        self._shots, self._message = question.shots, UserMessage([])

    async def for_model(self, model: Model) -> UserMessage:
        """Files are read again only for a model that cannot take one in the form that it has."""
        kinds = {part.kind for part in self._message.parts if isinstance(part, Media)}
        if not self._message.parts or not kinds <= {"image", *model.capabilities}:
            self._message = self._worded(await self._resolved(model))
        return self._message

    async def _resolved(self, model: Model) -> Prompt:
        asked = self._question
        if asked.literal:
            return Prompt([Text(asked.text)] if asked.text else [], [])
        prompt = await self._resolver.resolve(
            asked.text, asked.staged, asked.time, model.capabilities, asked.anonymous, self._shots, self._withheld
        )
        self._shots = prompt.shots
        return prompt

    def _worded(self, prompt: Prompt) -> UserMessage:
        question, outcome = self._question, self._outcome
        secrets = question.secrets or self._config.secrets
        warnings = [warning for warning in prompt.warnings if warning not in outcome.warnings]
        for warning in warnings:
            if warning not in prompt.of_outages:
                log.error("%s: %s", question.asker, warning)
        outcome.warnings += warnings
        outcome.trail.attached = [part for part in prompt.parts if isinstance(part, Media)]
        outcome.trail.quoted = prompt.quoted
        outcome.trail.missing += prompt.missing
        outcome.trail.withheld += prompt.withheld
        parts = [Text(secrets.mask_content(p.text)) if isinstance(p, Text) else p for p in prompt.parts]
        if parts != prompt.parts:
            outcome.warnings.append("the prompt held a configured password or key, which was replaced by ***")
        # In the message and not the system prompt, so that all that precedes it stays the same, and cached.
        # In brackets, or a small model takes a follow-up question to be about the time.
        now = question.time.astimezone(self._config.zone)
        notes = filter(None, [f"[site time: {now:%A} {now.isoformat(' ', 'seconds')}]", question.note])
        return UserMessage([*map(Text, notes), *parts])


def after_summary(summary: str, turns: list[Turn]) -> list[Turn]:
    """It opens the first message. In the system prompt, what it quotes from files would pass for instructions."""
    opening, *rest = turns[0]
    if not summary or not isinstance(opening, UserMessage):
        return turns
    note = Text(f"[summary of the conversation so far]\n{summary}\n[end of the summary]")
    return [[UserMessage([note, *opening.parts]), *rest], *turns[1:]]

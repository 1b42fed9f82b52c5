"""What the Assistant asks of a model for its own sake: a title, and a summary of earlier turns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from driver.assistant import prompts
from driver.clock import Clock
from driver.config.secrets import Secrets
from driver.engine.advice import explain, plainly
from driver.engine.engine import Engine
from driver.engine.provider import Provider
from driver.engine.turn import Outcome, Question, TurnOptions
from driver.site.visitors import Person
from driver.tools.trail import Trail
from providers.adapter import Usage
from providers.errors import ProviderError
from providers.messages import AssistantMessage, Text, Turn, UserMessage
from providers.toolset import to_json

TITLE_LENGTH = 60
_SHORTEST_TITLE = 4  # a small model may answer the message with yes or no instead
_TITLE_TOKENS, _TITLE_SOURCE = 64, 2_000
_SUMMARY_TOKENS = 4_096
# Characters of the conversation in one request. Too many are halved until they fit.
_LARGEST_PART, _SMALLEST_PART = 400_000, 1_000
_CHARACTERS_PER_TOKEN = 3
_KEPT_OF_ARGUMENTS = 1_000
_CUT_SHORT = "the summary was cut short by the model's output limit"


def shortened(text: str) -> str:
    words = " ".join(text[: 10 * TITLE_LENGTH].split())
    if len(words) <= TITLE_LENGTH:
        return words
    start = words[:TITLE_LENGTH]
    return (start.rpartition(" ")[0] if " " in start[TITLE_LENGTH // 2 :] else start[:-1]) + "…"


@dataclass(slots=True)
class Errands:
    """`usage` is what they have cost, also when they fail or are cancelled."""

    engine: Engine
    clock: Clock
    secrets: Secrets
    asker: str
    who: Person
    in_text: Secrets  # those that are masked in the conversation's own text
    cameras: set[str]  # that the conversation has drawn on
    usage: Usage = field(default_factory=Usage)

    async def title(self, providers: Sequence[Provider], message: str) -> str:
        """From the first that gives one, or empty."""
        options = TurnOptions("mini", prompts.TITLE, _TITLE_TOKENS, output_setting="the mini model's output limit")
        for provider in providers:
            outcome = await self._ask(provider, options, f"The message:\n{message[:_TITLE_SOURCE]}", "title")
            line = re.sub(r"^\W*title\W*:", "", outcome.answer, flags=re.IGNORECASE).strip().partition("\n")[0]
            if len(title := shortened(line.strip(" #*_`\"'“”«»."))) >= _SHORTEST_TITLE:
                return title
        return ""

    async def summary(self, provider: Provider, earlier: str, turns: Sequence[Turn], reader: int | None) -> Outcome:
        """A part at a time, each with the summary so far. `reader` is the window of the model that will be sent it."""
        window = None
        try:
            window = (await provider.models.of("compaction")).context_window
        except ProviderError as error:
            if not provider.profile.fallback:
                reason = explain(error, provider.profile, "compaction", self.secrets)
                return Outcome(error=reason, plain_error=plainly(error))
        cap = min([_SUMMARY_TOKENS, *(tokens // 5 for tokens in (window, reader) if tokens)])
        system = prompts.SUMMARY.format(words=cap // 5)
        options = TurnOptions("compaction", system, cap, output_setting="the compaction model's context window")
        size = min(_LARGEST_PART, window // 2 * _CHARACTERS_PER_TOKEN if window else _LARGEST_PART)
        text, done, outcome = "\n".join(line for turn in turns for line in _lines(turn)), 0, Outcome(earlier)
        while done < len(text):
            part = _part(text, done, size)
            before = f"The earlier summary:\n{earlier}\n\n" if earlier else ""
            outcome = await self._ask(provider, options, f"{before}The conversation:\n{part}", "summary")
            if outcome.cause == "no_room" and len(part) > _SMALLEST_PART:
                size = len(part) // 2
            elif outcome.error or outcome.truncated:
                return outcome if outcome.error else Outcome(error=_CUT_SHORT, plain_error=_CUT_SHORT)
            else:
                earlier, done = outcome.answer, done + len(part)
        return outcome

    async def _ask(self, provider: Provider, options: TurnOptions, text: str, what: str) -> Outcome:
        outcome = Outcome(trail=Trail(cameras=set(self.cameras)))
        try:
            asker, who = f"{self.asker}, for a {what}", self.who
            question = Question(
                asker, text, self.clock(), literal=True, secrets=self.in_text, surface=who.role, origin=str(who)
            )
            return await self.engine.run(provider, options, question, outcome)
        finally:
            self.usage += outcome.usage


def _part(text: str, start: int, size: int) -> str:
    """It ends with a line, where one ends near enough."""
    line_end = text.rfind("\n", start + size // 2, start + size) + 1
    return text[start : line_end if line_end and start + size < len(text) else start + size]


def _lines(turn: Turn) -> Iterator[str]:
    for message in turn:
        if isinstance(message, UserMessage):
            yield "User: " + "\n".join(part.text for part in message.parts if isinstance(part, Text))
        elif isinstance(message, AssistantMessage):
            yield from [f"Assistant: {message.text}"] if message.text else []
        else:
            for result in message.results:
                yield f"Tool {result.call.name} {to_json(result.call.arguments)[:_KEPT_OF_ARGUMENTS]}: {result.text}"

"""The answer to one request, before a wire gives it a shape."""

import json
import re
from dataclasses import dataclass

from sim.provider.formats import without_knowledge
from sim.provider.media import inspect_image
from sim.provider.models import Model
from sim.provider.script import Answer
from sim.provider.seen import CHARACTERS_PER_TOKEN, Seen, SeenMessage, estimate_tokens

LABEL = "[stand-in, not a model] "
_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Reply:
    seen: Seen
    model: Model
    answer: Answer

    @property
    def input_tokens(self) -> int:
        if self.answer.input_tokens is not None:
            return self.answer.input_tokens
        return max(self.seen.tokens, self.answer.cached_tokens)

    @property
    def output_tokens(self) -> int:
        answer = self.answer
        if answer.output_tokens is not None:
            return answer.output_tokens
        visible = SeenMessage("assistant", [answer.text], calls=list(answer.calls))
        return visible.tokens + (answer.reasoning_tokens or estimate_tokens(answer.thinking))

    @property
    def has_broken_call(self) -> bool:
        """Google and Ollama parse a call's arguments themselves, so they never pass raw text on."""
        return any(isinstance(call.arguments, str) for call in self.answer.calls)

    @property
    def outcome(self) -> str:
        """The answer's stop, or "calls" where it ends normally by calling tools."""
        return "calls" if self.answer.calls and self.answer.stop == "end" else self.answer.stop


def pieces(text: str) -> list[str]:
    """Splits text for streaming, a word at a time."""
    return re.findall(r"\s*\S+|\s+", text)


def default_answer(seen: Seen, delay: float) -> Answer:
    """Says what arrived, since there is no model to say anything else."""
    if seen.schema:
        return Answer(json.dumps(without_knowledge(seen.schema, LABEL.strip())), delay=delay)
    text = LABEL + _describe(seen.messages)
    if seen.max_output is not None and estimate_tokens(text) > seen.max_output:
        # The label outranks the cap: a user must never take this for a model's words.
        text = text[: max(seen.max_output * CHARACTERS_PER_TOKEN, len(LABEL))]
        return Answer(text, stop="length", output_tokens=seen.max_output, delay=delay)
    return Answer(text, delay=delay)


def _describe(messages: list[SeenMessage]) -> str:
    newest = max((index for index, message in enumerate(messages) if message.role == "user"), default=None)
    if newest is None:
        return "Received no user message."
    turn = messages[newest:]
    items = [_count(newest, "earlier message")]
    if results := sum(message.role == "tool" for message in turn):
        items.append(_count(results, "tool result"))
    for message in turn:
        items += (f"a {picture.width}x{picture.height} image" for picture in map(inspect_image, message.images))
        items += (f"audio of {_count(len(clip), 'byte')}" for clip in message.audio)
        items += (f"a document of {_count(len(document), 'byte')}" for document in message.documents)
    ending = f'the text "{_shorten(turn[0].texts[-1])}"' if turn[0].texts else "no text"
    return f"Received {', '.join(items)} and {ending}."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."

"""What a conversation keeps of its turns, and what a model is shown of them."""

import json
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from providers.messages import (
    AssistantMessage,
    Media,
    Message,
    Text,
    ToolCall,
    ToolMessage,
    ToolResult,
    Turn,
    UserMessage,
)
from providers.models import Capability
from providers.toolset import to_json

# Characters of tool results: a finished turn's in all, and the least that each is left.
_KEPT_PER_TURN = 8_000
_KEPT_PER_RESULT = 300

T = TypeVar("T")


def trimmed(turns: tuple[Turn, ...], max_messages: int) -> tuple[Turn, ...]:
    """Each turn counts as two messages, its prompt and its final answer. 0 keeps all."""
    return turns[max(0, len(turns) - max_messages // 2) :] if max_messages else turns


def finished(messages: Turn, answer: str) -> Turn:
    """A turn as history keeps it. Every later request carries it, so results are brief and one picture stays.

    No document stays: it can cost as much as the rest together, and a tool can fetch it again.
    """
    prompt, *exchanges = unbound(messages)
    results = [result for message in exchanges if isinstance(message, ToolMessage) for result in message.results]
    pictured = next((result for result in reversed(results) if _last_picture(result)), None)
    share = _share(len(result.text) for result in results)
    kept: list[Message] = [prompt]
    for message in exchanges:
        if isinstance(message, AssistantMessage):
            kept.append(_savable(message))
        elif isinstance(message, ToolMessage):
            kept.append(ToolMessage([_brief(result, share, result is pictured) for result in message.results]))
    return [*kept, AssistantMessage(answer)]


def unbound(messages: Turn) -> Iterator[Message]:
    """The prompt and the tool exchanges, without the reasoning and searches that hold only in their own request."""
    yield messages[0]
    for message in messages[1:]:
        if isinstance(message, ToolMessage):
            yield message
        elif isinstance(message, AssistantMessage) and message.calls:
            yield message if message.native and message.native.outlasts_turn else replace(message, native=None)


def without_tools(turn: Turn) -> Turn:
    """Servers may refuse tool calls in a request that has no tools."""
    return turn[0], turn[-1]


def limited_to(capabilities: Container[Capability], message: Message) -> Message:
    """With notes in place of other attachments, such as those that an earlier model took."""
    if isinstance(message, UserMessage):
        parts = [
            Text(_detached(part)) if isinstance(part, Media) and part.kind not in capabilities else part
            for part in message.parts
        ]
        return UserMessage(parts)
    if isinstance(message, ToolMessage):
        return ToolMessage([_seen(result, capabilities) for result in message.results])
    return message


def well_formed(value: T) -> T:
    """Half a surrogate pair, which JSON can carry, could be neither saved nor published."""
    mended: T = json.loads(to_json(value).encode(errors="replace"))
    return mended


def _share(lengths: Iterable[int]) -> int:
    """The length to cut results to. What the short ones do not need goes to the long."""
    left, waiting = _KEPT_PER_TURN, sorted(lengths, reverse=True)
    while waiting and waiting[-1] <= left // len(waiting):
        left -= waiting.pop()
    return max(left // len(waiting), _KEPT_PER_RESULT) if waiting else _KEPT_PER_TURN


def _brief(result: ToolResult, length: int, keeps_picture: bool) -> ToolResult:
    images = _last_picture(result) if keeps_picture else []
    notes = ["[the rest is no longer kept]"] if len(result.text) > length else []
    notes += (_detached(media) for media in result.images if media not in images)
    return ToolResult(_savable_call(result.call), "\n".join([result.text[:length], *notes]), images, result.failed)


def _last_picture(result: ToolResult) -> list[Media]:
    return [media for media in result.images if media.kind == "image"][-1:]


def _savable(message: AssistantMessage) -> AssistantMessage:
    native = message.native and replace(message.native, items=well_formed(message.native.items))
    return AssistantMessage(well_formed(message.text), list(map(_savable_call, message.calls)), native)


def _savable_call(call: ToolCall) -> ToolCall:
    return ToolCall(well_formed(call.id), call.name, well_formed(call.arguments))


def _detached(media: Media) -> str:
    return f"[no longer attached: {media.name}]"


def _seen(result: ToolResult, capabilities: Container[Capability]) -> ToolResult:
    if not (unseen := [media for media in result.images if media.kind not in capabilities]):
        return result
    what = "images" if all(media.kind == "image" for media in unseen) else "such files"
    note = f"[left out, as you cannot be shown {what}: {', '.join(media.name for media in unseen)}]"
    return replace(result, text=f"{result.text}\n{note}", images=[m for m in result.images if m.kind in capabilities])

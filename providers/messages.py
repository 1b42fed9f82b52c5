"""A conversation in no provider's format.

Saved sessions hold Message and its parts field for field, so a change here is a change of the stored format.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
MediaKind = Literal["image", "audio", "pdf", "office"]


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Media:
    kind: MediaKind
    name: str
    mime: str
    base64: str  # every provider and the session file want it so; it is encoded once
    camera: str = ""  # the camera or region that it shows, in lower case
    taken: str = ""  # when that camera captured it, in ISO 8601
    recorded_by: str = ""  # for a file, the camera among whose recordings it lies

    @property
    def data_url(self) -> str:
        return f"data:{self.mime};base64,{self.base64}"


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: Json | str  # the model's own text, where that was no JSON object

    @property
    def argument_object(self) -> Json:
        return self.arguments if isinstance(self.arguments, dict) else {}


@dataclass(frozen=True, slots=True)
class ToolResult:
    call: ToolCall
    text: str
    images: list[Media] = field(default_factory=list)  # and documents
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Native:
    """An answer as its provider gave it, with signatures that only the same model accepts."""

    origin: str
    items: list[Json]
    outlasts_turn: bool = False


@dataclass(frozen=True, slots=True)
class UserMessage:
    parts: list[Text | Media]
    role: Literal["user"] = "user"


@dataclass(frozen=True, slots=True)
class AssistantMessage:
    text: str
    calls: list[ToolCall] = field(default_factory=list)
    native: Native | None = None
    role: Literal["assistant"] = "assistant"
    cameras: tuple[str, ...] = ()  # those that a final answer may speak of

    def native_items(self, origin: str) -> list[Json] | None:
        return self.native.items if self.native and self.native.origin == origin else None


@dataclass(frozen=True, slots=True)
class ToolMessage:
    """The results of all the calls in the message before it."""

    results: list[ToolResult]
    role: Literal["tool"] = "tool"


Message = UserMessage | AssistantMessage | ToolMessage
# A prompt, any tool exchanges, and the final answer. History keeps or drops a turn whole.
Turn = Sequence[Message]

"""Requests as the stand-in understood them, in one form for all wires."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sim.provider.script import Call, Json

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_ATTACHMENT = 256


def estimate_tokens(*texts: str) -> int:
    return -(-sum(map(len, texts)) // CHARACTERS_PER_TOKEN)


@dataclass
class SeenMessage:
    """One message. Each tool result is a message of its own, however the wire packs them."""

    role: Literal["user", "assistant", "tool"]
    texts: list[str] = field(default_factory=list)
    images: list[bytes] = field(default_factory=list)
    audio: list[bytes] = field(default_factory=list)
    documents: list[bytes] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    @property
    def attachments(self) -> list[bytes]:
        return self.images + self.audio + self.documents

    @property
    def tokens(self) -> int:
        calls = (call.name + call.arguments_text for call in self.calls)
        return estimate_tokens(*self.texts, *calls) + TOKENS_PER_ATTACHMENT * len(self.attachments)


@dataclass
class Seen:
    """One accepted generation request."""

    wire: str
    model: str
    body: Json
    headers: Mapping[str, str]
    received: float  # time.monotonic() on arrival
    system: str = ""
    messages: list[SeenMessage] = field(default_factory=list)
    tools: dict[str, Json] = field(default_factory=dict)  # name -> JSON schema as received
    deferred: set[str] = field(default_factory=set)  # tools that the model has to search for
    namespaces: dict[str, str] = field(default_factory=dict)  # tool -> its namespace
    waiting_search: Json | None = None  # Anthropic's search that has no result yet
    tools_allowed: bool = False  # tools were offered, and calling them was not switched off
    schema: Json | None = None  # that the answer is held to
    max_output: int | None = None
    reasoning: str | None = None  # effort level in lower case; Ollama's booleans are "on" and "none"
    stream: bool = False

    @property
    def tokens(self) -> int:
        visible = {name: schema for name, schema in self.tools.items() if name not in self.deferred}
        tools = json.dumps(visible) if visible else ""
        return estimate_tokens(self.system, tools) + sum(message.tokens for message in self.messages)

    def add(self, role: Literal["user", "assistant", "tool"]) -> SeenMessage:
        self.messages.append(SeenMessage(role))
        return self.messages[-1]

    def instruct(self, *texts: str) -> None:
        self.system = "\n".join(filter(None, (self.system, *texts)))

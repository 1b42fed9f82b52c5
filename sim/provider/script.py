"""What a test can tell the stand-in to reply."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json | str = field(default_factory=dict)  # a str is raw JSON text, valid or not
    id: str | None = field(default=None, compare=False)  # in place of a fresh one; "" is none at all

    def id_field(self, name: str, fresh: str) -> Json:
        return {} if self.id == "" else {name: self.id or fresh}

    @property
    def arguments_text(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass(frozen=True)
class Answer:
    """One scripted reply."""

    text: str = ""
    calls: Sequence[Call] = ()
    thinking: str = ""  # sent as the wire's signed reasoning, before text and calls
    finds: Sequence[str] = ()  # deferred tools that a search, made before the calls, turns up
    search_waits: bool = False  # Anthropic only: its result opens the next reply, and without calls this one pauses
    stop: Literal["end", "length", "refusal"] = "end"
    input_tokens: int | None = None  # totals; None is estimated
    output_tokens: int | None = None
    cached_tokens: int = 0  # parts of those totals
    reasoning_tokens: int = 0
    delay: float = 0
    gate: asyncio.Event | None = None  # the reply waits until this is set
    cut: bool = False  # drop the connection part-way through the body
    stall: bool = False  # fall silent part-way through the body


@dataclass(frozen=True)
class Fault:
    """One scripted error, in the wire's own shape. Garbage is a web page with status 200, as from a captive portal."""

    kind: Literal["auth", "rate_limit", "quota", "overloaded", "server", "not_found", "too_long", "invalid", "garbage"]
    message: str | None = None
    retry_after: float | None = None

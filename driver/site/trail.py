"""What one turn or MCP call saw and did, gathered as it happens so that a failure or a cancellation loses none."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from providers.adapter import Usage
from providers.messages import Media, ToolCall, ToolResult


@dataclass(slots=True)
class Write:
    name: str
    value: str | None  # None deletes a variable
    state: Literal["unconfirmed", "done", "refused"] = "unconfirmed"  # done is the owner's word
    reason: str = ""


@dataclass(slots=True)
class ToolUse:
    call: ToolCall
    result: ToolResult | None = None  # none if it was cut off
    seconds: float = 0


@dataclass(frozen=True, slots=True)
class Spending:
    """One answered request to a provider."""

    profile: str
    model: str
    usage: Usage
    cost: float | None  # None where the price is not known


@dataclass(slots=True)
class Trail:
    attached: list[Media] = field(default_factory=list)  # to the prompt
    tools: list[ToolUse] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    spendings: list[Spending] = field(default_factory=list)

    @property
    def frames(self) -> list[Media]:
        """The camera pictures of the prompt, then those of tools."""
        from_tools = (media for use in self.tools if use.result for media in use.result.images)
        return [media for media in (*self.attached, *from_tools) if media.camera]

    @contextmanager
    def followed(self) -> Iterator[None]:
        """Meanwhile it is the current one, for this task and those that it starts."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Trail | None] = ContextVar("trail", default=None)


def current_trail() -> Trail:
    """Outside a turn, one that nobody reads."""
    return _current.get() or Trail()

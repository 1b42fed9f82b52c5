"""What one turn or MCP call saw and did, gathered as it happens so that a failure or a cancellation loses none."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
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

    @property
    def status(self) -> Literal["ok", "failed", "cancelled"]:
        return "cancelled" if not self.result else "failed" if self.result.failed else "ok"


@dataclass(frozen=True, slots=True)
class Spending:
    """One request that a provider answered, or may have billed."""

    profile: str
    model: str
    usage: Usage
    cost: float | None  # None where the price is not known
    is_estimate: bool = False  # the provider did not say


@dataclass(slots=True)
class Trail:
    attached: list[Media] = field(default_factory=list)  # to the prompt
    quoted: Sequence[tuple[str, int]] = ()  # the name and bytes of each file that was attached as text
    tools: list[ToolUse] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    spendings: list[Spending] = field(default_factory=list)
    setbacks: list[str] = field(default_factory=list)  # why each model gave no answer, without the provider's words
    cameras: set[str] = field(default_factory=set)  # the stamps (locality.py) of those that it has drawn on
    missing: list[str] = field(default_factory=list)  # why a frame or file is not the one asked for
    withheld: list[str] = field(default_factory=list)  # local-only cameras that were asked for, and not shown
    handed_over: int = 0  # how many of the writes were made before a fallback took over
    # The audit's. One puts the trail so far on disk; the other hears of a write's outcome after the turn has ended.
    save: Callable[[], Awaitable[None]] | None = None
    on_late_outcome: Callable[[], object] | None = None
    # A saved session's. One puts the writes in its file; the other hears of each one's outcome.
    on_intent: Callable[[], Awaitable[object]] | None = None
    on_outcome: Callable[[], object] | None = None

    async def intend(self, *writes: Write) -> None:
        """To be awaited before they are made, so that not even a crash hides them."""
        self.writes += writes
        try:
            for save in filter(None, (self.save, self.on_intent)):
                await save()
        except asyncio.CancelledError:
            for write in writes:
                self.settle(write, "it was cancelled before it was sent")
            raise

    def settle(self, write: Write, refusal: str | None = None) -> None:
        write.state, write.reason = "done" if refusal is None else "refused", refusal or ""
        for hear in filter(None, (self.on_outcome, self.on_late_outcome)):
            hear()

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

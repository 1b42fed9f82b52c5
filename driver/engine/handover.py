"""What a fallback, or a retry, is given of a turn that was begun before it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from secrets import token_hex

from driver.config.profiles import Profile
from driver.engine.turn import Toolbox, TurnOptions
from providers.messages import AssistantMessage, Message, ToolCall, ToolMessage, ToolResult

_REPEATED = "[this call was made already, and was not run again; its result was:]\n"


def exchanges_of(messages: Sequence[Message]) -> list[Message]:
    """The calls and their results, without what only their own provider accepts: signatures, and its IDs."""
    kept: list[Message] = []
    for said, message in pairwise(messages):
        if isinstance(said, AssistantMessage) and isinstance(message, ToolMessage):
            results = [replace(r, call=replace(r.call, id=f"call_{token_hex(8)}")) for r in message.results]
            kept += AssistantMessage(said.text, [result.call for result in results]), ToolMessage(results)
    return kept


def unsigned(messages: Sequence[Message]) -> list[Message]:
    """A signature may hold for one account only, even where two profiles have the same model."""
    return [replace(m, native=None) if isinstance(m, AssistantMessage) and m.native else m for m in messages]


def options_for(profile: Profile, options: TurnOptions, rounds_used: int) -> TurnOptions:
    toolbox = options.toolbox.within(profile) if options.toolbox else None
    return replace(
        options,
        toolbox=toolbox if toolbox and toolbox.specs else None,
        max_tool_rounds=max(0, options.max_tool_rounds - rounds_used),
        model=None,
        reasoning=None,
    )


def writes_in(exchanges: Sequence[Message], toolbox: Toolbox, earlier: int) -> list[ToolResult]:
    """Not those that failed in the first `earlier` messages, since whoever retries may have mended the cause."""
    writers = {spec.name for spec in toolbox.specs if spec.writes}
    return [
        result
        for index, message in enumerate(exchanges)
        if isinstance(message, ToolMessage)
        for result in message.results
        if result.call.name in writers and not (result.failed and index < earlier)
    ]


class WithoutRepeats:
    """Answers a write that was made already with the result that it had. The control tools catch it in other words."""

    def __init__(self, toolbox: Toolbox, made: Sequence[ToolResult]) -> None:
        self.specs, self._toolbox, self._made = toolbox.specs, toolbox, made

    def within(self, profile: Profile) -> "WithoutRepeats":
        return WithoutRepeats(self._toolbox.within(profile), self._made)

    async def call(self, call: ToolCall) -> ToolResult:
        for made in self._made:
            if (made.call.name, made.call.arguments) == (call.name, call.arguments):
                return ToolResult(call, _REPEATED + made.text, failed=made.failed)
        return await self._toolbox.call(call)

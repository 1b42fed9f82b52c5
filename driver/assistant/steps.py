"""A run's tool calls: each is shown as a step, and its result is kept whole in a file."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace
from itertools import count

from driver.assistant.conversation import Change, Conversation, unsaved
from driver.assistant.transcript import Transcript
from driver.config.profiles import Profile
from driver.config.secrets import Secrets
from driver.engine.history import well_formed
from driver.engine.turn import Toolbox
from providers.messages import AssistantMessage, Message, ToolCall, ToolMessage, ToolResult
from providers.toolset import to_json
from state.chat import RESULT_FILE, Step, Totals

_INTERRUPTED = "Error: the call was interrupted, and the change may have been made. Check before you repeat it."
_STOPPED = "Error: the call was stopped half way, and nothing is undone."
_LOST = "The call ran, but its result is lost. Check before you repeat it."
_SUMMARY = 160


class Steps:
    """Stands between the engine and the catalog's toolbox."""

    def __init__(self, toolbox: Toolbox, conversation: Conversation) -> None:
        self.specs = toolbox.specs
        self._toolbox, self._conversation = toolbox, conversation
        self._numbers = count(conversation.totals.tool_calls + 1)

    def within(self, profile: Profile) -> "Steps":
        narrower = Steps(self._toolbox.within(profile), self._conversation)
        narrower._numbers = self._numbers
        return narrower

    async def call(self, call: ToolCall) -> ToolResult:
        shown, loop = masked(call, self._conversation.secrets), asyncio.get_running_loop()
        writes = any(spec.writes and spec.name == call.name for spec in self.specs)
        step = Step(f"r{next(self._numbers)}", shown.name, _summary(shown), writes)
        # A write is on disk before it is made, so that not even a crash hides it from the model.
        files = await _file(step, ToolResult(shown, _INTERRUPTED, failed=True)) if writes else {}
        error = await self._conversation.report(Change(step=step, files=files, spent=Totals(tool_calls=1)))
        began = loop.time()
        if error and writes:
            result = ToolResult(call, f"Error: not run, as {unsaved(error)}", failed=True)
        else:
            result = await self._run(call, shown, step)
        step = replace(step, status="failed" if result.failed else "done", seconds=round(loop.time() - began, 3))
        await self._conversation.report(Change(step=step, files=await _file(step, replace(result, call=shown))))
        return _headed(step, result)

    async def _run(self, call: ToolCall, shown: ToolCall, step: Step) -> ToolResult:
        try:
            return await self._toolbox.call(call)
        except asyncio.CancelledError as cancelled:
            # A tool that is stopped half way notes there what it had done.
            if notes := getattr(cancelled, "__notes__", None):
                result = ToolResult(shown, well_formed("\n".join([_STOPPED, *notes])), failed=True)
                await self._conversation.report(Change(files=await _file(step, result)))
            raise


def masked(call: ToolCall, secrets: Secrets) -> ToolCall:
    mask = secrets.mask_content
    text = mask(well_formed(call.arguments if isinstance(call.arguments, str) else to_json(call.arguments)))
    arguments = text
    if isinstance(call.arguments, dict):
        with suppress(ValueError):
            arguments = json.loads(text)
    return ToolCall(well_formed(call.id), mask(well_formed(call.name))[:100], arguments)


async def earlier_result(conversation: Conversation, transcript: Transcript, step_id: str) -> ToolResult | None:
    return await conversation.read(_name(step_id), RESULT_FILE) if step_id in transcript.steps else None


async def exchanges_so_far(conversation: Conversation, transcript: Transcript) -> list[Message]:
    """The calls that were made for the unanswered message, each with a result. A read that never ended is left out."""
    messages: list[Message] = []
    for step in transcript.steps_since_message():
        result = await earlier_result(conversation, transcript, step.id)
        if not result and step.writes:
            result = ToolResult(ToolCall("", step.tool, {}), f"{_LOST} Its arguments began: {step.summary}")
        if result:
            # The provider's own ID may stand for reasoning that is not sent again.
            call = replace(result.call, id=f"call_{step.id}")
            messages += AssistantMessage("", [call]), ToolMessage([_headed(step, replace(result, call=call))])
    return messages


def _headed(step: Step, result: ToolResult) -> ToolResult:
    return replace(result, text=f"[result {step.id}]\n{result.text}")


def _name(step_id: str) -> str:
    return f"result-{step_id}.json"


async def _file(step: Step, result: ToolResult) -> dict[str, bytes]:
    data = await asyncio.to_thread(RESULT_FILE.dump_json, result) if result.images else RESULT_FILE.dump_json(result)
    return {_name(step.id): data}


def _summary(call: ToolCall) -> str:
    """Its arguments, on a short line."""
    given = {name: value for name, value in call.argument_object.items() if value not in (None, "", [])}
    parts = (f"{name}: {value if isinstance(value, str) else to_json(value)}" for name, value in given.items())
    text = " ".join(", ".join(part[: 2 * _SUMMARY] for part in parts).split())
    return text if len(text) <= _SUMMARY else text[: _SUMMARY - 1] + "…"

"""One turn's calls to the model, until there is an answer."""

import logging
import sys
from dataclasses import replace

from driver.engine.calls import run_calls
from driver.engine.draft import GO_ON, Draft
from driver.engine.gate import Gate
from driver.engine.history import well_formed
from driver.engine.turn import Outcome, Question, TurnFailed, TurnOptions
from providers.adapter import Reply
from providers.errors import Failure, ProviderError
from providers.messages import AssistantMessage, Message, Text, UserMessage
from providers.models import Model

log = logging.getLogger(__name__)

REASONING_ROOM = 16_384
_NO_ROOM = "the conversation is too long for the model"
_MISFIRED = UserMessage([Text("[your tool call was malformed, and did not run; make it again with valid JSON]")])
_INVALID = "[your answer was invalid: {}. Answer again with only the JSON; give null where no valid value is true]"


class Exchange:
    def __init__(self, gate: Gate, draft: Draft, options: TurnOptions, question: Question, outcome: Outcome) -> None:
        """Tokens and tool runs go into `outcome` as they happen, so that a failure loses none."""
        self._gate, self._models, self._draft, self._options = gate, gate.provider.models, draft, options
        self._question, self._outcome = question, outcome

    async def run(self) -> Reply:
        """Leaves the tool exchanges in the draft, and returns the final reply."""
        draft = self._draft
        draft.fit()
        try:
            reply = await self._repaired(await self._rounds())
        finally:
            for warning in draft.warnings:
                log.warning("%s: %s", self._question.asker, warning)
            self._outcome.warnings += draft.warnings
        if left_out := len(self._question.history) - len(draft.earlier):
            self._outcome.warnings.append(f"the oldest {left_out} turn(s) did not fit the model's context")
        return reply

    async def _rounds(self) -> Reply:
        for _ in range(self._options.max_tool_rounds):
            reply = await self._ask(may_call_tools=True)
            if not self._wants_tools(reply):
                return reply
            await self._end_round()
            self._draft.add(reply, *await self._sequel(reply))
        reply = await self._ask(may_call_tools=False)
        if not self._wants_tools(reply):
            return reply
        await self._end_round()
        self._draft.withdraw_tools()  # not every server can turn tool use off
        return await self._ask(may_call_tools=False)

    async def _repaired(self, reply: Reply) -> Reply:
        """One more try, in which no tool runs. A cut answer would only be cut again."""
        text = reply.message.text.strip()
        if not self._options.find_fault or reply.stop == "length" or not (fault := self._options.find_fault(text)):
            return reply
        await self._end_round()
        said = [AssistantMessage(well_formed(text))] if text else []
        self._draft.add(reply, *said, UserMessage([Text(_INVALID.format(fault))]))
        return await self._ask(may_call_tools=False)

    async def _end_round(self) -> None:
        if self._question.on_round:
            await self._question.on_round()

    def _wants_tools(self, reply: Reply) -> bool:
        # The arguments of a cut reply may be half of what the model meant.
        is_answer = reply.stop == "length" or (reply.stop == "end" and not reply.message.calls)
        return bool(self._draft.tools) and not is_answer

    async def _sequel(self, reply: Reply) -> list[Message]:
        """The messages that lead from a reply that is no answer to the next request."""
        if self._options.toolbox and (calls := reply.message.calls):
            started, parallel = self._outcome.tools_run, self._options.parallel_tools
            return [reply.message, await run_calls(self._options.toolbox, calls, started, parallel=parallel)]
        if reply.stop == "misfire":
            return [_MISFIRED]
        return [reply.message] if reply.stop == "pause" else [reply.message, GO_ON]

    async def _ask(self, *, may_call_tools: bool) -> Reply:
        cap = min(self._options.max_output_tokens, self._draft.model.max_output_tokens or sys.maxsize)
        reply = await self._generate(cap, may_call_tools)
        while self._was_crowded_out(reply, cap) and self._draft.drop_older_half():
            reply = await self._generate(cap, may_call_tools)
        if reply.stop == "length" and not reply.message.text.strip():
            reply = await self._with_room_for_reasoning(reply, cap, may_call_tools)
        if reply.stop == "refusal":
            refused = "the model, or its provider's safety filter, refused to answer; reword the prompt"
            raise TurnFailed(refused, refused, "refusal")
        return reply

    def _was_crowded_out(self, reply: Reply, cap: int) -> bool:
        """The answer stopped at the end of the context window, short of its cap. One that was streamed stands."""
        is_full = reply.usage.input + reply.usage.output >= 0.95 * (self._draft.model.context_window or sys.maxsize)
        return reply.stop == "length" and reply.usage.output < cap and is_full and not self._question.on_text

    async def _with_room_for_reasoning(self, spent: Reply, cap: int, may_call_tools: bool) -> Reply:
        model = self._draft.model
        left_in_window = (model.context_window or sys.maxsize) - spent.usage.input
        roomier = min(cap + REASONING_ROOM, model.max_output_tokens or sys.maxsize, left_in_window)
        try:
            return await self._call(roomier, may_call_tools) if roomier > cap else spent
        except ProviderError as error:
            if error.failure not in (Failure.TOO_LONG, Failure.REJECTED):
                raise
            return spent

    async def _generate(self, cap: int, may_call_tools: bool) -> Reply:
        expected = self._draft.model
        while True:
            try:
                reply = await self._call(cap, may_call_tools)
            except ProviderError as error:
                if not self._draft.give_way(error):
                    raise
            else:
                if self._draft.model is not expected:  # only now is the blame proven
                    self._models.learn(self._as_offered(expected), self._as_offered(self._draft.model))
                if self._options.toolbox and "tools" not in self._draft.model.capabilities:
                    self._models.warn_once(f"model {expected.id} takes no tools, so it is sent none")
                return reply

    def _as_offered(self, model: Model) -> Model:
        """What is learnt of a model holds at every reasoning level."""
        return replace(model, reasoning=self._options.model.reasoning) if self._options.model else model

    async def _call(self, cap: int, may_call_tools: bool) -> Reply:
        if self._options.keeps_history and len(self._draft.earlier) < len(self._question.history):
            raise TurnFailed(_NO_ROOM, _NO_ROOM, "no_room")
        reply = await self._gate.generate(self._draft.request(cap, may_call_tools), self._question.on_text)
        self._outcome.usage += reply.usage
        self._outcome.prompt_tokens = self._outcome.prompt_tokens or reply.usage.input
        return reply

"""A turn's next request, and what can give way when it does not fit or is refused."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from driver.engine import history, instruction, sizing
from driver.engine.turn import TurnFailed, TurnOptions
from providers.adapter import Reply, Request
from providers.errors import Failure, ProviderError
from providers.messages import MediaKind, Message, Text, ToolMessage, ToolResult, Turn, UserMessage
from providers.models import Model
from providers.toolset import NO_TOOLS, ToolSet, toolset

GO_ON = UserMessage([Text("[go on with my last message]")])
_TOO_LARGE = "Error: the result is too large for you to read. Ask for less: add a filter, or lower the limit."
_TOO_LARGE_WHOLE = "Error: the document is too large for you to take whole. Call again with as_text=true."
_SHORTENED = "\n[the rest is too large for you to read; the call did run, so do not repeat it]"
_KEPT_OF_A_WRITE = 300


class Draft:
    def __init__(
        self, model: Model, options: TurnOptions, earlier: Sequence[Turn], prompt: UserMessage, profile: str
    ) -> None:
        self.model, self.earlier = model, earlier
        self.messages: list[Message] = [prompt]
        self.warnings: dict[str, None] = {}  # in order, and each once
        self._options = options
        self._specs = tuple(options.toolbox.specs) if options.toolbox else ()
        self._tools_setting, self._window_setting = f"{profile}.tools", f"{profile}.{options.tier}_context_window"
        self.tools = toolset(self._specs, model.tool_search) if "tools" in model.capabilities else NO_TOOLS
        self._is_bound = self._is_answered = False
        self._uncounted = 0  # tokens that the provider found beyond our estimate

    @property
    def _system(self) -> str:
        if not self._specs:
            return self._options.system
        ours = instruction.WITH_TOOLS if "tools" in self.model.capabilities else instruction.WITHOUT_TOOLS
        return f"{ours}\n\n{self._options.system}".rstrip()

    def request(self, cap: int, may_call_tools: bool) -> Request:
        turns = (*self._shown_turns(), self.messages)
        messages = [history.limited_to(self.model.capabilities, message) for turn in turns for message in turn]
        parallel = self._options.parallel_tools
        schema = self._options.schema if self.model.structured_output else None
        return Request(self.model, messages, cap, self._system, self.tools, parallel, may_call_tools, schema)

    def add(self, reply: Reply, *messages: Message) -> None:
        """Goes on from `reply`, the answer to the request as it stands."""
        counted = self._own_tokens() + sum(map(sizing.least_tokens, self._shown_turns()))
        self._uncounted = max(0, reply.usage.input - counted)
        self._is_bound |= reply.binds_prefix
        self._is_answered = True
        self.messages += messages
        for kind in sorted(self._tool_media() - self.model.capabilities):
            what, taken = ("picture", "images") if kind == "image" else ("document", f"{kind} files")
            self.warnings[f"a tool's {what} was left out, as model {self.model.id} takes no {taken}"] = None
        self.fit()

    def fit(self) -> None:
        """Some servers cut a long prompt without a word, so it is sized here first."""
        if (window := self.model.context_window) is None:
            return
        if (tokens := sizing.tool_tokens(self.tools)) > window:
            raise TurnFailed(
                f"the tools take about {tokens} tokens, and {self.model.id} reads {window}: "
                f"select fewer bundles (or none) in {self._tools_setting}, or raise {self._window_setting}"
            )
        cap, room = self._options.max_output_tokens, window - self._uncounted
        # History gives way to results, but is not given up for one that would not fit even so.
        while self._own_tokens() > room - min(cap, window // 8) and self._shorten_turn():
            pass
        if self._own_tokens() > window:
            raise ProviderError(Failure.TOO_LONG, f"it is more than the {window} tokens of {self.model.id}")
        kept = sizing.newest_within(self._shown_turns(), room - self._own_tokens() - min(cap, window // 2))
        self._change_history(self.earlier[len(self.earlier) - len(kept) :])

    def give_way(self, error: ProviderError) -> bool:
        """Whether there is now another request to try.

        A failed turn leaves history as it is, so history that a model refuses would otherwise fail every turn.
        """
        if error.failure is Failure.TOO_LONG:
            return self._drop_a_document() or self.drop_older_half() or self._shorten_turn()
        if error.failure is Failure.REJECTED:
            return self._drop_feature(error) or self._drop_earlier_media() or self._drop_tool_media()
        return False

    def drop_older_half(self) -> bool:
        return self._change_history(self.earlier[(len(self.earlier) + 1) // 2 :])

    def withdraw_tools(self) -> None:
        self._change_tools(NO_TOOLS)

    def _shown_turns(self) -> Sequence[Turn]:
        return self.earlier if not self.earlier or self.tools else list(map(history.without_tools, self.earlier))

    def _own_tokens(self) -> int:
        return sizing.tool_tokens(self.tools) + sizing.text_tokens(self._system) + sizing.least_tokens(self.messages)

    def _shorten_turn(self) -> bool:
        if self._shorten_a_result():
            what = "a tool's result"
        elif self.tools and len(self.messages) > 1:
            self.withdraw_tools()
            what = "further tool rounds"
        else:
            return False
        self.warnings[f"{what} did not fit the model's context; see {self._window_setting}"] = None
        return True

    def _drop_a_document(self) -> bool:
        """Its size in tokens is unknown and can be vast, and its text can be read in pages, so history stays."""
        if dropped := self._replace_a_result(
            lambda result: sum(len(media.base64) for media in result.images if media.kind != "image"),
            lambda result: ToolResult(result.call, _TOO_LARGE_WHOLE, failed=True),
        ):
            self.warnings["a document was too large for the model to take whole"] = None
        return dropped

    def _shorten_a_result(self) -> bool:
        return self._replace_a_result(
            lambda result: sizing.result_tokens(result) - sizing.result_tokens(self._brief(result)), self._brief
        )

    def _replace_a_result(self, saving: Callable[[ToolResult], int], by: Callable[[ToolResult], ToolResult]) -> bool:
        """The one that saves most, in the newest round that has one to replace."""
        for message in reversed(self.messages):
            results = message.results if isinstance(message, ToolMessage) else []
            savings = list(map(saving, results))
            if max(savings, default=0) > 0:
                largest = savings.index(max(savings))
                results[largest] = by(results[largest])
                if message is not self.messages[-1]:
                    self._unbind()
                return True
        return False

    def _brief(self, result: ToolResult) -> ToolResult:
        """A write that looked failed would be made again, and a failure has its own reason."""
        if result.failed or any(spec.writes and spec.name == result.call.name for spec in self._specs):
            note = "..." if result.failed else _SHORTENED
            return replace(result, text=result.text[:_KEPT_OF_A_WRITE] + note, images=[])
        return ToolResult(result.call, _TOO_LARGE, failed=True)

    def _drop_feature(self, error: ProviderError) -> bool:
        if self.tools.deferred and error.blames("tool_search"):
            self.model = replace(self.model, tool_search=False)
            self._change_tools(toolset(self._specs))
        elif self.model.prompt_cache and error.blames("prompt_cache"):
            self.model = replace(self.model, prompt_cache=False)
        elif self._options.schema and self.model.structured_output and error.blames("structured_output"):
            self.model = replace(self.model, structured_output=False)
        elif self.tools and not self._is_answered and not self._options.needs_tools and error.blames("tools"):
            self.model = replace(self.model, capabilities=self.model.capabilities - {"tools"})
            self.withdraw_tools()
        else:
            return False
        self.fit()
        return True

    def _drop_earlier_media(self) -> bool:
        """Some models take only one image in a request."""
        changed = self._change_history([[history.limited_to((), m) for m in turn] for turn in self.earlier])
        if changed:
            self.warnings["the request was refused with earlier turns' attachments, so they were left out"] = None
        return changed

    def _drop_tool_media(self) -> bool:
        """Compatible servers do not tell which of their models can see, and a document may have too many pages."""
        if not (sent := self._tool_media() & self.model.capabilities):
            return False
        what, kept = ("picture", set[MediaKind]()) if sent == {"image"} else ("document", sent & {"image"})
        self.messages[1:] = [history.limited_to(kept, message) for message in self.messages[1:]]
        self.warnings[f"the request was refused with a tool's {what}, so that was left out"] = None
        self._unbind()
        return True

    def _tool_media(self) -> set[MediaKind]:
        results = (result for m in self.messages if isinstance(m, ToolMessage) for result in m.results)
        return {media.kind for result in results for media in result.images}

    def _change_history(self, earlier: Sequence[Turn]) -> bool:
        if list(earlier) == list(self.earlier):
            return False
        self.earlier = earlier
        self._unbind()
        return True

    def _change_tools(self, tools: ToolSet) -> None:
        # A search can be replayed only along with the tools that it looked through.
        self._is_bound |= bool(self.tools.deferred) and len(self.messages) > 1
        self.tools = tools
        self._unbind()

    def _unbind(self) -> None:
        """Signed reasoning allows no change to what preceded it, and can be left out only once the user speaks."""
        if self._is_bound:
            self.messages, self._is_bound = [*history.unbound(self.messages), GO_ON], False

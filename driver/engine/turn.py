"""What a surface asks of the engine, and what it gets."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

from driver.config.profiles import Profile
from driver.config.secrets import Secrets
from driver.tools.trail import Trail
from providers.adapter import TextListener, Usage
from providers.errors import ProviderError
from providers.messages import Json, Message, ToolCall, ToolResult, Turn
from providers.models import Model, Reasoning, Tier
from providers.toolset import ToolSpec
from resolvers.prompt import Shots

# The failures that a surface can do something about.
Cause = Literal["no_room", "refusal"]


class Toolbox(Protocol):
    @property
    def specs(self) -> Sequence[ToolSpec]: ...

    async def call(self, call: ToolCall) -> ToolResult:
        """A tool's failure is a result too."""

    def within(self, profile: Profile) -> "Toolbox":
        """For a fallback: only what that profile allows as well."""


@dataclass(frozen=True, slots=True)
class TurnOptions:
    tier: Tier = "base"
    system: str = ""
    max_output_tokens: int = 1024
    toolbox: Toolbox | None = None
    parallel_tools: bool = True
    max_tool_rounds: int = 8
    model: Model | None = None  # a person's choice, in place of the tier's
    reasoning: Reasoning | None = None  # in place of the model's own
    output_setting: str = "maxoutputtokens"  # what advice calls max_output_tokens
    keeps_history: bool = False  # fail for lack of room, rather than leave out earlier turns
    needs_tools: bool = False  # all of them, as its answer has no room to say that it could not look
    schema: Json | None = None  # of the answer, for the provider's structured output
    # What is wrong with an answer, or empty. The model is told once, and answers again without calling tools.
    find_fault: Callable[[str], str] | None = None


@dataclass(frozen=True, slots=True)
class Question:
    asker: str  # for the log
    text: str
    time: datetime
    staged: Sequence[str] = ()
    history: Sequence[Turn] = ()
    on_text: TextListener | None = None
    anonymous: bool = False  # some of it came from an unknown sender, who may not name any file
    literal: bool = False  # it has no cam: and file: tokens
    secrets: Secrets | None = None  # to mask in its text and answer, in place of all
    note: str = ""  # literal, and put before the text
    summary: str = ""  # of what came before the history
    exchanges: Sequence[Message] = ()  # the tool calls and results of an earlier try, to go on from
    on_round: Callable[[], Awaitable[None]] | None = None  # the text so far was not the answer; more is to come
    on_model: Callable[[str], None] | None = None  # after on_round: a fallback takes over, as <profile>/<model>
    outage: ProviderError | None = None  # what its profile has just failed with, so it is not asked
    shots: Shots | None = None  # pictures taken earlier, in place of new ones
    surface: Literal["session", "task", "manager", "client"] = "session"
    origin: str = ""  # who asked, as the timeline names them
    request_id: str = ""
    persisted: bool = False  # its surface keeps the conversation on disk
    conversation: str = ""  # its ID, where `asker` does not name it


@dataclass(slots=True)
class Outcome:
    """Either `error` is set, or `answer` and `turn` are. Tokens are spent in both cases."""

    answer: str = ""
    turn: Turn = ()
    truncated: bool = False
    flaw: str = ""  # why the answer is of no use, where the options can find fault with it
    error: str = ""
    plain_error: str = ""  # for one who may not see addresses and settings
    cause: Cause | None = None
    fallback: str = ""  # the profile that answered in place of the one asked; the first warning says why
    usage: Usage = field(default_factory=Usage)
    prompt_tokens: int = 0  # of the first request
    warnings: list[str] = field(default_factory=list)
    tools_run: list[str] = field(default_factory=list)  # or begun
    trail: Trail = field(default_factory=Trail)


class TurnFailed(Exception):
    """The message is for the installer, and holds no conversation text."""

    def __init__(self, message: str, plain: str = "", cause: Cause | None = None) -> None:
        super().__init__(message)
        self.plain, self.cause = plain, cause

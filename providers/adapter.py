"""What the engine asks of a provider, and what it gets back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from providers.messages import AssistantMessage, Json, Message
from providers.models import Model
from providers.toolset import NO_TOOLS, ToolSet

# Enough for every session to wait on the provider at once.
MAX_CONNECTIONS = 10_000
CONNECT_TIMEOUT = 10.0

# After the last three there is no answer yet. pause: send the reply back, and the model goes on. searched: it looked
# for tools and then stopped. misfire: the provider could not read the model's tool call.
Stop = Literal["end", "length", "refusal", "pause", "searched", "misfire"]
TextListener = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class Endpoint:
    base_url: str
    api_key: str = field(repr=False)
    proxy: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Request:
    model: Model
    messages: Sequence[Message]
    max_output_tokens: int
    system: str = ""
    tools: ToolSet = NO_TOOLS
    parallel_tools: bool = True
    may_call_tools: bool = True  # some servers let the model call them all the same
    schema: Json | None = None  # of the answer, in the part of JSON Schema that all five APIs take

    @property
    def sole_schema(self) -> Json | None:
        """For local servers, which apply a schema from the first token, and so would prevent any tool call."""
        return None if self.tools and self.may_call_tools else self.schema


@dataclass(frozen=True, slots=True)
class Usage:
    """Input includes cached tokens, and output includes reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        cached = self.cache_read + other.cache_read, self.cache_write + other.cache_write
        return Usage(self.input + other.input, self.output + other.output, *cached)


@dataclass(frozen=True, slots=True)
class Reply:
    message: AssistantMessage
    stop: Stop
    usage: Usage
    binds_prefix: bool = False  # it is accepted back only after exactly the request that led to it


class Adapter(ABC):
    """One attempt at a time: deadlines and retries are the engine's. Failures are ProviderError."""

    @abstractmethod
    def __init__(self, endpoint: Endpoint) -> None: ...

    @abstractmethod
    async def generate(self, request: Request, on_text: TextListener | None = None) -> Reply:
        """With `on_text`, the answer is streamed to it as well. Empty text tells it that the stream is alive."""

    @abstractmethod
    async def list_models(self) -> list[str]:
        """In the endpoint's order. Costs no tokens."""

    async def listing(self) -> dict[str, Json]:
        """The list's whole entries by model, where they tell more than names."""
        return {}

    async def details(self, name: str) -> Json:
        """The endpoint's own description of one model, where it has one."""
        return {}

    async def describe(self, model: Model) -> Model:
        """Add what the endpoint itself tells of the model."""
        return model

    @abstractmethod
    async def close(self) -> None: ...


def read_usage(counts: Json | None, *fields: Sequence[str]) -> Usage:
    """For each of Usage's fields, add up the named counts; servers leave out or null any of them."""
    return Usage(*(sum(_count(counts, name) for name in names) for names in fields))


def _count(counts: Json | None, path: str) -> int:
    name, _, inner = path.partition(".")
    found = (counts or {}).get(name)
    return _count(found, inner) if inner else max(0, int(found or 0))

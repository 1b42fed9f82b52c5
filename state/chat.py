"""An Assistant's conversation as it is saved: a header, then one record for each change (see docs/assistant.md)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter, ValidationError

from providers.messages import Message, ToolResult
from providers.models import Reasoning
from state.json_files import Damaged, Header, read_line, require_format

FORMAT = 1

Status = Literal["idle", "thinking", "compacting", "stopped", "error"]
Node = str | list[Any]  # text, or [tag, attributes, *nodes]
Messages = list[Annotated[Message, Field(discriminator="role")]]


@dataclass(frozen=True, slots=True)
class ChatState:
    updated: AwareDatetime
    title: str = ""
    is_titled: bool = False  # for good, by a model or by its owner
    status: Status = "idle"
    error: str = ""
    cause: Literal["no_room", "refusal"] | None = None
    model: str = ""
    reasoning: Reasoning | None = None
    unanswered: bool = False  # the last message
    files: tuple[str, ...] = ()  # that message's uploads, while it is unanswered
    context_tokens: int = 0
    context_window: int | None = None
    cameras: tuple[str, ...] = ()  # all that it has drawn on; a local-only one keeps it to local profiles

    @property
    def is_busy(self) -> bool:
        return self.status in ("thinking", "compacting")


@dataclass(frozen=True, slots=True)
class Totals:
    messages: int = 0
    tool_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0
    errors: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(getattr(self, name) + getattr(other, name) for name in self.__dataclass_fields__))


@dataclass(frozen=True, slots=True)
class Attached:
    name: str
    size: int


@dataclass(frozen=True, slots=True)
class UserEntry:
    time: AwareDatetime
    text: str
    files: list[Attached]
    kind: Literal["user"] = "user"


@dataclass(frozen=True, slots=True)
class AnswerEntry:
    time: AwareDatetime
    blocks: list[Node]  # saved, so that reopening parses no Markdown
    text: str
    model_name: str
    truncated: bool = False
    final: bool = True
    kind: Literal["answer"] = "answer"


@dataclass(frozen=True, slots=True)
class Generated:
    id: str
    name: str
    size: int
    url: str
    expires: AwareDatetime


@dataclass(frozen=True, slots=True)
class FilesEntry:
    files: list[Generated]
    kind: Literal["files"] = "files"


@dataclass(frozen=True, slots=True)
class NoteEntry:
    tone: Literal["accent", "warning", "bad"]
    text: str
    detail: str = ""
    kind: Literal["note"] = "note"


Entry = UserEntry | AnswerEntry | FilesEntry | NoteEntry


@dataclass(frozen=True, slots=True)
class Step:
    """A tool call. A later one with the same ID takes its place."""

    id: str
    tool: str
    summary: str
    writes: bool
    status: Literal["running", "done", "failed", "stopped"] = "running"
    seconds: float = 0


@dataclass(frozen=True, slots=True)
class KeptTurn:
    messages: Messages  # without media
    with_media: str = ""  # the file that has them whole


@dataclass(frozen=True, slots=True)
class Summary:
    text: str
    replaces: int  # how many of the oldest turns, besides the summary before it


class Head(BaseModel):
    """Every record has it, so that the last line is enough to list a conversation."""

    state: ChatState
    totals: Totals


class Record(Head):
    entries: list[Annotated[Entry, Field(discriminator="kind")]] = []
    step: Step | None = None
    turn: KeptTurn | None = None
    summary: Summary | None = None

    def line(self) -> bytes:
        unused = {name for name, value in self if not value}
        return self.model_dump_json(exclude=unused).encode() + b"\n"


HEADER = Header(format=FORMAT).model_dump_json().encode() + b"\n"
RESULT_FILE = TypeAdapter(ToolResult)
TURN_FILE: TypeAdapter[list[Message]] = TypeAdapter(Messages)


def decode_head(first: bytes, last: bytes) -> Head:
    require_format(first, FORMAT)
    try:
        return Head.model_validate_json(last)
    except ValidationError:
        raise Damaged("its last record is not valid") from None


def decode(lines: Iterator[bytes]) -> Iterator[Record]:
    require_format(next(lines, b""), FORMAT)
    yield from (read_line(Record, line, number) for number, line in enumerate(lines, 2) if line.endswith(b"\n"))

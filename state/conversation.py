"""A session as it is saved, and its file format (described in docs/sessions.md)."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field, NonNegativeInt

from providers.messages import Message, Turn
from state.json_files import Damaged, Header, read_line, require_format

FORMAT = 1


@dataclass(frozen=True, slots=True)
class SessionState:
    started: AwareDatetime
    last_active: AwareDatetime
    status: Literal["idle", "thinking", "error"] = "idle"
    response: str = ""
    error: str = ""
    warning: str = ""
    truncated: bool = False
    answers: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    total_input_tokens: int = 0
    total_output_tokens: int = 0
    staged: tuple[str, ...] = ()
    staged_anonymously: bool = False
    writes: str = ""  # of the last turn that ended
    writes_so_far: str = ""  # of the running one
    waiting: NonNegativeInt = 0  # the messages themselves are not saved


@dataclass(frozen=True, slots=True)
class Conversation:
    """Immutable, so that the writer's thread can hold one while the session moves on."""

    state: SessionState
    turns: tuple[Turn, ...] = ()


class _Record(BaseModel):
    turn: list[Annotated[Message, Field(discriminator="role")]] | None = None
    kept: NonNegativeInt  # how many of the newest turns are history after this record
    state: SessionState | None = None


def encode(conversation: Conversation) -> bytes:
    kept = len(conversation.turns)
    turns = (_line(_Record(turn=list(turn), kept=kept)) for turn in conversation.turns)
    return b"".join([_line(Header(format=FORMAT)), *turns, encode_update(conversation, None)])


def encode_update(conversation: Conversation, new_turn: Turn | None) -> bytes:
    """One line, so that a crash cannot keep a turn without the state that goes with it."""
    turn = list(new_turn) if new_turn else None
    return _line(_Record(turn=turn, kept=len(conversation.turns), state=conversation.state))


def decode(data: bytes) -> Conversation:
    *lines, unfinished = data.split(b"\n")
    turns: deque[Turn] = deque()
    state = None
    if lines:
        require_format(lines[0], FORMAT)
    for number, line in enumerate(lines[1:], 2):
        record = read_line(_Record, line, number)
        if record.turn:
            turns.append(record.turn)
        while len(turns) > record.kept:
            turns.popleft()
        state = record.state or state
    if state is None:
        raise Damaged("it ends before the session's state")
    if unfinished:
        state = replace(state, status="error", error="the session's file ended in mid-record; its last change was lost")
    return Conversation(state, tuple(turns))


def _line(model: BaseModel) -> bytes:
    return model.model_dump_json(exclude_none=True).encode() + b"\n"

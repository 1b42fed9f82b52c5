"""The turns that a model is sent again. Their pictures and documents stay on disk between runs."""

import asyncio
from dataclasses import replace
from secrets import token_hex

from driver.assistant import prompts
from driver.assistant.conversation import Change, Conversation
from driver.assistant.steps import exchanges_so_far, masked
from driver.assistant.transcript import Transcript
from driver.config.secrets import Secrets
from driver.engine import history
from providers.messages import AssistantMessage, Message, Text, ToolMessage, ToolResult, Turn, UserMessage
from state.chat import TURN_FILE, KeptTurn

# Every request carries them, so only the newest turns that have media keep it.
TURNS_WITH_MEDIA = 4
_KEPT_OF_TOO_LONG = 2_000


async def recalled(conversation: Conversation, transcript: Transcript) -> list[Turn]:
    newest = _media_files(transcript)[-TURNS_WITH_MEDIA:]
    whole = {name: await conversation.read(name, TURN_FILE) for name in newest}
    return [whole.get(turn.with_media) or turn.messages for turn in transcript.turns]


async def keeping(turn: Turn, transcript: Transcript, secrets: Secrets) -> Change:
    """The change that adds it."""
    turn = [_masked(message, secrets) for message in turn]
    bare = list(map(_without_media, turn))
    if bare == turn:
        return Change(turn=KeptTurn(bare))
    name = f"turn-{token_hex(8)}.json"
    files: dict[str, bytes | None] = dict.fromkeys(_media_files(transcript)[-TURNS_WITH_MEDIA : 1 - TURNS_WITH_MEDIA])
    files[name] = await asyncio.to_thread(TURN_FILE.dump_json, turn)
    return Change(turn=KeptTurn(bare, name), files=files)


async def unfinished_turn(conversation: Conversation, transcript: Transcript) -> Turn:
    """The unanswered message and what was done about it, as a valid turn, for when another message follows."""
    message, state = transcript.message, conversation.state
    text = message.text
    # What made this request fail would make every later one fail.
    if state.cause == "refusal":
        text = "[a message that was refused]"
    elif state.cause == "no_room" and not transcript.turns and len(text) > _KEPT_OF_TOO_LONG:
        text = f"{text[:_KEPT_OF_TOO_LONG]}\n[the rest was too long]"
    prompt = UserMessage([Text(part) for part in (prompts.files_note(message.files), text) if part])
    # Named here too, for a model that is shown no tool calls.
    writes = dict.fromkeys(step.tool for step in transcript.steps_since_message() if step.writes)
    how = "the user stopped this answer" if state.status == "stopped" else "this answer failed"
    ending = f"[{how}{'; already called: ' * bool(writes)}{', '.join(writes)}]"
    said = "" if state.cause else transcript.said_since_message()
    return history.finished([prompt, *await exchanges_so_far(conversation, transcript)], f"{said}\n{ending}".lstrip())


def _media_files(transcript: Transcript) -> list[str]:
    return [turn.with_media for turn in transcript.turns if turn.with_media]


def _masked(message: Message, secrets: Secrets) -> Message:
    """What the model wrote on the way to its answer. The engine has masked the rest."""
    if isinstance(message, ToolMessage):
        return ToolMessage([replace(result, call=masked(result.call, secrets)) for result in message.results])
    if isinstance(message, UserMessage):
        return message
    safe = AssistantMessage(secrets.mask_content(message.text), [masked(call, secrets) for call in message.calls])
    return message if safe == replace(message, native=None) else safe


def _without_media(message: Message) -> Message:
    if isinstance(message, ToolMessage):
        return ToolMessage(list(map(_bare, message.results)))
    return history.limited_to((), message)


def _bare(result: ToolResult) -> ToolResult:
    notes = (f"[no longer attached: {media.name}]" for media in result.images)
    return replace(result, text="\n".join([result.text, *notes]), images=[])

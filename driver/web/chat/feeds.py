"""The list of a person's conversations, and one conversation as it goes on."""

import asyncio
import operator
from collections.abc import AsyncIterator, Iterator
from dataclasses import asdict
from itertools import takewhile
from typing import Any

from driver.assistant.conversation import Conversation, no_such_conversation
from driver.assistant.models import model_name
from driver.assistant.shelf import Shelf
from driver.assistant.stream import Stream
from driver.assistant.transcript import Transcript, Work
from driver.site.cache import FileCache
from driver.site.visitors import Person
from driver.web.api import Given, feed
from driver.web.chat.uploads import tag
from state.chat import Entry, FilesEntry, Node

# Seconds between items, once an answer's first words have gone out.
_STREAM_GAP = 0.04
_LIST_GAP = 0.05
_PIECE_CHARACTERS = 2**20


class Which(Given):
    id: str


class Feeds:
    def __init__(self, shelf: Shelf, cache: FileCache) -> None:
        self._shelf, self._cache = shelf, cache

    @feed
    async def conversations(self, who: Person) -> AsyncIterator[object]:
        sent = None
        async for _ in self._shelf.changed[who].changes(_LIST_GAP):
            listed = sorted(self._shelf.listed(who), key=lambda each: each.state.updated, reverse=True)
            if (rows := list(map(_row, listed))) != sent:
                yield (sent := rows)

    @feed
    async def conversation(self, who: Person, given: Which) -> AsyncIterator[object]:
        conversation = self._shelf.get(who, given.id)
        async with conversation.opened() as transcript:
            page = _Page(conversation, transcript, self._cache)
            async for _ in conversation.changed.changes():
                stream = conversation.stream
                blocks = await stream.blocks() if stream else []
                if conversation.is_gone:
                    raise no_such_conversation()
                if stream is conversation.stream and (item := page.update(stream, blocks)):
                    for piece in _in_pieces(item):
                        yield piece
                        await asyncio.sleep(0)
                    await asyncio.sleep(_STREAM_GAP if blocks else 0)


class _Page:
    """What one page has been sent."""

    def __init__(self, conversation: Conversation, transcript: Transcript, cache: FileCache) -> None:
        self._conversation, self._transcript, self._cache = conversation, transcript, cache
        self._state: dict[str, object] = {}
        self._edits = 0
        self._blocks: list[Node] = []

    def update(self, stream: Stream | None, blocks: list[Node]) -> dict[str, object] | None:
        transcript, state = self._transcript, _state(self._conversation, self._transcript)
        edited = transcript.edits[self._edits :]
        start = min(edited, default=len(transcript.entries))
        kept = 0 if edited else _in_common(blocks, self._blocks)
        if not edited and kept == len(blocks) == len(self._blocks) and state == self._state:
            return None
        entries = list(map(self._shown, transcript.entries[start:]))
        if stream and blocks:
            fields = {"time": stream.time, "model_name": stream.model_name, "final": False, "truncated": False}
            entries.append({"kind": "answer", "blocks": blocks[kept:], **fields})
        self._state, self._edits, self._blocks = state, len(transcript.edits), blocks
        return {"state": state, "start": start, "entries": entries, "kept": kept}

    def _shown(self, entry: Entry | Work) -> object:
        if not isinstance(entry, FilesEntry):
            return entry
        files = [asdict(file) | {"available": bool(self._cache.get(file.id))} for file in entry.files]
        return {"kind": "files", "files": files}


def _in_pieces(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A long conversation at once would take several times its size, and stop the event loop. Pages join them."""
    entries, start, size = item["entries"], 0, 0
    for index, entry in enumerate(entries):
        if size > _PIECE_CHARACTERS:
            yield item | {"entries": entries[start:index], "joins": start > 0, "more": True}
            start, size = index, 0
        size += len(getattr(entry, "text", ""))
    yield item | {"entries": entries[start:], "joins": True} if start else item


def _in_common(ours: list[Node], theirs: list[Node]) -> int:
    return sum(takewhile(bool, map(operator.is_, ours, theirs)))


def _row(conversation: Conversation) -> dict[str, object]:
    state = conversation.state
    return {
        "id": conversation.id,
        "title": state.title,
        "status": state.status,
        "updated": state.updated,
        "model_name": model_name(state.model),
    }


def _state(conversation: Conversation, transcript: Transcript) -> dict[str, object]:
    state, totals = conversation.state, conversation.totals
    counts = ("messages", "tool_calls", "input_tokens", "output_tokens", "seconds")
    context = {"context_tokens": state.context_tokens, "context_window": state.context_window}
    return _row(conversation) | {
        "error": state.error,
        "can_retry": state.unanswered and not state.is_busy,
        "can_compact": bool(transcript.turns) and not state.is_busy,
        "needs_room": state.cause == "no_room",
        "model": state.model or None,
        "reasoning": state.reasoning,
        "uploads": [tag(conversation, file) for file in conversation.uploads.tags()],
        "statistics": {name: getattr(totals, name) for name in counts} | context,
    }

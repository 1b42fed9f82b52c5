"""An answer as it arrives. It is rendered only while a page watches, and then only its unfinished end."""

import asyncio
import re
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from driver.assistant import markdown
from driver.config.secrets import Secrets
from driver.engine.history import well_formed
from state.chat import AnswerEntry, Node

_SHORT = 200  # characters that are parsed sooner than handed to a thread
# One long block, such as a table, is parsed again only when it has grown by this part, which keeps the work linear.
_LONG_BLOCK, _GROWTH = 2_000, 1 / 32
# Up to the end of Cyrillic: scripts that put no space between words must not be held back.
_WORD = "€" + "".join(letter for letter in map(chr, range(0x21, 0x530)) if not letter.isspace())
_LINE_END = re.compile(r"\r\n?|\n")

T = TypeVar("T")


class Stream:
    def __init__(self, time: datetime, model_name: str, secrets: Secrets) -> None:
        self.time, self.model_name, self._secrets = time, model_name, secrets
        self._pieces: list[str] = []
        self._taken = 0  # pieces that have gone into the tail
        self._tail = ""  # the text after the settled blocks
        self._parsed = 0  # its length when it was last parsed
        self._settled: list[Node] = []
        self._unsettled: list[Node] = []
        self._rendering = asyncio.Lock()

    def add(self, text: str) -> None:
        self._pieces.append(text)

    async def blocks(self) -> list[Node]:
        """One that has not changed is the same object as before."""
        async with self._rendering:
            self._tail += "".join(self._pieces[self._taken :])
            self._taken = len(self._pieces)
            grown = len(self._tail) - self._parsed
            if grown > (self._parsed * _GROWTH if self._parsed > _LONG_BLOCK else 0):
                await self._render()
            return self._settled + self._unsettled

    async def finished(self, answer: str | None = None, *, truncated: bool = False) -> AnswerEntry | None:
        """`answer` is the engine's, which has the last word. None if nothing was said."""
        text = answer or self._safe("".join(self._pieces)).strip()
        if not text:
            return None
        return AnswerEntry(self.time, await _parse(markdown.render, text), text, self.model_name, truncated)

    async def broken_off(self) -> AnswerEntry | None:
        self._pieces = [self._safe_so_far("".join(self._pieces))]
        self._taken = 1
        return await self.finished()

    async def _render(self) -> None:
        shown = self._safe_so_far(self._tail)
        blocks = await _parse(markdown.blocks, shown)
        # A block ends for good once another has begun, and a line that is still arriving may yet begin none.
        whole_lines = len(_LINE_END.findall(shown))
        last = max((index for index, block in enumerate(blocks) if block.line < whole_lines), default=0)
        if last:
            self._tail = _LINE_END.split(self._tail, blocks[last].line)[-1]
        self._settled += (block.node for block in blocks[:last])
        self._unsettled, self._parsed = [block.node for block in blocks[last:]], len(self._tail)

    def _safe(self, text: str) -> str:
        return self._secrets.mask_content(well_formed(text))

    def _safe_so_far(self, text: str) -> str:
        """Half a key cannot be recognised, so a word waits for its end, and as many words as a secret has.

        Holding back only what begins like a secret would let a reader spell one out.
        """
        text = self._safe(text).rstrip(_WORD)
        for _ in range(self._secrets.most_words - 1):
            text = text.rstrip().rstrip(_WORD)
        return text


async def _parse(parse: Callable[[str], T], text: str) -> T:
    return parse(text) if len(text) <= _SHORT else await asyncio.to_thread(parse, text)

"""A file's text, masked before anything pages or searches it."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from driver.config.secrets import Secrets
from driver.site.files.reach import Reach
from driver.site.redaction import STAMP, without_conversations, without_secrets
from resolvers.errors import Unavailable
from resolvers.limits import MB

MAX_FILE_MB = 1024
BLOCK = 1 << 20
MAX_LINE = 4 << 20
_NOT_TEXT = "it is not UTF-8 text; save the file as UTF-8"
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


@contextmanager
def saved_text(reach: Reach, path: Path, *, is_log: bool = False) -> Iterator[TextIO]:
    """Every line ends in LF. Nobody can save a log again, so what is not UTF-8 in one is marked, and not refused."""
    with reach.open(path) as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_MB * MB:
            raise Unavailable(f"it is larger than {MAX_FILE_MB} MB")
        if b"\0" in file.peek(1024)[:1024]:
            raise Unavailable(_NOT_TEXT)
        try:
            yield io.TextIOWrapper(file, "utf-8-sig", "replace" if is_log else "strict")
        except UnicodeDecodeError:
            raise Unavailable(_NOT_TEXT) from None


def is_named_as_log(name: str, real: Path) -> bool:
    return any(".log" in each.name.lower() or "logs" in each.parts[-3:] for each in (Path(name), real))


def printable(line: str) -> str:
    return _CONTROL.sub("\ufffd", line)


@dataclass(frozen=True)
class Document:
    name: str
    open: Callable[[], AbstractContextManager[TextIO]]
    secrets: Secrets | None  # None for text that is masked already
    is_log: bool = False

    def count_lines(self) -> int:
        with self.open() as file:
            return sum(block.count("\n") for block in _blocks(file))

    def lines(self, skip: int = 0, needle: str = "") -> Iterator[tuple[int, str]]:
        """Numbered from 1. Masking is the slow part, so stretches without the lower-case `needle` are left out."""
        end, block, is_log = 0, "", self.is_log
        with self.open() as file:
            for raw in _blocks(file):
                is_log = is_log or (not end and bool(re.match(STAMP, raw)))
                block = without_conversations(raw, block) if is_log else raw
                start, end = end, end + block.count("\n")
                # A needle that could match a mask would tell what else the stretch holds.
                if end > skip and (not needle or "*" in needle or needle in block.lower()):
                    lines = self._masked(block, is_log).split("\n")[max(0, skip - start) : -1]
                    yield from enumerate(lines, max(start, skip) + 1)

    def _masked(self, text: str, is_log: bool) -> str:
        if self.secrets is None:
            return text
        return without_secrets(self.secrets.mask(text) if is_log else self.secrets.mask_content(text))


def _blocks(file: TextIO) -> Iterator[str]:
    """Whole lines, so that no secret is split."""
    while block := file.read(BLOCK):
        block += (rest := file.readline(MAX_LINE))
        if len(rest) == MAX_LINE and not rest.endswith("\n"):
            while (dropped := file.readline(BLOCK)) and not dropped.endswith("\n"):
                pass
            block = block[: max(map(block.rfind, ' \n",')) + 1] + "[the rest of this line is too long to read]"
        yield block if block.endswith("\n") else block + "\n"

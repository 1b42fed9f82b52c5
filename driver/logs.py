"""The log, on standard error and in daily files: one line a message, without secrets."""

import asyncio
import logging
import os
import queue
import re
import textwrap
import traceback
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from datetime import UTC, date, datetime
from itertools import groupby
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path

from state import disk
from state.daily import DailyFiles, Part
from state.home import logs_folder
from state.outage import Outage

log = logging.getLogger(__name__)

MAX_BYTES = 100_000_000

_PACKAGES = ("datapoints", "driver", "providers", "resolvers", "state")
_BACKLOG = 10_000
_LINES_AT_ONCE = 200
_MAX_LENGTH = 2_000
_WRITE_DEADLINE = 5
_PRIORITIES = {logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6, logging.NOTSET: 7}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def journal_mark(level: int) -> str:
    """What gives a line on standard error its priority, if that is systemd's journal."""
    with suppress(OSError):
        status = os.fstat(2)
        if os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}":
            return next(f"<{priority}>" for least, priority in _PRIORITIES.items() if level >= least)
    return ""


class _Formatter(logging.Formatter):
    def __init__(self, mask: Callable[[str], str]) -> None:
        # The journal keeps the time and the level itself.
        super().__init__("%(message)s" if journal_mark(logging.INFO) else "%(asctime)s %(levelname)s %(message)s")
        self._mask = mask

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler's wording would be reused
        return textwrap.indent(super().format(record), journal_mark(record.levelno))

    def formatMessage(self, record: logging.LogRecord) -> str:
        record.message = _CONTROL.sub(" ", self._mask(_message(record))[:_MAX_LENGTH])
        return super().formatMessage(record)

    def formatException(self, ei: "logging._SysExcInfoType") -> str:
        return self._mask("".join(_trace(ei[1], set())).rstrip())


def _message(record: logging.LogRecord) -> str:
    """After its first words, asyncio quotes the failed task's exception or the callback's arguments."""
    text = record.getMessage()
    return re.split(r"[\n(]", text, maxsplit=1)[0] if record.name == "asyncio" and record.exc_info else text


def _trace(error: BaseException | None, seen: set[int]) -> Iterator[str]:
    """Causes first. The exceptions' own messages are left out, since they may quote a prompt."""
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for cause in error.__cause__ or error.__context__, *members:
        yield from _trace(cause, seen)
    yield "Traceback (most recent call last):\n"
    yield from traceback.format_tb(error.__traceback__)
    reason = f": {error.strerror}" if isinstance(error, OSError) and error.strerror else ""
    yield f"{type(error).__name__}{reason}\n"


class _Backlog(QueueHandler):
    """If nobody reads standard error, messages are lost and the driver goes on."""

    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            super().enqueue(record)


@contextmanager
def logging_to_stderr(level: str, mask: Callable[[str], str]) -> Iterator[None]:
    backlog: queue.Queue[logging.LogRecord] = queue.Queue(_BACKLOG)
    handler = _Backlog(backlog)
    handler.setFormatter(_Formatter(mask))
    writer = QueueListener(backlog, logging.StreamHandler())
    logging.getLogger().addHandler(handler)
    logging.captureWarnings(True)
    # Libraries stay at warnings: below that, the SDKs log whole requests.
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(level.upper())
    writer.start()
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        with suppress(queue.Full):
            writer.stop()


class LogFiles(logging.Handler):
    """Lines are in UTC, so that they sort, and name the part of the driver that wrote them."""

    def __init__(
        self, home: Path, days: int, level: str, mask: Callable[[str], str], clock: Callable[[], datetime]
    ) -> None:
        super().__init__(level.upper())
        self.files = DailyFiles(logs_folder(home), ".log", days, MAX_BYTES)
        self.lost = 0
        self._mask, self._clock = mask, clock
        self._lines: deque[str] = deque()
        self._thread = ThreadPoolExecutor(1, "log")
        self._part: Part | None = None
        self._is_due, self._outage = False, Outage("log")

    @asynccontextmanager
    async def keeping(self) -> AsyncIterator[None]:
        with ExitStack() as stack:
            stack.callback(self._thread.shutdown, wait=False)
            for logger in map(logging.getLogger, _PACKAGES):
                if not logger.isEnabledFor(self.level):
                    stack.callback(logger.setLevel, logger.level)
                    logger.setLevel(self.level)
            logging.getLogger().addHandler(self)
            try:
                yield
            finally:
                logging.getLogger().removeHandler(self)
                await self.written()

    async def written(self) -> None:
        await asyncio.wait([asyncio.wrap_future(self._thread.submit(self._write))], timeout=_WRITE_DEADLINE)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            if len(self._lines) < _BACKLOG:
                self._lines.append(self._line(record))
            else:
                self.lost += 1
            if not self._is_due:
                self._is_due = True
                self._thread.submit(self._write)
        except Exception:
            self.handleError(record)

    def _line(self, record: logging.LogRecord) -> str:
        text = self._mask(_message(record))[:_MAX_LENGTH]
        # An exception's own message may quote a prompt.
        if record.exc_info and (error := record.exc_info[1]):
            places = [
                f" in {Path(f.filename).name}, line {f.lineno}" for f in traceback.extract_tb(error.__traceback__)
            ]
            text += f" ({type(error).__name__}{''.join(places[-1:])})"
        time = self._clock().astimezone(UTC).replace(tzinfo=None).isoformat(timespec="milliseconds")
        return f"{time}Z {record.levelname} [{record.name}] {_CONTROL.sub(' ', text)}\n"

    def _write(self) -> None:
        """What cannot be written waits, and is tried again with the next line."""
        self._is_due = False
        while self._lines:
            first = [self._lines[index] for index in range(min(len(self._lines), _LINES_AT_ONCE))]
            lines = list(next(groupby(first, lambda line: line[:10]))[1])
            try:
                (path := self._path_for(date.fromisoformat(lines[0][:10]))).touch(0o600)
                disk.append(path, "".join(lines).encode(errors="replace"), sync=False)
            except OSError as error:
                self._part = None
                self._outage.begin(error)
                return
            for _ in lines:
                self._lines.popleft()
        self._outage.end()

    def _path_for(self, day: date) -> Path:
        # One of no size has been moved or deleted, and perhaps its folder too.
        if not self._part or self._part.day != day or not 0 < self._part.size < self.files.part_bytes:
            self._part = self.files.part_for(day)
            self.files.prune(self._part)
        return self._part.path

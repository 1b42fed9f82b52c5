"""The grammar of cam: and file: tokens."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from resolvers.errors import Unavailable

PERIOD_FRAMES = 4
# The letters of scripts that put spaces between words. In others, a token may touch the text around it.
_WORD = "A-Za-z0-9_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f"
CAMERA_NAME = rf"(?:[{_WORD}-][{_WORD}.-]*)?[{_WORD}]"
# Wider than a valid time, so that 2026-07-14 or 10min is reported instead of being read as a number of seconds.
_TIME = r"[0-9](?:[A-Za-z0-9_]|[-+:.][0-9])*+"
_WHEN = rf"{_TIME}(?:\.\.{_TIME}(?:/[0-9]+)?)?"
_CAMERA = rf"cam:(?P<camera>{CAMERA_NAME})(?::(?P<when>{_WHEN}))?"
# Separators are taken in, so that file:a/b is refused instead of attaching a.
_IN_FILE = r"\w\u0300-\u036f/\\-"  # a Mac writes an accent as a character of its own
_FILE = rf"file:(?P<file>[.{_IN_FILE}]*[{_IN_FILE}])"
_TOKEN = re.compile(rf"(?<![{_WORD}.-])(?:{_CAMERA}|{_FILE})")
_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class CameraToken:
    name: str
    when: str | None = None

    @property
    def is_period(self) -> bool:
        return ".." in (self.when or "")

    @property
    def frames(self) -> int:
        """The most that it attaches."""
        if not self.is_period:
            return 1
        count = re.search(r"/([0-9]+)$", self.when or "")
        return max(1, int(count[1][:9])) if count else PERIOD_FRAMES


@dataclass(frozen=True, slots=True)
class FileToken:
    name: str
    any_path: bool = False


Token = CameraToken | FileToken


def split_prompt(text: str) -> list[str | Token]:
    pieces: list[str | Token] = []
    position = 0
    for match in _TOKEN.finditer(text):
        token = FileToken(match["file"]) if match["file"] else CameraToken(match["camera"], match["when"])
        pieces += text[position : match.start()], token
        position = match.end()
    return [*pieces, text[position:]]


def split_staged(value: str) -> list[str]:
    return [item for item in map(str.strip, value.split(",")) if item]


def parse_staged(item: str) -> Token:
    if not item.startswith("cam:"):
        return FileToken(item, any_path=True)
    name, separator, when = item.removeprefix("cam:").partition(":")
    return CameraToken(name, when if separator else None)


def parse_time(when: str, now: datetime, zone: tzinfo) -> datetime:
    """In UTC. A local time that occurs twice means the first."""
    try:
        if when.isdecimal():
            return now.astimezone(UTC) - timedelta(seconds=int(when))
        if _INSTANT.fullmatch(when):
            instant = datetime.fromisoformat(when)
            return instant.replace(tzinfo=instant.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise Unavailable(f"invalid time: {when} (use seconds ago, or yyyy-MM-ddTHH:mm:ss)")


def parse_period(when: str, now: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """The earlier time first, in whichever order they are written."""
    one, _, other = re.sub(r"/[0-9]+$", "", when).partition("..")
    start, end = sorted((parse_time(one, now, zone), parse_time(other, now, zone)))
    return start, end

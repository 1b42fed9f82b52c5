"""The kinds of field that a task's answer has, as they are written in aigen.ini."""

import re
from dataclasses import dataclass
from decimal import Decimal

from driver.config.values import QUOTES

UNKNOWN = "unknown"
MAX_CHOICES = 100
MAX_TEXT = 12_000
_USUAL_TEXT = 255  # what a Home Assistant state holds
_BOUND = r"[-+]?[0-9]{1,15}(?:\.[0-9]{1,15})?"
_NUMBER = re.compile(
    rf"(?:(?:from )?(?P<low>{_BOUND})? ?(?:\.\.|…|\bto\b) ?(?P<high>{_BOUND})?)? ?"
    r"(?P<unit>(?!(?:from|to)\b)[^\s\d.,#\"'(\[+\-\u2013\u2212][^\s,#]{0,15}(?: [^\s\d,#]{1,15})?)?",
    re.IGNORECASE,
)
_EXAMPLES = "boolean, number 0..100 kWh, integer 0..20, choice open, closed, or text 200"


@dataclass(frozen=True, slots=True)
class Boolean:
    pass


@dataclass(frozen=True, slots=True)
class Number:
    whole: bool = False
    low: Decimal | None = None
    high: Decimal | None = None
    unit: str = ""


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Words:
    longest: int = _USUAL_TEXT


Kind = Boolean | Number | Choice | Words


@dataclass(frozen=True, slots=True)
class TaskField:
    name: str
    kind: Kind
    description: str = ""


def parse_kind(text: str) -> Kind:
    """Raises ValueError."""
    word, rest = re.split(r"[:,]? |:|$", " ".join(text.split()), maxsplit=1)
    if re.search(r"(^| )#", rest):
        raise ValueError("a comment needs a line of its own")
    match word.lower():
        case "boolean" | "bool" if not rest:
            return Boolean()
        case "number" | "integer":
            return _number(rest, whole=word.lower() == "integer")
        case "choice":
            return _choice(rest)
        case "text":
            return _words(rest)
    raise ValueError(f"expected a kind such as {_EXAMPLES}")


def _number(text: str, *, whole: bool) -> Number:
    # In 0..1e3 and 0..10k, what follows the digits is no unit.
    if not (match := _NUMBER.fullmatch(text)) or re.search(r"\d([eE][-+]?\d|[kKM]\b)", text):
        raise ValueError("expected a range, a unit or both, such as 0..100, -20..45.5 °C, 0.. or kWh")
    low, high = (Decimal(bound) if bound else None for bound in match.group("low", "high"))
    if low is not None and high is not None and low >= high:
        raise ValueError("expected a range that goes from the lower number to the higher")
    if whole and any(bound % 1 for bound in (low, high) if bound):
        raise ValueError("expected a range of whole numbers; for decimals, write number")
    return Number(whole, low, high, match["unit"] or "")


def _choice(text: str) -> Choice:
    options = tuple(filter(None, map(str.strip, re.split(r"[,|;]", text))))
    folded = {option.casefold() for option in options}
    if not 2 <= len(options) <= MAX_CHOICES or any(
        len(option) > 64 or option[0] in QUOTES + "[(" for option in options
    ):
        raise ValueError(f"expected 2 to {MAX_CHOICES} short choices without quotes, such as choice open, closed")
    if len(folded) < len(options):
        raise ValueError("a choice is there twice")
    if UNKNOWN in folded:
        raise ValueError(f"every field can read {UNKNOWN} already; leave it out, or use another word")
    return Choice(options)


def _words(text: str) -> Words:
    if not re.fullmatch(r"[0-9]{0,5}", text) or not 0 < (longest := int(text or _USUAL_TEXT)) <= MAX_TEXT:
        raise ValueError(f"expected the most characters, up to {MAX_TEXT}, such as text 200")
    return Words(longest)

"""What an `expect` line says: its grammar, and its comparisons."""

import operator
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from datapoints.lines import parse_value
from datapoints.names import parse_name
from datapoints.refusal import excerpt

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_UNITS = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
_NO_BREAK_SPACES = str.maketrans("\u00a0\u202f", "  ")  # they look the same in a report
_NUMBER = re.compile(r"([-+]?(?:[0-9]++\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?)%?")
_DURATION = re.compile(rf"([0-9]{{1,9}}(?:\.[0-9]+)?)\s*({'|'.join(_UNITS)})s?")
_PERIOD = re.compile(r'\s(within|for)\s+([-.]?[0-9]\S*(?<!")(?:\s+[a-z]+)?)$', re.IGNORECASE)
_EXPECTATION = re.compile(
    r"""(?P<name>[^\s=<>]+?) (?=\s|[=<>]|!=|$) \s*+
        (?: (?P<verb>becomes|stays|is\s+now|changes|does\s+not\s+change) (?:\s++|$) )?
        (?P<operator>==|[!<>]?=|[<>]|(?:contains|matches)(?=\s|$))? \s*+
        (?P<value>.*)""",
    re.IGNORECASE | re.VERBOSE,
)
_FORMS = "=, !=, <, >, <=, >=, contains, matches, becomes, is now, stays, changes or does not change"

Kind = Literal["comes", "becomes", "is now", "stays"]
_KINDS: dict[str, Kind] = {
    "": "comes",
    "becomes": "becomes",
    "changes": "becomes",
    "is now": "is now",
    "stays": "stays",
    "does not change": "stays",
}


class Unreadable(Exception):
    """A line that is no command. The message says how to put it right."""


@dataclass(frozen=True)
class Condition:
    operator: str
    value: str

    def holds(self, value: str | None) -> bool:
        """A datapoint that does not exist meets no condition, so that a mistyped name cannot pass."""
        if value is None:
            return False
        seen, wanted = (unicodedata.normalize("NFC", text).translate(_NO_BREAK_SPACES) for text in (value, self.value))
        if self.operator == "contains":
            return wanted.casefold() in seen.casefold()
        if self.operator == "matches":
            return re.search(wanted, seen) is not None
        left, right = _NUMBER.fullmatch(seen), _NUMBER.fullmatch(wanted)
        if self.operator in _ORDERINGS:
            return bool(left and right and _ORDERINGS[self.operator](Decimal(left[1]), Decimal(right[1])))
        return (Decimal(left[1]) == Decimal(right[1]) if left and right else seen == wanted) == (self.operator == "=")


@dataclass(frozen=True)
class Expect:
    name: str
    kind: Kind
    condition: Condition | None  # None for `changes` and `does not change`
    seconds: float | None  # None for the default


def parse_duration(text: str) -> float:
    if not (match := _DURATION.fullmatch(text.lower())):
        raise Unreadable(f"{excerpt(text)} is not a duration: write it as 500ms, 2.5s, 5m or 1h")
    return float(match[1]) * _UNITS[match[2]]


def parse_expectation(text: str) -> Expect:
    period = _PERIOD.search(text)
    if not (match := _EXPECTATION.fullmatch(text[: period.start()].rstrip() if period else text)):
        raise Unreadable("write it as: expect NAME = VALUE")
    name, verb = parse_name(match["name"]), " ".join((match["verb"] or "").lower().split())
    if name.startswith("$") and text[len(name) :].startswith("!="):
        raise Unreadable(f"a variable's name may end in !, so write `{name}! = ` or `{name} != `")
    if not verb and not match["operator"]:
        raise Unreadable(f"after the name {excerpt(name)} comes one of: {_FORMS}")
    kind, condition = _KINDS[verb], None
    if "change" not in verb:
        condition = _condition((match["operator"] or "=").lower().replace("==", "="), match["value"])
    elif match["operator"] or match["value"]:
        raise Unreadable(f"`{verb}` takes no value; `{kind}` does")
    if period and period[1].lower() != {"stays": "for", "is now": None}.get(kind, "within"):
        raise Unreadable(
            "`for` goes with stays and does not change, `is now` takes no time, and the others take `within`; "
            "if these words are part of the value, put it in quotes"
        )
    return Expect(name, kind, condition, parse_duration(period[2]) if period else None)


def _condition(comparison: str, text: str) -> Condition:
    if not text:
        raise Unreadable('the value is missing; the empty one is ""')
    if comparison in _ORDERINGS and not _NUMBER.fullmatch(parse_value(text)):
        raise Unreadable(f"{comparison} needs a number such as 21.5, and {excerpt(text)} is none")
    if text[0] in "=<>":
        raise Unreadable(f"{excerpt(comparison + text[0])} is not one of: {_FORMS}")
    if comparison != "matches":
        return Condition(comparison, parse_value(text))
    # Not read as JSON, where \b would be a backspace.
    expression = text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
    try:
        re.compile(expression)
    except (re.error, OverflowError, RecursionError) as error:
        raise Unreadable(f"{excerpt(expression)} is not a regular expression: {error}") from None
    return Condition(comparison, expression)

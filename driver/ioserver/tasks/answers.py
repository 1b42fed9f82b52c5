"""Reads a model's answer into typed values. What has one meaning is taken, and nothing is guessed."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal

from datapoints.values import encodable
from driver.config.task_fields import UNKNOWN, Boolean, Choice, Kind, Number, TaskField, Words
from driver.ioserver.tasks.wording import expected

Value = bool | Decimal | str | None  # None: it cannot tell

_FENCED = re.compile(r"```(?:json5?|javascript|\w*(?=\n))?(.*)```", re.DOTALL | re.IGNORECASE)
_TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_CANNOT_TELL = re.compile(
    rf"{UNKNOWN}|null|unclear|unsure|not sure|(i )?((cannot|can.t|can not) tell|(do not|don.t) know)|"
)
_NUMERAL = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)"
_MOST_DIGITS = 30


class Invalid(Exception):
    """The message says what was expected. It quotes nothing of the answer, so it is fit for the log."""


class TooWordy(Invalid):
    """Its only fault is that texts are too long, which casts no doubt on the other `values`."""

    def __init__(self, message: str, values: dict[str, Value]) -> None:
        super().__init__(message)
        self.values = values


def read_answer(fields: Sequence[TaskField], answer: str) -> dict[str, Value]:
    given = _by_field(fields, _parsed(answer))
    values, faulty = {}, []
    for field in fields:
        try:
            values[field.name] = _value(field.kind, _sole(given[field.name]))
        except (KeyError, Invalid):
            faulty.append(field)
    if not faulty:
        return values
    faults = "; ".join(f'"{field.name}" must be {expected(field.kind)}' for field in faulty)
    if values and all(isinstance(f.kind, Words) and isinstance(given.get(f.name), str) for f in faulty):
        raise TooWordy(faults, values)
    raise Invalid(faults)


def fault_in(fields: Sequence[TaskField], answer: str) -> str:
    try:
        read_answer(fields, answer)
    except Invalid as invalid:
        return str(invalid)
    return ""


def _parsed(answer: str) -> object:
    text = answer.strip()
    text = fenced[1].strip() if (fenced := _FENCED.fullmatch(text)) else text
    try:
        return _sole(json.loads(text, parse_float=Decimal, parse_int=Decimal, object_pairs_hook=_unambiguous))
    except (ValueError, ArithmeticError, RecursionError):
        if listed := re.fullmatch(r"\[\s*'([^']*)'\s*\]", text):
            return listed[1]
    if not text or text[0] == "[" or "{" in text or "```" in text:
        raise Invalid("it must be one JSON object, and nothing else")
    return text


def _unambiguous(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if found.setdefault(key.strip().lower(), value) != value:
            raise Invalid("it must have each key once")
    return found


def _sole(value: object) -> object:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _by_field(fields: Sequence[TaskField], given: object) -> dict[str, object]:
    names = [field.name for field in fields]
    if isinstance(given, dict):
        # Another key, such as "error": "no image", may take back what the rest says.
        if given.keys() <= set(names):
            return given
    elif len(names) == 1 or given is None or (isinstance(given, str) and _CANNOT_TELL.fullmatch(_plain(given))):
        return dict.fromkeys(names, given)
    raise Invalid(f"it must be one JSON object, with only the keys {', '.join(map(json.dumps, names))}")


def _plain(text: str) -> str:
    return " ".join(text.split()).lstrip(" \"'`*").rstrip(" \"'`*.!").casefold()


def _value(kind: Kind, given: object) -> Value:
    if given is None:
        return None
    if not isinstance(given, bool | Decimal | str):
        raise Invalid
    word = _plain(str(given))
    if isinstance(kind, Choice):
        exact = [option for option in kind.options if option == given]
        if len(meant := exact or [option for option in kind.options if _plain(option) == word]) == 1:
            return meant[0]
    if _CANNOT_TELL.fullmatch(word):
        return None
    match kind:
        case Boolean() if word in _TRUTH:
            return _TRUTH[word]
        case Number():
            return _number(kind, given, word)
        case Words(longest) if not isinstance(given, bool) and len(text := str(given).strip()) <= longest:
            return encodable(text)
    raise Invalid


def _number(kind: Number, given: object, word: str) -> Decimal:
    if not isinstance(given, Decimal):
        # The unit is compared as it was written, since MW is not mW.
        numeral = re.fullmatch(rf"({_NUMERAL}) ?(?:{re.escape(kind.unit.casefold())})?", word, re.ASCII)
        if not numeral or (numeral[1] != word and kind.unit not in str(given)):
            raise Invalid
        given = Decimal(numeral[1])
    if max(abs(given.adjusted()), len(given.as_tuple().digits)) > _MOST_DIGITS:
        raise Invalid
    is_outside = (kind.low is not None and given < kind.low) or (kind.high is not None and given > kind.high)
    if is_outside or (kind.whole and given != int(given)):
        raise Invalid
    return Decimal(int(given)) if given == int(given) else Decimal(f"{given:f}".rstrip("0"))

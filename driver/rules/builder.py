"""Turns what the grammar recognises into conditions and actions, and checks what a grammar cannot."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from lark import Token, Transformer, v_args

from datapoints.names import parse_name
from datapoints.refusal import Refused, excerpt
from driver.rules import reference, values
from driver.rules.conditions import (
    TIME,
    Chain,
    Comparison,
    Condition,
    Moment,
    Not,
    Part,
    Reference,
    is_built_in,
    timer_topic,
)
from driver.rules.problems import Fault
from driver.rules.rule import Action, Calculate, Log, SetTimer, Value, Wait, Write, ui_name

MAX_NESTING = 32
NO_UNEQUAL = "there is no !=: expected NOT before the comparison"

_ESCAPE = re.compile(r'\\(["\\n])')
_HHMM = re.compile(r"(?:[01]\d|2[0-3])[0-5]\d|2400")
_SINGLE_QUOTES = "'\u2018\u2019"
# In a value's outline.
_SUM = re.compile(r"(?:\$|[\d.]+)(?: ?[-+*/%] ?(?:\$|[\d.]+))+")
_PLUS = re.compile(r'[$"] \+ ')

Parts = list[Token | Reference]


@v_args(inline=True)
class Builder(Transformer[Token, Any]):
    def event(self, first: Condition, *rest: Any) -> Condition:
        pairs = tuple((join.lower(), term) for join, term in zip(rest[::2], rest[1::2], strict=True))
        return _shallow(Chain(first, pairs)) if pairs else first

    def negation(self, inner: Condition) -> Condition:
        return _shallow(Not(inner))

    def moment(self, keyword: Token) -> Condition:
        return Moment(keyword.upper())

    def time(self, comparison: Token | None, operand: Token | Reference | None) -> Condition:
        if isinstance(operand, Token) and not _HHMM.fullmatch(_unquoted(operand)):
            raise Fault("syntax", "expected a time of day as four digits, such as 0730", operand.line)
        return self.test(Reference(TIME), comparison, operand)

    def timer_event(self, name: str) -> Condition:
        return Moment(timer_topic(name))

    def test(self, subject: Reference, comparison: Token | None, operand: Token | Reference | None) -> Condition:
        if comparison is None or operand is None:
            return Moment(subject.name)
        _check_quotes([operand])
        if subject.name.endswith("!") and subject.name[0] != "$":
            raise Fault("syntax", NO_UNEQUAL, comparison.line)
        if comparison != "=" and isinstance(operand, Token) and values.number(_unquoted(operand)) is None:
            raise Fault("syntax", f"expected a number, a $variable or IO name after {comparison}", comparison.line)
        return Comparison(subject.name, str(comparison), _part(operand))

    def actions(self, *actions: Action) -> tuple[Action, ...]:
        return actions

    def command(self, *children: Any) -> Action:
        names = tuple(child.name for child in children if isinstance(child, Reference))
        equals, parts, *items = children[len(names) :]
        if items and not all(name.endswith(".attach") for name in names):
            found = excerpt(items[0][1:].strip(), 32)
            raise Fault("syntax", f"expected an action after the comma, found {found}; quote a value that has commas")
        if len(parts) == 1 and _is_word(parts[0]) and parts[0].upper() == "FLIP":
            return Write(equals.line, names, None)
        return Write(equals.line, names, (*_value(parts), *(f", {item[1:].strip()}" for item in items)))

    def calculation(self, variable: Reference, operation: Any, parts: Parts) -> Action:
        if operation in ("+", "-") and parts == [str(operation)] and _is_word(parts[0]):
            raise Fault("syntax", f"there is no {operation * 2}: expected {operation} 1", operation.line)
        return Calculate(operation.line, variable.name, operation.lower(), _value(parts))

    def ui_set(self, *children: Any) -> Action:
        *attributes, equals, parts = children
        return Write(equals.line, tuple(ui_name(attribute.name) for attribute in attributes), _value(parts))

    def log(self, equals: Any, parts: Parts) -> Action:
        return Log(equals.line, _value(parts))

    def wait(self, keyword: Any, *rest: Any) -> Action:
        return Wait(keyword.line, _seconds(rest[-1], keyword.line))

    def set_timer(self, *children: Any) -> Action:
        names = tuple(child for child in children if type(child) is str)
        _, verb, *parts = children[len(names) :]
        return SetTimer(verb.line, names, verb.lower(), _seconds(parts[0], verb.line) if parts else ())

    def value(self, *parts: Token | Reference) -> Parts:
        """What other languages would calculate or skip must not quietly become text."""
        words = [part for part in parts if isinstance(part, Token) and _is_word(part)]
        outline = " ".join(map(_outline, parts))
        if ("$" in outline and _SUM.fullmatch(outline)) or _PLUS.search(outline):
            advice = "as in $a = $b, $a + 1; text is joined without +, and a sign that is text goes in quotes"
            raise Fault("syntax", f"expected one operation an action, {advice}", words[0].line)
        if "//" in words:
            raise Fault("syntax", "expected # before a comment, found //", words[0].line)
        _check_quotes(parts)
        return list(parts)

    def name(self, token: Token) -> Reference:
        try:
            return Reference(parse_name(_unquoted(token)))
        except Refused as refusal:
            raise Fault("syntax", str(refusal), token.line) from None

    def timer(self, token: Token) -> str:
        self.name(token)
        return _unquoted(token)

    def built_in(self, token: Token) -> Reference:
        if token.upper() not in reference.BUILT_INS:
            known = ", ".join(reference.BUILT_INS)
            raise Fault("unsupported", f"{excerpt(str(token))} is not supported; the built-ins are {known}", token.line)
        return Reference(token.lower())


def _is_word(part: Token | Reference) -> bool:
    return isinstance(part, Token) and part.type != "STRING"


def _check_quotes(parts: Sequence[Token | Reference]) -> None:
    """Single ones would be part of the text, and a comparison with that would never hold."""
    first, last = parts[0], parts[-1]
    if isinstance(first, Token) and first[0] in _SINGLE_QUOTES and str(last)[-1] in _SINGLE_QUOTES:
        raise Fault("syntax", f'expected a plain " in place of {first[0]}', first.line)


def _outline(part: Token | Reference) -> str:
    """The clock counts as quoted text, since a date has dashes or slashes."""
    if isinstance(part, Reference):
        return '"' if is_built_in(part.name) else "$"
    return str(part) if _is_word(part) else '"'


def _unquoted(token: Token) -> str:
    return str(token) if _is_word(token) else _ESCAPE.sub(lambda match: match[1].replace("n", "\n"), token[1:-1])


def _part(part: Token | Reference) -> Part:
    return _unquoted(part) if isinstance(part, Token) else part


def _value(parts: Parts) -> Value:
    """Parts are joined as they are, but bare words keep a space between them."""
    value = [_part(parts[0])]
    for before, after in pairwise(parts):
        value.append(f" {after}" if _is_word(before) and _is_word(after) else _part(after))
    return tuple(value)


def _seconds(parts: Parts, line: int) -> Value:
    value = _value(parts)
    if not any(isinstance(part, Reference) for part in value):
        try:
            values.seconds("".join(map(str, value)))
        except Fault as fault:
            raise Fault("syntax", str(fault), line) from None
    return value


def _shallow(condition: Condition) -> Condition:
    if _depth(condition) > MAX_NESTING:
        raise Fault("syntax", f"expected at most {MAX_NESTING} levels of brackets and NOT")
    return condition


def _depth(condition: Condition) -> int:
    match condition:
        case Not(inner):
            return 1 + _depth(inner)
        case Chain(first, rest):
            return 1 + max(_depth(first), *(_depth(term) for _, term in rest))
    return 0

"""Attributes that start with =, such as =io("hall.temp") > 25 ? "bad" : "good". Every value is text, or missing."""

import math
import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

from datapoints.names import parse_name
from datapoints.refusal import Refused, excerpt

MAX_LENGTH = 1000
MAX_TOKENS = 200
MAX_NESTING = 16
NUMBER = re.compile(r"[-+]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})")
_FALSE = re.compile(r"|false|off|[-+]?0+(\.0*)?%?", re.IGNORECASE)
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[0-9]*\.?[0-9]+|\$[\w.]+(?:!(?!=))?|\w+|[<>=!]=|&&|\|\||\?\?|\S""")
_LEVELS = (("??",), ("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/"))
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SUMS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}

Value = str | None


class Sources(Protocol):
    def datapoint(self, name: str) -> Value: ...
    def attribute(self, object_id: str, name: str) -> Value: ...


Term = Callable[[Sources], Value]


def is_binding(text: str) -> bool:
    return text.startswith("=")


def is_true(value: Value) -> bool:
    return value is not None and not _FALSE.fullmatch(value.strip())


class Binding:
    """What it reads is written out in it, so no value can make it read anything else."""

    def __init__(self, text: str) -> None:
        """Raises Refused."""
        tokens = _TOKEN.findall(text[1:]) if len(text) <= MAX_LENGTH else None
        if tokens is None or len(tokens) > MAX_TOKENS:
            raise Refused("limit", f"a binding has up to {MAX_LENGTH} characters and {MAX_TOKENS} parts")
        self._rest: list[str] = ["", *reversed(tokens)]
        self._nesting = 0
        self.datapoints: set[str] = set()
        self.object_ids: set[str] = set()
        self.value = self._choice()
        if self._rest[-1]:
            raise self._expected("an operator, such as + or ==")

    def _choice(self) -> Term:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise Refused("limit", f"a binding nests up to {MAX_NESTING} deep")
        term = self._operation(0)
        if self._take("?"):
            yes = self._choice()
            self._require(":")
            term = _chosen(term, yes, self._choice())
        self._nesting -= 1
        return term

    def _operation(self, level: int) -> Term:
        if level == len(_LEVELS):
            return self._operand()
        term = self._operation(level + 1)
        while sign := self._take(*_LEVELS[level]):
            term = _joined(sign, term, self._operation(level + 1))
        return term

    def _operand(self) -> Term:
        token = self._rest[-1]
        if self._take("!"):
            return _chosen(self._operand(), _constant("false"), _constant("true"))
        if self._take("-"):
            return _joined("-", _constant("0"), self._operand())
        if self._take("("):
            term = self._choice()
            self._require(")")
            return term
        if self._take("io", "ui", "round"):
            self._require("(")
            term = self._call(token)
            self._require(")")
            return term
        if token.startswith("$") and token != "$":
            return self._datapoint(self._rest.pop())
        if token in ("true", "false") or NUMBER.fullmatch(token):
            return _constant(self._rest.pop())
        return _constant(self._quoted('a number, quoted text, $variable, io("name"), ui("id", "attribute") or round()'))

    def _call(self, function: str) -> Term:
        if function == "io":
            return self._datapoint(self._quoted("a datapoint's name in quotes"))
        if function == "round":
            number = self._choice()
            places = self._choice() if self._take(",") else _constant("0")
            return lambda sources: _rounded(number(sources), places(sources))
        object_id = self._quoted("an object's id in quotes").lower()
        self._require(",")
        attribute = self._quoted("an attribute's name in quotes").lower()
        self.object_ids.add(object_id)
        return lambda sources: sources.attribute(object_id, attribute)

    def _datapoint(self, written: str) -> Term:
        self.datapoints.add(name := parse_name(written))
        return lambda sources: sources.datapoint(name)

    def _quoted(self, wanted: str) -> str:
        if len(token := self._rest[-1]) < 2 or token[0] not in "\"'":
            raise self._expected(wanted)
        return self._rest.pop()[1:-1]

    def _take(self, *tokens: str) -> str:
        return self._rest.pop() if self._rest[-1] in tokens else ""

    def _require(self, token: str) -> None:
        if not self._take(token):
            raise self._expected(token)

    def _expected(self, wanted: str) -> Refused:
        found = excerpt(self._rest[-1]) if self._rest[-1] else "its end"
        return Refused("invalid", f"the binding has {found} where it needs {wanted}")


@lru_cache(8192)
def binding(text: str) -> Binding:
    return Binding(text)


def _constant(value: str) -> Term:
    return lambda sources: value


def _chosen(test: Term, yes: Term, no: Term) -> Term:
    """What is not known is neither true nor false."""
    return lambda sources: None if (value := test(sources)) is None else (yes if is_true(value) else no)(sources)


def _joined(sign: str, left: Term, right: Term) -> Term:
    return lambda sources: _apply(sign, left(sources), right(sources))


def _apply(sign: str, left: Value, right: Value) -> Value:
    if sign == "??":
        return right if left is None else left
    if sign in ("&&", "||"):
        decisive = sign == "||"
        if any(side is not None and is_true(side) == decisive for side in (left, right)):
            return _truth(decisive)
        return None if None in (left, right) else _truth(not decisive)
    if left is None or right is None:
        return None
    a, b = _number(left), _number(right)
    if sign in ("==", "!="):
        is_equal = left.lower() == right.lower() if a is None or b is None else a == b
        return _truth(is_equal == (sign == "=="))
    if a is None or b is None:
        return left + right if sign == "+" else None
    if sign in _ORDERS:
        return _truth(_ORDERS[sign](a, b))
    return None if sign == "/" and not b else _written(_SUMS[sign](a, b))


def _number(text: Value) -> float | None:
    """A dimmer's 40% is 40."""
    return float(bare) if text and NUMBER.fullmatch(bare := text.removesuffix("%")) else None


def _truth(value: bool) -> str:
    return str(value).lower()


def _written(number: float) -> str:
    return f"{number:z.9f}".rstrip("0").removesuffix(".") if math.isfinite(number) else ""


def _rounded(text: Value, places: Value) -> Value:
    number, digits = _number(text), _number(places)
    if number is None or digits is None or not 0 <= digits <= 9:
        return None
    scale = 10 ** int(digits)
    return f"{math.copysign(math.floor(abs(number) * scale + 0.5), number) / scale:z.{int(digits)}f}"

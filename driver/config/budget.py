"""A profile's caps and prices, as people type them."""

import difflib
import re
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple

from pydantic import PlainValidator

from datapoints.names import Pattern
from datapoints.refusal import Refused
from providers.prices import CURRENCY, Price

Measure = Literal["requests", "tokens", "cost"]
Period = Literal["day", "month"]

_NO_CAP = ("off", "none", "unlimited")
_FACTORS = {"": 1, "k": 10**3, "m": 10**6}
_GROUPED = re.compile(r"[1-9]\d{0,2}([,._' ])\d{3}(\1\d{3}){0,4}", re.ASCII)
# A comma before three digits may mark thousands or decimals, and a guess could be wrong a thousandfold.
_DECIMAL = r"\d{1,15}(?:\.\d{1,9}|,\d{1,2})?|\.\d{1,9}"
_RATE = r"\$?\d{0,6}\.?\d{1,9}"


class OwnPrice(NamedTuple):
    models: Pattern
    price: Price


def _count(text: str) -> int | None:
    if text.lower() in _NO_CAP:
        return None
    if _GROUPED.fullmatch(text):
        return int(re.sub(r"\D", "", text))
    if match := re.fullmatch(rf"({_DECIMAL}) ?([km]?)", text.lower(), re.ASCII):
        count = Decimal(match[1].replace(",", ".")) * _FACTORS[match[2]]
        if count == int(count):
            return int(count)
    raise ValueError("expected a whole number such as 500, 20,000, 500k or 1.5M, or off")


def _money(text: str) -> float | None:
    if text.lower() in _NO_CAP:
        return None
    if match := re.fullmatch(rf"(?:\$|usd)? ?({_DECIMAL}) ?(?:\$|usd)?", text.lower(), re.ASCII):
        return float(match[1].replace(",", "."))
    raise ValueError(f"expected an amount in {CURRENCY} such as 0.50 or 1200, with no mark between thousands, or off")


def _prices(text: str) -> tuple[OwnPrice, ...]:
    return tuple(_own_price(entry.strip()) for entry in re.split(r"[,;\n]", text) if entry.strip())


def _own_price(text: str) -> OwnPrice:
    expected = f"expected a model and its input/output prices in {CURRENCY} for a million tokens, as in my-model 0.5/2"
    if not (match := re.fullmatch(rf"([^\s=]+?):?[\s=]++({_RATE}(?: ?/ ?{_RATE}){{1,3}})", text, re.ASCII)):
        raise ValueError(expected)
    rates = (float(rate.strip(" $")) for rate in match[2].split("/"))
    price = Price.model_validate(dict(zip(("input", "output", "cache_read", "cache_write"), rates, strict=False)))
    try:
        return OwnPrice(Pattern(match[1]), price)
    except Refused:
        raise ValueError(expected) from None


def is_meant_as_a_cap(key: str) -> bool:
    """Of an unknown key. Passing over it would leave the profile without the cap that its owner counts on."""
    first_word = re.split(r"[._-]", key.partition(".")[2])[0]
    says_budget = difflib.get_close_matches("budget", [first_word], cutoff=0.8)
    return bool(says_budget or re.search(r"(request|token|cost)s?[._-](day|daily|month|monthly)$", key))


CountCap = Annotated[int | None, PlainValidator(_count)]
CostCap = Annotated[float | None, PlainValidator(_money)]
Prices = Annotated[tuple[OwnPrice, ...], PlainValidator(_prices)]

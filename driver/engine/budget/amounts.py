"""What requests use, and caps on that. Cost is in billionths of a dollar, so that sums are exact."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, get_args

from driver.config.budget import Measure, Period
from driver.config.profiles import Profile
from driver.engine import sizing
from driver.tools.trail import Spending
from providers.adapter import Reply, Request, Usage
from providers.errors import ProviderError
from providers.messages import Media, ToolMessage, UserMessage
from providers.prices import CURRENCY, Price

MEASURES: tuple[Measure, ...] = get_args(Measure)
PERIODS: tuple[Period, ...] = get_args(Period)
_DOLLAR = 10**9
_TOKENS_PER_PICTURE = 2_000
# Of a document or sound, whose pages and seconds are not known here.
_BASE64_PER_TOKEN = 40


@dataclass(frozen=True, slots=True)
class Amounts:
    requests: int = 0
    tokens: int = 0
    cost: int = 0

    def __add__(self, other: "Amounts") -> "Amounts":
        return Amounts(self.requests + other.requests, self.tokens + other.tokens, self.cost + other.cost)

    def __sub__(self, other: "Amounts") -> "Amounts":
        """Never below zero."""
        requests, tokens, cost = self.requests - other.requests, self.tokens - other.tokens, self.cost - other.cost
        return Amounts(max(0, requests), max(0, tokens), max(0, cost))

    def __getitem__(self, measure: Measure) -> int:
        amount: int = getattr(self, measure)
        return amount

    @property
    def counts(self) -> tuple[int, int, int]:
        return self.requests, self.tokens, self.cost


NOTHING = Amounts()
ONE_REQUEST = Amounts(requests=1)


class Cap(NamedTuple):
    measure: Measure
    period: Period
    limit: int


def caps_of(profile: Profile) -> list[Cap]:
    """The month's first: where both are used up, that is the one to wait for."""
    limits = ((m, p, getattr(profile, f"{m}_{p}")) for p in reversed(PERIODS) for m in MEASURES)
    return [Cap(m, p, round(limit * _DOLLAR) if m == "cost" else limit) for m, p, limit in limits if limit is not None]


def as_number(measure: Measure, amount: int) -> str:
    return f"{(Decimal(amount) / _DOLLAR).normalize():f}" if measure == "cost" else str(amount)


def out_of(measure: Measure, used: int, limit: int | None) -> str:
    """Such as "12 of 500 requests"."""
    amounts = [used] if limit is None else [used, limit]
    if measure == "cost":
        return " of ".join(f"{n / _DOLLAR:.{4 if 0 < n < _DOLLAR // 10 else 2}f}" for n in amounts) + f" {CURRENCY}"
    return " of ".join(f"{n:,}" for n in amounts) + f" {measure[:-1] if amounts[-1] == 1 else measure}"


def at_most(request: Request, price: Price | None) -> Amounts:
    return amounts_of(_estimated("", request, request.max_output_tokens, price))


def spending_on(profile: str, request: Request, ending: Reply | BaseException, price: Price | None) -> Spending | None:
    """None if it cannot have been billed. A server that reports no usage must not be free of the caps."""
    if not isinstance(ending, Reply):
        is_free = isinstance(ending, ProviderError) and ending.fate != "unknown"
        return None if is_free else _estimated(profile, request, request.max_output_tokens, price)
    if ending.usage.input or ending.usage.output:
        return Spending(profile, request.model.id, ending.usage, _cost_of(ending.usage, price))
    return _estimated(profile, request, 2 * sizing.least_tokens([ending.message]), price)


def amounts_of(spending: Spending) -> Amounts:
    return Amounts(0, spending.usage.input + spending.usage.output, round((spending.cost or 0) * _DOLLAR))


def _cost_of(usage: Usage, price: Price | None) -> float | None:
    return price.of(usage.input, usage.output, usage.cache_read, usage.cache_write) if price else None


def _estimated(profile: str, request: Request, output: int, price: Price | None) -> Spending:
    """A generous guess at the input, none of it read from a cache."""
    usage = Usage(tokens := _input_guess(request), output, cache_write=tokens)
    return Spending(profile, request.model.id, usage, _cost_of(usage, price), is_estimate=True)


def _input_guess(request: Request) -> int:
    media: list[Media] = []
    for message in request.messages:
        if isinstance(message, UserMessage):
            media += (part for part in message.parts if isinstance(part, Media))
        elif isinstance(message, ToolMessage):
            media += (image for result in message.results for image in result.images)
    least = sizing.least_tokens(request.messages) + sizing.text_tokens(request.system)
    guess = 2 * least + sizing.tool_tokens(request.tools)
    guess += sum(_TOKENS_PER_PICTURE + (m.kind != "image") * len(m.base64) // _BASE64_PER_TOKEN for m in media)
    return min(guess, request.model.context_window or guess)

"""What tokens cost."""

from pydantic import BaseModel, ConfigDict

CURRENCY = "USD"


class LongPrompts(BaseModel):
    """A request with more input tokens than `above` has all its input and output prices multiplied."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    above: int
    input: float
    output: float


class Price(BaseModel):
    """For a million tokens. Cached ones without a price of their own cost as other input does."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    long: LongPrompts | None = None

    def of(self, input_tokens: int, output_tokens: int, cache_read: int = 0, cache_write: int = 0) -> float:
        """`input_tokens` include the cached ones."""
        reading = max(0, input_tokens - cache_read - cache_write) * self.input
        reading += cache_read * (self.input if self.cache_read is None else self.cache_read)
        reading += cache_write * (self.input if self.cache_write is None else self.cache_write)
        writing = output_tokens * self.output
        if self.long and input_tokens > self.long.above:
            reading, writing = reading * self.long.input, writing * self.long.output
        return (reading + writing) / 1e6

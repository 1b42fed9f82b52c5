"""Five providers' failures, sorted by what can be done about them."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Literal

from providers.json_text import read_json
from providers.models import Feature


class Failure(Enum):
    UNREACHABLE = auto()
    TIMEOUT = auto()
    AUTH = auto()
    NOT_FOUND = auto()
    NO_MODELS = auto()
    QUOTA = auto()
    RATE_LIMIT = auto()
    SERVER = auto()
    TOO_LONG = auto()
    REJECTED = auto()
    GARBLED = auto()
    BUDGET = auto()  # ours, not the provider's: nothing was sent, and the detail says which cap it was


# What became of a failed request, for the budgets. One whose fate is unknown may have been billed.
Fate = Literal["refused", "unknown"]


class ProviderError(Exception):
    """`detail` is the provider's own wording, which may repeat a key or a prompt."""

    def __init__(
        self, failure: Failure, detail: str, *, body: str = "", retry_after: float | None = None, fate: Fate = "refused"
    ) -> None:
        super().__init__(detail)
        self.failure = failure
        self.detail = detail
        self.body = body
        self.retry_after = retry_after
        self.fate = fate

    @property
    def passing(self) -> bool:
        return self.failure in (Failure.UNREACHABLE, Failure.RATE_LIMIT, Failure.SERVER)

    def blames(self, part: Feature | Literal["tools"]) -> bool:
        """Whether the request was refused in words that name this part of it."""
        return self.failure is Failure.REJECTED and bool(_BLAME[part].search(self.body))


# These come under several statuses, and only the body tells them from their neighbours.
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)")
_NO_QUOTA = re.compile(
    r"insufficient_quota|spend[_ ]limit|usage limit|credit balance|billing_(error|hard_limit)|quotaId\W+\w*PerDay"
)
_TOO_LONG = re.compile(
    r"context[_ ](length|window|size|limit)|prompt is too long|exceeds the maximum number of tokens"
    r"|request_too_large|payload size exceeds",
    re.IGNORECASE,
)
_BLAME = {
    "tool_search": re.compile(r"tool.search|tool.reference|defer_loading|namespace", re.IGNORECASE),
    "prompt_cache": re.compile(r"cache_control|prompt_cache_key"),
    "structured_output": re.compile(
        r"response.?(format|mime.?type|json.?schema)|json_schema|(output_config|text)\.format|structured.output"
        r"|output format|(schema in|invalid|Request\.) ?format",
        re.IGNORECASE,
    ),
    # Ollama, vLLM, llama.cpp (as a 500), Google, OpenRouter (as a 404), and those that word it as OpenAI does.
    "tools": re.compile(
        r"does not support (tools|tool use|(tool|function) calling)|enable-auto-tool-choice|tools param requires"
        r"|function calling is not enabled|no endpoints found that support tool use"
        r"|(unsupported|unknown) param(eter)?\W+tools(?![\w.\[])",
        re.IGNORECASE,
    ),
}
# Servers built on pydantic quote the request under "input". A prompt's words must not be taken for the error's.
_ECHOED_INPUT = re.compile(r"'input': .*")
# In mid-stream, or from a gateway that gave up while the model worked on.
_AFTER_WORK = (200, 504, 524)
# As aiohttp and httpx name them. Neither is imported unless an adapter needs it.
_NOT_CONNECTED = re.compile(
    r"ClientConnector\w*Error|ConnectionTimeoutError|Connect(Error|Timeout)|ClientHttpProxyError"
)
_GOOGLE_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')


def http_error(status: int, body: object, headers: Mapping[str, str] | None = None) -> ProviderError:
    """Sort an error reply. One that arrives inside a stream has status 200."""
    if isinstance(body, str):
        with suppress(ValueError):
            body = read_json(body)
    text = _ECHOED_INPUT.sub("", json.dumps(_without_input(body), default=str))
    detail = _message(body) if status == 200 else f"HTTP {status}: {_message(body)}"
    failure = _classify(status, text)
    fate: Fate = "unknown" if status in _AFTER_WORK else "refused"
    return ProviderError(failure, detail, body=text, retry_after=_retry_after(headers or {}, text), fate=fate)


def cut_short() -> ProviderError:
    return ProviderError(Failure.UNREACHABLE, "the connection ended in mid-answer", fate="unknown")


@contextmanager
def translated(*connection_errors: type[Exception]) -> Iterator[None]:
    """Around a call and the reading of its reply, which may be anything: a proxy's page, another API's JSON."""
    unreachable: tuple[type[Exception], ...] = (OSError, *connection_errors)
    try:
        yield
    except unreachable as error:
        cause: BaseException = error
        while cause.__cause__ and not isinstance(cause, OSError):
            cause = cause.__cause__
        if isinstance(cause, ProviderError):  # our own, from within the SDK
            raise cause from None
        raise ProviderError(Failure.UNREACHABLE, str(cause) or type(cause).__name__, fate=_fate(error)) from error
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise ProviderError(Failure.GARBLED, f"{type(error).__name__}: {error}", fate="unknown") from error


def _fate(error: BaseException | None) -> Fate:
    while error and not any(_NOT_CONNECTED.fullmatch(kind.__name__) for kind in type(error).__mro__):
        error = error.__cause__ or error.__context__
    return "refused" if error else "unknown"


def _classify(status: int, body: str) -> Failure:
    if status == 402 or _NO_QUOTA.search(body):
        return Failure.QUOTA
    if status in (401, 403) or _BAD_KEY.search(body):
        return Failure.AUTH
    if status == 429:
        return Failure.RATE_LIMIT
    if status == 413 or _TOO_LONG.search(body):
        return Failure.TOO_LONG
    if _BLAME["tools"].search(body):
        return Failure.REJECTED
    if status in (404, 405) or 300 <= status < 400:
        return Failure.NOT_FOUND
    if status in (200, 408, 409) or status >= 500:
        return Failure.SERVER
    return Failure.REJECTED


def _without_input(body: object) -> object:
    if isinstance(body, dict):
        return {key: _without_input(value) for key, value in body.items() if key != "input"}
    return [_without_input(item) for item in body] if isinstance(body, list) else body


def _message(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body)


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    if delay := _GOOGLE_RETRY_DELAY.search(body):
        return float(delay[1])
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value)) if math.isfinite(float(value)) else None
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None

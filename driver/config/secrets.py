"""Hides the configured keys and passwords, by value, in text that leaves the driver."""

import base64
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote, urlsplit

MASK = "***"
# A shorter secret, such as 1234 or admin, cannot be told from an ordinary number or word.
DISTINCTIVE_LENGTH = 8
_SECRET_PARAMETER = re.compile(r"[?&;/_](?:\w*pass(?:word|wd)?|pwd|pw|\w*key|\w*token|secret|auth)=([^&;#]+)", re.I)


class Secrets:
    def __init__(self, values: Iterable[str]) -> None:
        self.values: frozenset[str] = frozenset()
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        """Those from before stay hidden: they may still be valid, and in use until a restart."""
        self.values = secrets = self.values.union(filter(None, values))
        long = {secret for secret in secrets if len(secret) >= DISTINCTIVE_LENGTH}
        wordlike = {secret for secret in long if secret.isalpha() or secret.isdigit()}
        self._anywhere = _longest_first(long - wordlike)
        self._in_content, self._in_diagnostics = _as_words(wordlike), _as_words(set(secrets - long))

    def apart_from(self, text: str) -> "Secrets":
        """Without those that the text spells. To its writer, a mask in an echo of it would confirm a guess."""
        written = _letters(text) + text
        spelt = {s for s in self.values if any((_letters(form) or form) in written for form in _forms(s))}
        return Secrets(self.values - spelt) if spelt else self

    def mask_content(self, text: str) -> str:
        """For prompts, files and answers, where hiding a short secret would falsify readings and words."""
        for form in self._anywhere:
            text = text.replace(form, MASK)
        return self._in_content.sub(MASK, text) if self._in_content else text

    def mask(self, text: str) -> str:
        """For the log and the reasons for failures."""
        text = self.mask_content(text)
        return self._in_diagnostics.sub(MASK, text) if self._in_diagnostics else text


def secrets_in_url(url: str) -> Iterator[str]:
    parts = urlsplit(url)
    written = [*_SECRET_PARAMETER.findall(url), parts.password or ""]
    yield from written
    yield from map(unquote, written)
    if parts.password:
        yield base64.b64encode(unquote(f"{parts.username}:{parts.password}").encode()).decode()


def _letters(text: str) -> str:
    """What is left of a text however it is quoted, folded or split into words."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text).casefold())


def _forms(secret: str) -> set[str]:
    encoded = {quote(secret), quote(secret, safe=""), quote_plus(secret)}
    lower_case = {re.sub(r"%..", lambda escape: escape[0].lower(), form) for form in encoded}
    return {secret, secret.lower(), json.dumps(secret)[1:-1], *encoded, *lower_case}


def _longest_first(secrets: set[str]) -> list[str]:
    return sorted({form for secret in secrets for form in _forms(secret)}, key=len, reverse=True)


def _as_words(secrets: set[str]) -> re.Pattern[str] | None:
    """Matches them only where they are not part of a longer word or number. An escape such as %3A is no such part."""
    words = "|".join(map(re.escape, _longest_first(secrets)))
    return re.compile(rf"(?:(?<![^\W_])|(?<=%[0-9A-Fa-f]{{2}}))(?:{words})(?![^\W_])") if secrets else None

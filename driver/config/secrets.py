"""Hides the configured keys and passwords, by value, in text that leaves the driver."""

import base64
import html
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from html.entities import codepoint2name
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

MASK = "***"
# A shorter secret, such as 1234 or admin, cannot be told from an ordinary number or word.
DISTINCTIVE_LENGTH = 8
# A longer secret is known by this much of its start, in case it was cut. Less could be guessed, as keys begin alike.
_HEAD = 24
_SECRET_PARAMETER = re.compile(
    r"[?&;/_](?:[\w-]{0,100}(?:pass(?:word|wd|code)?|pwd|key|token|secret|signature)|pw|psw|auth|sig)=([^&;#]+)", re.I
)
_ENTITIES = codepoint2name | {ord("'"): "apos"}


class _Shape(NamedTuple):
    cue: str  # a part that every spelling has, in lower case: looking for it is many times quicker
    pattern: str


class Secrets:
    def __init__(self, values: Iterable[str]) -> None:
        self.values: frozenset[str] = frozenset()
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        """Those from before stay hidden: they may still be valid, and in use until a restart."""
        self.values = self.values.union(filter(None, values))
        longest_first = sorted(self.values, key=len, reverse=True)
        distinctive = [secret for secret in longest_first if len(secret) >= DISTINCTIVE_LENGTH]
        cut = [_cut_shape(secret[:_HEAD]) for secret in longest_first if len(secret) > _HEAD]
        self._in_content = [*map(_shape, distinctive), *cut]
        self._in_diagnostics = [*self._in_content, *map(_shape, longest_first[len(distinctive) :])]
        self.most_words = max((len(secret.split()) for secret in distinctive), default=1)

    def apart_from(self, text: str) -> "Secrets":
        """Without those that the text spells. To its writer, a mask in an echo of it would confirm a guess."""
        written = _letters(text) + _letters(html.unescape(unquote(text))) + text
        heads = {secret: secret[:_HEAD] for secret in self.values}
        spelt = {s for s, h in heads.items() if (_letters(h) or h) in written or re.search(_spellings(h), text)}
        return Secrets(self.values - spelt) if spelt else self

    def mask_content(self, text: str) -> str:
        """For prompts, files and answers, where hiding a short secret would falsify readings and words."""
        return text if len(text) < DISTINCTIVE_LENGTH else _masked(text, self._in_content)

    def mask(self, text: str) -> str:
        """For the log and the reasons for failures."""
        return _masked(text, self._in_diagnostics)


def secrets_in_url(url: str) -> Iterator[str]:
    parts = urlsplit(url)
    user, password = parts.username or "", parts.password or ""
    # A long name without a password is a token.
    written = [*_SECRET_PARAMETER.findall(url), password or user * (len(user) >= 2 * DISTINCTIVE_LENGTH)]
    yield from written
    yield from map(unquote, written)
    if written[-1]:
        yield base64.b64encode(unquote(f"{user}:{password}").encode()).decode().rstrip("=")


def _masked(text: str, shapes: list[_Shape]) -> str:
    lowered = text.lower()
    for cue, pattern in shapes:
        if cue in lowered:
            text = re.sub(pattern, MASK, text)
    return text


def _letters(text: str) -> str:
    """What is left of a text however it is quoted, folded or split into words."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text).casefold())


@lru_cache(1024)
def _shape(secret: str) -> _Shape:
    pattern = _spellings(secret)
    if len(secret) < DISTINCTIVE_LENGTH or secret.isalpha() or secret.isdigit():
        # Only where it is not part of a longer word or number. An escape such as %3A is no such part.
        pattern = rf"(?:(?<![^\W_])|(?<=%[0-9A-Fa-f]{{2}})){pattern}(?![^\W_])"
    return _Shape(_cue(secret), pattern)


def _cut_shape(head: str) -> _Shape:
    """The rest of the word goes too, right or wrong, or the mask would spell the secret out a letter at a time."""
    return _Shape(_cue(head), _spellings(head) + r"""[^\s"'\\…]*""")


def _cue(secret: str) -> str:
    runs: list[str] = re.findall("[a-z0-9]*", secret.lower())
    return max(runs, key=len)


@lru_cache(1024)
def _spellings(secret: str) -> str:
    """In any case, and a character at a time: no two servers or libraries escape the same ones."""
    return f"(?i:{''.join(c if c.isascii() and c.isalnum() else _escapes(c) for c in secret)})"


def _escapes(character: str) -> str:
    number = ord(character)
    forms = [
        "".join(rf"(?:%(?:25)?|\\x){byte:02x}" for byte in character.encode(errors="replace")),
        f"&(?:#0*{number}|#x0*{number:x}|{_ENTITIES.get(number, f'#{number}')});",
        rf"\\{{1,2}}u{number:04x}",
        re.escape(json.dumps(character)[1:-1]),
        rf"\\{{0,3}}{re.escape(character)}",
        *[r"\+"] * (character == " "),
    ]
    return f"(?:{'|'.join(forms)})"

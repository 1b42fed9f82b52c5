"""What a datapoint is, and what its values mean."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType

_NUMBER = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*%?\s*", re.ASCII)
PLAIN_ON_OFF = ("0", "1", "on", "off", "true", "false")
_SWITCHED = ("light", "switch")
_ON_OFF = {"on": "on", "true": "on", "off": "off", "false": "off"}
_SYNONYMS = {
    "lamp": "light",
    "lighting": "light",
    **dict.fromkeys(("luce", "luci", "lampada", "lampade"), "light"),
    **dict.fromkeys(("tapparella", "tapparelle"), "blind"),
    **dict.fromkeys(("interruttore", "interruttori"), "switch"),
    "temperatura": "temperature",
    "shutter": "blind",
    "shade": "blind",
    "temp": "temperature",
    "thermometer": "temperature",
}
_WORD = re.compile(r"[^\W_]+")
_PLURAL = re.compile(r"(?<=ch|sh)es$|(?<=\w\w[^su])s$")
LINKS = frozenset(("the", "an", "in", "at", "of", "my", "is", "are"))
STATES = frozenset(("on", "off", "open", "closed", "current", "status", "state", "value"))
_FILLERS = LINKS | STATES | {"all", "any", "every"}
_NO_STATES: Mapping[str, str] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Device:
    """One datapoint. What nobody has said of it is empty.

    It has no dict or set of its own: the garbage collector would hold the event loop while it walked a large site's.
    """

    name: str
    label: str = ""
    room: str = ""
    kind: str = ""
    unit: str = ""
    states: Mapping[str, str] = field(default_factory=lambda: _NO_STATES)  # value, in lower case, to meaning
    is_guess: bool = False  # its kind comes from its name
    family: str = field(init=False)
    is_switched: bool = field(init=False)
    _words: tuple[str, ...] = field(default=(), init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "family", _family(self.kind, self.unit))
        object.__setattr__(self, "is_switched", self.family in _SWITCHED)

    @property
    def kinds(self) -> tuple[str, str]:
        return _plain(self.kind), self.family

    @property
    def words(self) -> tuple[str, ...]:
        if not self._words:
            text = f"{self.name} {self.label} {self.room} {self.kind} {self.family}"
            object.__setattr__(self, "_words", tuple(set(words(text))))
        return self._words

    def answers_to(self, wanted: set[str]) -> bool:
        """The 2 of k.light.2 is an address, and does not put it in bedroom 2."""
        if not wanted.issubset(self.words):
            return False
        numbers, given = set(filter(str.isdigit, wanted)), f"{self.label} {self.room}".strip()
        return not (numbers and given) or numbers <= set(words(given)) or wanted <= set(words(self.name))

    def meaning(self, value: str) -> str | None:
        """Whether 1 is open or shut differs between makers, so only on and off go without saying."""
        if meaning := self.states.get(value.strip().lower()):
            return meaning
        return on_or_off(value) if self.is_switched else None

    def switch_state(self, value: str) -> str | None:
        """On or off, where the catalog has other words for those too, or has them the other way round."""
        is_plain = not self.unit and value.strip().lower() in PLAIN_ON_OFF
        return (_ON_OFF.get(self.meaning(value) or "") or on_or_off(value)) if self.is_switched or is_plain else None


@lru_cache(maxsize=1024)
def _plain(kind: str) -> str:
    return " ".join(words(kind))


@lru_cache(maxsize=1024)
def _family(kind: str, unit: str) -> str:
    """A dimmer is a light too, and so is a ceiling light. Ambient light in lx is not."""
    kind = _plain(kind)
    is_light = kind.rpartition(" ")[2] in ("light", "dimmer") and (unit in ("", "%") or " " not in kind)
    return "light" if is_light else kind


def as_number(value: str) -> float | None:
    return _short_number(value) if len(value) < 40 else None  # or the cache would keep long values alive


@lru_cache(maxsize=4096)
def _short_number(value: str) -> float | None:
    return float(match[1]) if (match := _NUMBER.fullmatch(value)) else None


def on_or_off(value: str) -> str | None:
    if (number := as_number(value)) is not None:
        return "on" if number > 0 else "off" if number == 0 else None
    return _ON_OFF.get(value.strip().lower())


def plain(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def spelled(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def words(text: str) -> list[str]:
    """Without case, accents or plural endings, so that Lights finds light and Café finds cafe."""
    return list(map(_stem, _WORD.findall(text)))


def telling_words(text: str) -> set[str]:
    return set(words(text)) - _FILLERS


@lru_cache(maxsize=65_536)
def _stem(word: str) -> str:
    word = plain(word)
    word = _PLURAL.sub("", word) if word.endswith("s") else word
    return _SYNONYMS.get(word, word)

"""Reads `key = value` files into pydantic models, with errors that point at the line."""

import difflib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import javaproperties
from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError

from datapoints.refusal import excerpt
from driver.config.values import QUOTES
from resolvers.errors import Unavailable
from resolvers.text import plain_text

# Java drops the backslash of any other escape, which would quietly change a password.
_STRAY_BACKSLASH = re.compile(r"(?<!\\)(?:\\\\)*\\(?![\\tnrfu:=#! \n]|$)")
# As text copied from a web page or a word processor has them.
_UNSEEN = re.compile("[\xa0\u2000-\u200b\u202f\u2060\u3000\ufeff]")
_RETYPE = "it has a no-break or invisible space; type it again"
_DECORATED = re.compile(rf"\s#\s|^[{QUOTES}].*[{QUOTES}]$")
_PROSE = ("prompt", "system", "description")
_BARE = "a value takes no quotes, and a comment needs a line of its own"
_MAX_KEY = 200
_KEY_LIKE = re.compile(r"[\w-]*\.[\w.-]*|[A-Za-z_]{1,20}")


class ConfigError(Exception):
    """A mistake in the set-up. The message names its place and cause."""


class Section(BaseModel):
    """Its fields' aliases are option names. Empty values are left out, so they mean the default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)

    @classmethod
    def options(cls) -> list[str]:
        names = []
        for name, field in cls.model_fields.items():
            if not field.exclude:
                option = field.alias or name
                names += [option, f"{option}_env"] if field.annotation is SecretStr else [option]
        return names


S = TypeVar("S", bound=Section)


@dataclass(frozen=True, slots=True)
class Entry:
    file: Path
    line: int
    key: str
    value: str

    def problem(self, text: str) -> str:
        return f"{self.file}, line {self.line}: {self.key}: {text}"


Entries = dict[str, Entry]


def content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise ConfigError(f"{path} does not exist: run `aigen init`, or give the right --home") from None
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error


def read(path: Path, warnings: list[str], data: bytes | None = None) -> Entries:
    """By key in lower case. `data` stands for the file's content."""
    try:
        text = plain_text(content(path) if data is None else data)
    except Unavailable as reason:
        raise ConfigError(f"{path}: {reason}") from None
    entries: Entries = {}
    line = 1
    try:
        for element in javaproperties.parse(text):
            if isinstance(element, javaproperties.KeyValue):
                entry = _entry(path, line, element)
                if earlier := entries.get(entry.key.lower()):
                    warnings.append(entry.problem(f"replaces the value on line {earlier.line}"))
                if _DECORATED.search(entry.value) and not entry.key.lower().endswith(_PROSE):
                    warnings.append(entry.problem(f"everything after the = is taken as the value; {_BARE}"))
                entries[entry.key.lower()] = entry
            line += element.source.count("\n")
    except javaproperties.InvalidUEscapeError:
        raise _stray_backslash(path, line) from None
    return entries


def take(entries: Entries, prefix: str, options: Iterable[str]) -> Entries:
    """Remove a section's entries, and return them by option."""
    return {option: entries.pop(prefix + option) for option in options if prefix + option in entries}


def take_family(
    entries: Entries, prefix: str, name_pattern: str, options: Iterable[str], *option_patterns: str
) -> dict[str, Entries]:
    """Remove the entries `<prefix><name>.<option>`, and return them by name as it is first spelled."""
    any_option = "|".join([*map(re.escape, options), *option_patterns])
    shape = re.compile(rf"{re.escape(prefix)}({name_pattern})\.({any_option})", re.IGNORECASE)
    spellings: dict[str, str] = {}
    family: dict[str, Entries] = {}
    for key, entry in list(entries.items()):
        if match := shape.fullmatch(entry.key):
            name = spellings.setdefault(match[1].lower(), match[1])
            family.setdefault(name, {})[match[2].lower()] = entries.pop(key)
    return family


def validate(section: type[S], entries: Mapping[str, Entry], where: str, **given: Any) -> S:
    """`where` is the file and key prefix, for a problem that has no line."""
    entries = dict(_from_environment(option, entry, entries) for option, entry in entries.items() if entry.value)
    try:
        return section.model_validate(given | {option: entry.value for option, entry in entries.items()})
    except ValidationError as invalid:
        error = invalid.errors()[0]
    option = str(error["loc"][0]) if error["loc"] else ""
    # The value is never repeated: it may be a secret.
    text = error["msg"].removeprefix("Value error, ").replace("Input should be", "expected").split(", unable to")[0]
    if option in entries:
        if re.search(rf"\s#|^[{QUOTES}]", entries[option].value):
            text += f"; {_BARE}"
        elif _UNSEEN.search(entries[option].value):
            text += f"; {_RETYPE}"
        raise ConfigError(entries[option].problem(text))
    raise ConfigError(f"{where}{option} is missing" if option else f"{where.removesuffix('.')}: {text}")


def unknown(entry: Entry, known: Iterable[str]) -> str:
    if not _KEY_LIKE.fullmatch(entry.key):  # it may be a password that has slipped out of its place
        return f"{entry.file}, line {entry.line}: unknown key"
    nearest = difflib.get_close_matches(entry.key.lower(), list(known), n=1, cutoff=0.5)
    return entry.problem("unknown key" + (f"; did you mean {nearest[0]}?" if nearest else ""))


def _entry(path: Path, line: int, pair: javaproperties.KeyValue) -> Entry:
    key = pair.key.strip()
    # To Java those are letters, so they shift the key, the = or a comment's # into the value.
    is_shifted = key[:1] in ("", "#", "!") or re.match(r"\s+[=:]", pair.value)
    if _UNSEEN.search(key) or (is_shifted and _UNSEEN.search(pair.source)):
        raise ConfigError(f"{path}, line {line}: {_RETYPE}")
    if len(key) > _MAX_KEY:
        raise ConfigError(f"{path}, line {line}: a key has up to {_MAX_KEY} characters")
    if not pair.value and not pair.source.rstrip().endswith(("=", ":")):
        raise ConfigError(f"{path}, line {line}: expected key = value")  # unquoted: it may be the end of a key
    if _STRAY_BACKSLASH.search(pair.source) or re.search("[\ud800-\udfff]", key + pair.value):
        raise _stray_backslash(path, line)
    return Entry(path, line, key, pair.value.strip())


def _stray_backslash(path: Path, line: int) -> ConfigError:
    return ConfigError(f"{path}, line {line}: write a backslash twice (\\\\)")


def _from_environment(option: str, entry: Entry, entries: Mapping[str, Entry]) -> tuple[str, Entry]:
    secret = option.removesuffix("_env")
    if secret == option:
        return option, entry
    if secret in entries and entries[secret].value:
        raise ConfigError(entry.problem(f"give this or {entries[secret].key}, not both"))
    if not (value := os.environ.get(entry.value, "").strip()):
        named = excerpt(entry.value) if re.fullmatch(r"[A-Z0-9_]+", entry.value) else "that it names"
        raise ConfigError(entry.problem(f"the environment variable {named} is not set"))
    return secret, replace(entry, value=value)

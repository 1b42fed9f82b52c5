"""Arguments as models write them, whatever the schema says."""

import json
from collections.abc import Mapping
from contextlib import suppress

from pydantic import BeforeValidator

from providers.json_text import read_json


def as_list(given: object) -> object:
    """Of objects. Small models leave out the list around one, and some MCP clients send a list as its JSON text."""
    if isinstance(given, str):
        with suppress(ValueError):
            given = read_json(given)
    return [given] if isinstance(given, dict) else given


def as_text(given: object) -> str:
    """For text that is often JSON, and so comes as a value."""
    return given if isinstance(given, str) else json.dumps(given)


def loose_choice(spellings: Mapping[str, str | None]) -> BeforeValidator:
    """In any case, in the plural, or in one of these other spellings."""

    def chosen(given: object) -> str | None:
        word = str(given).strip().lower().removesuffix("s")
        return spellings.get(word, word)

    return BeforeValidator(chosen)

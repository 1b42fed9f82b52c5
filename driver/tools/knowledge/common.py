"""What these tools share: their data, and two kinds of argument."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

DATA = Path(__file__).with_name("data")


def _separated(items: list[str]) -> list[str]:
    """A comma in brackets, as in ioSet(name, value), separates nothing."""
    parts = (part.strip(" `'\"[]") for item in items for part in re.split(r",(?![^(]*\))", item))
    if not 0 < len(names := list(dict.fromkeys(filter(None, parts)))) <= 20:
        raise ValueError("expected 1 to 20 names")
    return names


Text = Annotated[str, Field(max_length=2_000), AfterValidator(str.strip)]
Names = Annotated[
    list[Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given), AfterValidator(_separated)
]

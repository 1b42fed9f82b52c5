"""JSON from models and other systems."""

import json
from typing import Any

# What is read must also be written, saved and read back, and pydantic stops at 200 levels.
MAX_DEPTH = 64
_TOO_DEEP = f"the JSON is nested more than {MAX_DEPTH} deep"


def read_json(text: str, **options: Any) -> Any:
    """Raises ValueError."""
    try:
        value = json.loads(text, **options)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return value
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        items = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        level = [item for item in items if isinstance(item, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP)
    return value

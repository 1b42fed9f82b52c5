"""Text from elsewhere, made fit to be a value."""

import json
import re

_LAST_WORD = re.compile(r"""(?<=[\s="':])[^\s="':]{1,23}\Z""")


def from_json(value: object) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return encodable(text)


def encodable(text: str) -> str:
    """JSON can carry half a surrogate pair, which could be neither saved nor published."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def shortened(text: str, length: int) -> str:
    """Not in the start of a word, which may be a secret's, and too short for the masking to know it by."""
    if len(text) <= length:
        return text
    return (text[:length] if text[length].isspace() else _LAST_WORD.sub("", text[:length])) + "…"

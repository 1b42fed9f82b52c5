"""Text from elsewhere, made fit to be a value."""

import json


def from_json(value: object) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return encodable(text)


def encodable(text: str) -> str:
    """JSON can carry half a surrogate pair, which could be neither saved nor published."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"

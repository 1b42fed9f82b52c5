"""Structured output: which schemas each API takes for an answer."""

from collections.abc import Iterator

from sim.provider.fields import Fields
from sim.provider.rejection import invalid
from sim.provider.script import Json
from sim.provider.seen import Seen
from sim.provider.tools import schema_problems, subschemas

_NOT_ANTHROPIC = ("minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems", "oneOf", "not")
_MOST_UNIONS = 16


def read_schema(holder: Fields, name: str, seen: Seen, *more: Iterator[str]) -> None:
    """`more` are this API's own objections."""
    seen.schema = holder.need(name, dict)
    for problems in schema_problems(seen.schema), *more:
        if problem := next(problems, None):
            raise invalid(f"Invalid schema in {holder.path_to(name)}: {problem}", holder.path_to(name))


def anthropic_problems(schema: Json) -> Iterator[str]:
    for inner in subschemas(schema):
        yield from (f"property '{keyword}' is not supported" for keyword in _NOT_ANTHROPIC if keyword in inner)
        if "anyOf" in inner and "type" in inner:
            yield "'anyOf' cannot be combined with 'type'"
        if inner.get("type") == "object" and inner.get("additionalProperties") is not False:
            yield "'additionalProperties' must be explicitly set to false"
    if sum("anyOf" in inner or isinstance(inner.get("type"), list) for inner in subschemas(schema)) > _MOST_UNIONS:
        yield "too many parameters with union types"


def gemini_problems(schema: Json) -> Iterator[str]:
    for inner in subschemas(schema):
        if any(value is None or isinstance(value, bool) for value in inner.get("enum", ())):
            yield "'enum' takes only strings and numbers"


def without_knowledge(schema: Json, words: str) -> object:
    """An answer from one who is no model: the words where there is room for text, and otherwise null."""
    if "properties" in schema:
        return {name: without_knowledge(inner, words) for name, inner in schema["properties"].items()}
    return words if any(inner.get("type") == "string" and "enum" not in inner for inner in subschemas(schema)) else None

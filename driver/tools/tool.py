"""What a tool is made of."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from driver.tools.policy import Caller
from providers.messages import Media

_SUBJECTS = ("pattern", "query", "name")


class ToolError(Exception):
    """The message is for the model: what is wrong or absent, and what to do instead."""

    def __init__(self, message: str, plain: str = "") -> None:
        """An occupant gets `plain` instead, which is needed where the message tells of the installation."""
        super().__init__(message)
        self.plain = plain or message


class Arguments(BaseModel):
    """Flat and plainly typed. An unknown one is an error, since an ignored filter would give a wrong answer."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def withheld_from(cls, caller: Caller) -> Mapping[str, str]:
        """The arguments that this caller is not shown and cannot use, each with the reason."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        """Models and MCP clients fill in what they do not use with null or the empty text."""
        if not isinstance(given, dict):
            return given
        fields = cls.model_fields
        required = {name for name, field in fields.items() if field.is_required()}
        kept = {name: value for name, value in given.items() if name in required or value not in (None, "", [])}
        # Small models also mix up the names that neighbouring tools have for the same thing.
        ours, others = ([name for name in _SUBJECTS if (name in fields) == is_ours] for is_ours in (True, False))
        if len(ours) == 1 and ours[0] not in kept and len(written := [name for name in others if name in kept]) == 1:
            kept[ours[0]] = kept.pop(written[0])
        return {name: value for name, value in kept.items() if name in fields or (name, value) != ("offset", 0)}


class Paged(Arguments):
    offset: int = Field(0, ge=0)
    # Offered only at the foot of a page: a small model that is shown it asks for one row, and misses the answer.
    limit: SkipJsonSchema[int] = Field(25, ge=1)


class Result(NamedTuple):
    text: str
    images: Sequence[Media] = ()  # and documents


Run = Callable[[Any, Caller], Awaitable[str | Result]]
Method = TypeVar("Method", bound=Callable[..., Awaitable[str | Result]])


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    run: Run


def tool(method: Method) -> Method:
    """Marks `async def name(self, arguments, caller)` as the tool hsyco_<name>. The model reads its docstring."""
    vars(method)["is_tool"] = True
    return method


def tools_of(*groups: object) -> Iterator[Tool]:
    for group in groups:
        for name, method in vars(type(group)).items():
            if getattr(method, "is_tool", False):
                description = " ".join((inspect.getdoc(method) or "").split())
                yield Tool(
                    f"hsyco_{name}", description, next(iter(get_type_hints(method).values())), partial(method, group)
                )

"""The front matter of a SKILL.md, in the Agent Skills format. Fields other than these two are passed over."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from datapoints.refusal import excerpt
from datapoints.values import encodable
from resolvers.errors import Unavailable

MAX_DESCRIPTION = 1_024
_MAX_HEADER = 16_000
_FENCE = re.compile(r"^---[^\S\n]*$", re.MULTILINE)
_NAME = re.compile(r"\w[\w.-]{0,63}")
_UNQUOTED = re.compile(r"""^description[ \xa0]*:[ \xa0]*+(?![>|"'\n])""", re.MULTILINE | re.IGNORECASE)


class Header(NamedTuple):
    name: str
    description: str


def header_of(text: str, folder: str) -> Header:
    before, *parts = _FENCE.split(text, 2)
    if before.strip() or len(parts) < 2:
        raise Unavailable("it must start with a name and a description, between two lines of ---")
    if len(parts[0]) > _MAX_HEADER:
        raise Unavailable(f"its front matter is longer than {_MAX_HEADER} characters")
    name, description = _fields(before + parts[0])
    if not _NAME.fullmatch(name := folded(name or folder)):
        raise Unavailable(f"the name {excerpt(name)} must be up to 64 letters, digits and hyphens")
    if not description:
        raise Unavailable("it needs a description: what the skill does, and when to use it")
    if len(description) > MAX_DESCRIPTION:
        raise Unavailable(f"its description is longer than {MAX_DESCRIPTION} characters; move the rest below the ---")
    return Header(name, description)


def folded(name: str) -> str:
    return "-".join(unicodedata.normalize("NFC", name).lower().split())


@lru_cache(maxsize=256)
def _fields(header: str) -> Header:
    import yaml  # type: ignore[import-untyped]

    # People write "Use when: ..." and "room #2" without quotes, which YAML would refuse or cut short.
    as_block = _UNQUOTED.sub("description: >\r ", header.expandtabs(2))
    try:
        fields = yaml.load(as_block, yaml.BaseLoader)  # it makes only texts, lists and mappings
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = as_block.count("\n", 0, mark.index) + 1 if mark else 1
        raise Unavailable(f"line {line}: the front matter is not YAML; write each field as name: value") from None
    if not isinstance(fields, dict):
        raise Unavailable("write each field of the front matter as name: value, with a space after the colon")
    given = {key.lower(): value for key, value in fields.items()}
    values = [given.get(field, "") for field in Header._fields]
    if not all(isinstance(value, str) for value in values):
        raise Unavailable("its name and description must be plain text")
    return Header(*(" ".join(encodable(value).split()) for value in values))

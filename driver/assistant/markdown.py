"""Markdown as the tree of nodes that a page builds. Nothing in it can run, or load anything."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from state.chat import Node

# Past these, text is shown as it was written.
MAX_TEXT = 200_000
_MAX_PARAGRAPH = 20_000
_MAX_DEPTH = 24
_MAX_TOKENS = 100_000
_MAX_BRACKETS = 500

_LINK = re.compile(r"(?:https?://|mailto:)\S+|/api/(?:manager|client)/files/[\w-]+", re.IGNORECASE)
_LANGUAGE = re.compile(r"[\w+#.-]{1,32}")


class Block(NamedTuple):
    line: int
    node: Node


class _Excessive(Exception):
    pass


def render(text: str) -> list[Node]:
    return [block.node for block in blocks(text)]


def blocks(text: str) -> list[Block]:
    """The outermost blocks, each with the line on which it starts."""
    try:
        if len(text) > MAX_TEXT:
            raise _Excessive
        tokens = _parser.parse(text)
    except _Excessive:
        return [Block(0, ["pre", {}, ["code", {}, text]])]
    lines = [token.map[0] for token in tokens if token.level == 0 and token.map]
    return list(map(Block, lines, _tree(tokens)))


def _tree(tokens: list[Token]) -> list[Node]:
    root: list[Any] = []
    parents, in_link = [root], False
    for token in _flat(tokens):
        parent = parents[-1]
        if token.nesting < 0:
            parents.pop()
            in_link = in_link and token.tag != "a"
        elif token.nesting > 0:
            element = _element(token) if len(parents) <= _MAX_DEPTH else None
            parent += [element] if element else []
            parents.append(element or parent)
            in_link = in_link or token.tag == "a"
        elif leaf := _leaf(token, in_link):
            parent.append(leaf)
    return root


def _flat(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from (token.children or []) if token.type == "inline" else [token]


def _element(token: Token) -> list[Any] | None:
    """None where its content goes straight into its parent."""
    if token.tag == "a":
        return _link(str(token.attrs["href"]))
    attributes = {"start": token.attrs["start"]} if "start" in token.attrs else {}
    if style := token.attrs.get("style"):
        attributes["align"] = str(style).removeprefix("text-align:")
    return None if token.hidden else [token.tag, attributes]


def _leaf(token: Token, in_link: bool) -> Node:
    match token.type:
        case "softbreak" | "hardbreak" | "hr":
            return [token.tag, {}]
        case "code_inline":
            return ["code", {}, token.content]
        case "fence" | "code_block":
            language = _LANGUAGE.match(token.info.strip())
            attributes = {"language": language[0]} if language else {}
            return ["pre", attributes, ["code", attributes, token.content.removesuffix("\n")]]
        case "image":
            address = str(token.attrs["src"])
            link = None if in_link else _link(address)
            return [*link, token.content or address] if link else token.content
    return token.content


def _link(address: str) -> list[Any] | None:
    address = address.removeprefix("sandbox:")  # as some models write before a file's path
    return ["a", {"href": address}] if _LINK.fullmatch(address) else None


def _guard_blocks(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.level >= _MAX_DEPTH:
        raise _Excessive
    _guard_size(state)
    return False


def _guard_size(state: StateBlock | StateCore) -> None:
    """A table's missing cells are filled in, so a short text can make a great many."""
    if len(state.tokens) > min(4 * len(state.src) + 1000, _MAX_TOKENS):
        raise _Excessive


def _guard_inline(state: StateCore) -> None:
    _guard_size(state)
    for token in state.tokens:
        if token.type == "inline" and (len(token.content) > _MAX_PARAGRAPH or token.content.count("[") > _MAX_BRACKETS):
            token.type = "text"


# Without references, a block reads the same whatever follows it, and one long address cannot be repeated at no cost.
_parser = MarkdownIt("js-default", {"maxNesting": _MAX_DEPTH + 3}).disable("reference")
_parser.block.ruler.before("table", "guard", _guard_blocks)
_parser.core.ruler.before("inline", "guard", _guard_inline)

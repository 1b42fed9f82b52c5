"""The console's commands, and the reading of a line as one of them."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from datapoints.lines import parse_value, split_word
from datapoints.names import Pattern, is_session_id, parse_name
from datapoints.refusal import Code, Refused, excerpt
from sim.console.expectation import Expect, Unreadable, parse_duration, parse_expectation

# By keyword: how it is written, and what it does.
AT_THE_PROMPT = {
    "get": ("get PATTERN", "Show values; * stands for any run of characters"),
    "set": ("set NAME = VALUE", "Write a datapoint; also IO NAME = VALUE"),
    "watch": ("watch [PATTERN]", "Print changes as they come, or list the watches"),
    "unwatch": ("unwatch [PATTERN]", "End one watch, or all"),
    "ask": ("ask TEXT", "Send a prompt in the current session, and show the answer"),
    "use": ("use [IOSERVER.]SESSION", "Choose the current session"),
    "sessions": ("sessions", "List the sessions of every I/O server"),
    "help": ("help", "Show the commands"),
    "quit": ("quit", "Leave"),
}
IN_SCRIPTS = {
    "expect": ("expect NAME = VALUE", "Fail unless the value comes"),
    "wait": ("wait 2s", "Pause"),
}
_USAGE = AT_THE_PROMPT | IN_SCRIPTS
_ALIASES = {"io": "set", "exit": "quit", "?": "help"}
_ASSIGNMENT = re.compile(r"([^\s=]+)\s*=?(.*)", re.DOTALL)
_RULE = re.compile(r":\s*(IO\s.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Get:
    pattern: Pattern


@dataclass(frozen=True)
class Set:
    name: str
    value: str


@dataclass(frozen=True)
class Watch:
    pattern: Pattern | None


@dataclass(frozen=True)
class Unwatch:
    pattern: Pattern | None


@dataclass(frozen=True)
class Ask:
    text: str


@dataclass(frozen=True)
class Use:
    ioserver: str  # empty for the current one
    session_id: str


@dataclass(frozen=True)
class Bare:
    keyword: Literal["sessions", "help", "quit"]


@dataclass(frozen=True)
class Wait:
    seconds: float


@dataclass(frozen=True)
class ExpectRefusal:
    code: str  # empty for any
    command: Set | Ask


Action = Get | Set | Watch | Unwatch | Ask | Use | Bare
Command = Action | Wait | Expect | ExpectRefusal


def keyword_of(word: str) -> str:
    return _ALIASES.get(word.lower(), word.lower())


def parse(line: str, ioservers: Sequence[str]) -> Command | None:
    """None for a blank line or a comment. Raises Unreadable."""
    word, rest = split_word(line)
    if not word or word.startswith("#"):
        return None
    try:
        return _parse(keyword_of(word), rest, ioservers)
    except Refused as refusal:
        raise Unreadable(str(refusal)) from None


def _parse(keyword: str, rest: str, ioservers: Sequence[str]) -> Command:
    match keyword:
        case "get" if rest:
            return Get(Pattern(rest))
        case "set" if assignment := _ASSIGNMENT.fullmatch(rest):
            return Set(parse_name(assignment[1]), parse_value(assignment[2]))
        case "watch":
            return Watch(Pattern(rest) if rest else None)
        case "unwatch":
            return Unwatch(Pattern(rest) if rest else None)
        case "ask" if rest:
            return Ask(parse_value(rest))
        case "use" if rest:
            return _use(rest.lower(), ioservers)
        case "help" if rest.lower() in _USAGE:
            return Bare(keyword)
        case "sessions" | "help" | "quit" if not rest:
            return Bare(keyword)
        case "wait" if rest:
            return Wait(parse_duration(rest))
        case "expect" if rest:
            word, command = split_word(rest)
            return _refusal(command, ioservers) if word.lower() == "refused" else parse_expectation(rest)
    if keyword in _USAGE:
        raise Unreadable(f"write it as: {_USAGE[keyword][0]}")
    if rule := _RULE.search(f"{keyword} {rest}"):
        raise Unreadable(f"this is a whole rule; to run its action, write only {excerpt(rule[1])}")
    hint = _nearest(keyword, _USAGE) or "`help` lists them, and `ask TEXT` sends a prompt"
    raise Unreadable(f"{excerpt(keyword)} is not a command; {hint}")


def _use(text: str, ioservers: Sequence[str]) -> Use:
    ioserver, _, session_id = text.replace(".session.", ".", 1).rpartition(".")
    if ioserver and ioserver not in ioservers:
        raise Unreadable(f"there is no I/O server {excerpt(ioserver)}; there are: {', '.join(ioservers) or 'none'}")
    if not is_session_id(session_id):
        raise Unreadable("a session ID has up to 64 letters, digits, _ and -, and is not new or list")
    return Use(ioserver, session_id)


def _refusal(text: str, ioservers: Sequence[str]) -> ExpectRefusal:
    codes = [code for code in get_args(Code) if code != "auth"]
    word, rest = split_word(text)
    code, text = (word.lower(), rest) if word.lower() in codes else ("", text)
    if keyword_of(split_word(text)[0]) in ("set", "ask") and isinstance(command := parse(text, ioservers), Set | Ask):
        return ExpectRefusal(code, command)
    raise Unreadable(f"write it as: expect refused [{'|'.join(codes)}] set NAME = VALUE")


def _nearest(word: str, choices: Iterable[str]) -> str:
    return "".join(f"did you mean `{near}`?" for near in difflib.get_close_matches(word, list(choices), 1))

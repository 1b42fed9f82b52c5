"""The reference for rules, made from the language's own tables and the manual, and for HSYCO's Java."""

import asyncio
import difflib
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Protocol

from pydantic import BeforeValidator

from datapoints.refusal import excerpt
from driver.tools.knowledge.common import DATA, Names
from driver.tools.knowledge.manual import manual
from driver.tools.policy import Caller
from driver.tools.tool import Arguments, tool

_JAVA_NOTE = (
    "Java runs inside HSYCO, not in aigen's rules. HSYCO does not expose its reference, so this is only what its public"
    " pages confirm and what aigen's link assumes."
)
_RULES_PAGE = "docs/rules.md"
_EXAMPLE = re.compile(r"^```events\n(.*?)^```", re.MULTILINE | re.DOTALL)
_NAME = re.compile(r"\$\w+:\w+\$|\$?[A-Za-z_][\w.]*")
_SPELLINGS = {"js": "javascript", "event": "events", "rule": "events", "rules": "events"}
LanguageName = Annotated[
    Literal["events", "javascript", "java"] | None,
    BeforeValidator(lambda given: _SPELLINGS.get(word := str(given).strip().lower(), word)),
]


class Language(Protocol):
    """The module driver.rules.reference, which lies above the tools."""

    SECTIONS: dict[str, dict[str, str]]
    UNSUPPORTED_EVENTS: frozenset[str]
    UNSUPPORTED_ACTIONS: frozenset[str]
    UNSUPPORTED_FUNCTIONS: frozenset[str]


class Entry(NamedTuple):
    language: str
    group: str
    form: str
    meaning: str
    page: tuple[str, str]  # the path and section that tell more

    @property
    def names(self) -> list[str]:
        """IO for `IO name = value`, and all three for `AND, OR, NOT`."""
        return _NAME.findall(self.form)[: self.form.partition("(")[0].count(",") + 1]


class List(Arguments):
    language: LanguageName = None


class Open(Arguments):
    names: Names
    language: LanguageName = None


class CodeReference:
    def __init__(self, language: Language) -> None:
        self._sections = language.SECTIONS
        self._unsupported: Mapping[tuple[str, str], Collection[str]] = {
            ("events", "events"): language.UNSUPPORTED_EVENTS,
            ("events", "actions"): language.UNSUPPORTED_ACTIONS,
            ("javascript", "functions"): language.UNSUPPORTED_FUNCTIONS,
        }

    @tool
    async def code_reference(self, asked: List, caller: Caller) -> str:
        """List the keywords and functions of EVENTS rules, their JavaScript, or Java."""
        return await asyncio.to_thread(self._list, asked.language, caller)

    @tool
    async def code_reference_open(self, asked: Open, caller: Caller) -> str:
        """Explain rule keywords or functions in full, such as PROGRAMTIMER or ioSet."""
        return await asyncio.to_thread(self._open, asked, caller)

    @cached_property
    def _entries(self) -> list[Entry]:
        entries = []
        for group, forms in self._sections.items():
            language = "javascript" if group.startswith("JavaScript") else "events"
            section = "JavaScript" if language == "javascript" else "Events" if group == "events" else "Actions"
            entries += [Entry(language, group, form, forms[form], (_RULES_PAGE, section)) for form in forms]
        for group, forms in tomllib.loads((DATA / "java.toml").read_text("utf-8")).items():
            page = "docs/hsyco-link.md", "What is documented"
            entries += [Entry("java", group, form, forms[form], page) for form in forms]
        return entries

    def _list(self, language: str | None, caller: Caller) -> str:
        languages = [language] if language else ["events", "javascript"]
        entries = [entry for entry in self._entries if entry.language in languages]
        lines = [f"{len(entries)} entries; hsyco_code_reference_open tells more."]
        lines.append(
            _java_note(caller) if language == "java" else "A rule is `event : actions` or `event : { JavaScript }`."
        )
        for group in dict.fromkeys(entry.group for entry in entries):
            lines += [f"# {group}", *(f"{entry.form} | {entry.meaning}" for entry in entries if entry.group == group)]
        lines += [
            f"HSYCO's {kind} that are not supported here: {', '.join(sorted(words))}"
            for (owner, kind), words in self._unsupported.items()
            if owner in languages
        ]
        return "\n".join(lines)

    def _open(self, asked: Open, caller: Caller) -> str:
        lines: list[str] = []
        found: list[Entry] = []
        for written in asked.names:
            name = _name_in(written)
            entries = [entry for entry in self._entries if name in map(str.lower, entry.names)]
            lacking = [kind for (_, kind), words in self._unsupported.items() if name in map(str.lower, words)]
            # Java has many of the scripts' names. It is meant only if it is asked for, or alone in having the name.
            chosen = [each for each in entries if (each.language == "java") == (asked.language == "java")]
            chosen = chosen or ([] if asked.language or lacking else entries)
            found += chosen
            if lacking and asked.language != "java":
                lines.append(
                    f"{excerpt(written)} is among HSYCO's {' and '.join(lacking)}, but is not supported here."
                    " A rule that needs it has to run in HSYCO."
                )
            elif not chosen:
                lines.append(self._unknown(written, name, asked.language))
        found = list(dict.fromkeys(found))
        lines += [f"{entry.form} | {entry.group} | {entry.meaning}" for entry in found]
        for page in dict.fromkeys(entry.page for entry in found):
            names = [name for entry in found if entry.page == page for name in entry.names]
            lines += ["", f"From {page[0]}:", *_explanation(page, names)]
        if examples := _examples([name for entry in found if entry.language != "java" for name in entry.names]):
            lines += ["", "Examples:", *examples]
        if asked.language == "java" or any(entry.language == "java" for entry in found):
            lines.append(_java_note(caller))
        return "\n".join(lines)

    def _unknown(self, written: str, name: str, language: str | None) -> str:
        known = {
            each.lower(): each
            for entry in self._entries
            for each in entry.names
            if (entry.language == "java") == (language == "java")
        }
        nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.7)
        hint = f"did you mean {known[nearest[0]]}?" if nearest else "hsyco_code_reference lists what there is."
        return f"{excerpt(written)} is not in the reference; {hint}"


def _name_in(written: str) -> str:
    name = match[0].lower() if (match := _NAME.search(written.removeprefix("function "))) else ""
    return "$name" if name.startswith("$") and ":" not in name else name


def _mentions(text: str, names: list[str]) -> bool:
    return not {*_NAME.findall(text)}.isdisjoint(names)


def _explanation(page: tuple[str, str], names: list[str]) -> Iterator[str]:
    """The manual's section, with only those rows of its table that are about these names."""
    for line in manual()[page[0]].section(page[1]).split("\n"):
        if line and (not line.startswith("|") or _mentions(line.split(" | ")[0], names)):
            yield line


def _examples(names: list[str]) -> list[str]:
    """Of the rules on the manual's page, those that use these names."""
    rules = (rule for code in _EXAMPLE.findall(manual()[_RULES_PAGE].text) for rule in code.strip().split("\n\n"))
    return [rule for rule in rules if _mentions(rule, names)]


def _java_note(caller: Caller) -> str:
    rest = " For the rest, call hsyco_java_api." if caller.may_call("hsyco_java_api") else ""
    return _JAVA_NOTE + rest

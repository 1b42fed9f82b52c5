"""Finds, reads and checks the rule files. Nothing is run."""

import asyncio
import glob
import os
import re
import stat
from contextlib import aclosing, suppress
from pathlib import Path
from typing import NamedTuple

from driver.config.load import Config
from driver.config.secrets import MASK, Secrets
from driver.rules.parser import parse_file
from driver.rules.problems import Problem
from driver.rules.rule import Rule
from driver.sandbox.sandbox import Killed, Sandbox, ScriptError
from state.disk import Version

MAX_BYTES = 1 << 20
_EXCERPT = re.compile(r"""(?:^|(?<=found ))(['"]).*\1""")
_CURLY_QUOTE = re.compile("[\u2018-\u201f]")


class Listing(NamedTuple):
    """Two listings differ when a file was saved, added or removed between them."""

    files: list[tuple[str, Version]]
    unmatched: list[str]


class Loaded(NamedTuple):
    rules: list[Rule]
    problems: list[Problem]


async def list_files(config: Config) -> Listing:
    return await asyncio.to_thread(_list, config.home, config.site.rules)


async def load(config: Config, listing: Listing) -> Loaded:
    loaded = Loaded([], [Problem(pattern, 0, "file", "no file matches this pattern") for pattern in listing.unmatched])
    async with aclosing(Sandbox()) as sandbox:
        for file, _ in listing.files:
            await _add_checked(loaded, await asyncio.to_thread(_read, config, file), sandbox)
    return loaded


async def rule_problems(config: Config) -> tuple[int, list[str]]:
    """For `aigen check`: the number of sound rules, and what is wrong with the others."""
    rules, problems = await load(config, await list_files(config))
    return len(rules), [config.secrets.mask(str(problem)) for problem in problems]


async def problems_in(text: str) -> list[Problem]:
    """Of a text that is in no file yet."""
    loaded = Loaded([], [])
    async with aclosing(Sandbox()) as sandbox:
        await _add_checked(loaded, await asyncio.to_thread(lambda: list(parse_file("", text))), sandbox)
    return loaded.problems


async def _add_checked(loaded: Loaded, entries: list[Rule | Problem], sandbox: Sandbox) -> None:
    for entry in entries:
        checked = await _with_script_checked(entry, sandbox) if isinstance(entry, Rule) else entry
        if isinstance(checked, Rule):
            loaded.rules.append(checked)
        else:
            loaded.problems.append(checked)


def _list(home: Path, patterns: list[str]) -> Listing:
    files: dict[tuple[int, int], tuple[str, Version]] = {}
    unmatched = []
    for pattern in patterns:
        matched = False
        # Unlike Path.glob, this passes over dotfiles, which is how editors name their working copies.
        for name in sorted(glob.glob(pattern, root_dir=home, recursive=True)):  # noqa: PTH207
            with suppress(OSError):
                status = (home / name).stat()
                if stat.S_ISREG(status.st_mode) and not name.endswith("~"):
                    files.setdefault((status.st_dev, status.st_ino), (os.path.normpath(name), Version.of(status)))
                    matched = True
        if not matched:
            unmatched.append(pattern)
    return Listing(list(files.values()), unmatched)


def _read(config: Config, name: str) -> list[Rule | Problem]:
    file = os.fsencode(name).decode(errors="replace")
    try:
        with (config.home / name).open(encoding="utf-8-sig", errors="replace") as opened:
            if os.fstat(opened.fileno()).st_size > MAX_BYTES:
                return [Problem(file, 0, "file", f"it is larger than {MAX_BYTES >> 20} MB: split it")]
            text = opened.read(MAX_BYTES)
    except OSError as error:
        return [Problem(file, 0, "file", f"it cannot be read: {error.strerror}")]
    if "\0" in text:
        return [Problem(file, 0, "file", "it is not UTF-8 text: save it as UTF-8")]
    lines = text.split("\n")
    return [_discreet(entry, lines, config.secrets) for entry in parse_file(file, text)]


def _discreet(entry: Rule | Problem, lines: list[str], secrets: Secrets) -> Rule | Problem:
    """The word that the parser met may be part of a secret, and no mask finds a part."""
    if isinstance(entry, Problem) and secrets.mask_content(line := "".join(lines[entry.line - 1 : entry.line])) != line:
        return entry._replace(text=_EXCERPT.sub(MASK, entry.text))
    return entry


async def _with_script_checked(rule: Rule, sandbox: Sandbox) -> Rule | Problem:
    try:
        if rule.script:
            await sandbox.check(rule.script)
    except Killed:
        pass  # that says nothing about the rule, and its first run will tell
    except ScriptError as error:
        is_curly = rule.script and "unexpected character" in str(error) and _CURLY_QUOTE.search(rule.script.source)
        advice = "; JavaScript takes plain quotes, not curly ones" if is_curly else ""
        return Problem(rule.place.file, error.line or rule.place.line, "syntax", f"{error}{advice}")
    return rule

"""Reads scripts, runs them, and reports what failed."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

from datapoints.lines import split_word
from datapoints.names import MAX_LENGTH
from datapoints.refusal import Refused
from driver.cli import Mistake, printable
from driver.transports.client import LinkError
from resolvers.errors import Unavailable
from resolvers.text import plain_text
from sim.console.checks import Check, Verdict
from sim.console.commands import Ask, Bare, Command, ExpectRefusal, Get, Set, Wait, Watch, parse
from sim.console.desk import Desk, Failed, explain
from sim.console.display import Screen, counted, styled
from sim.console.expectation import Expect, Unreadable
from sim.console.replica import Replica
from sim.console.trail import Trail

STANDARD_INPUT = Path("-")
_MOST_BYTES = 16 * 2**20
_MISTAKES_SHOWN = 10
_MOST_PATTERNS = 100
_QUOTED = re.compile(r'(?<!\\)"(?:[^"\\]|\\.)*+"')
# Neither "room #3" nor a colour.
_COMMENT = re.compile(r"\s#(?![0-9]|[0-9a-fA-F]{3,8}\b)")


class Line(NamedTuple):
    number: int
    text: str
    command: Command


class Script(NamedTuple):
    name: str
    lines: list[Line]


@dataclass
class _Tally:
    met: int = 0
    unmet: int = 0
    failed_commands: int = 0


def read_script(path: Path, ioservers: Sequence[str]) -> Script:
    name = "standard input" if path == STANDARD_INPUT else printable(str(path))
    lines, mistakes = [], []
    for number, text in enumerate(map(str.strip, _text(path, name).split("\n")), 1):
        try:
            if not text.startswith("#") and _COMMENT.search(_QUOTED.sub('""', text)):
                raise Unreadable("a comment needs a line of its own; if the # is part of a value, put that in quotes")
            if command := parse(text, ioservers):
                lines.append(Line(number, text, command))
        except Unreadable as error:
            mistakes.append(f"{name}, line {number}: {error}")
    if mistakes:
        raise Mistake(printable("\n".join(mistakes[:_MISTAKES_SHOWN])))
    if not lines and path != STANDARD_INPUT:
        raise Mistake(f"{name} has no commands")
    return Script(name, lines)


def _text(path: Path, name: str) -> str:
    try:
        with click.open_file(path, "rb") as file:
            content: bytes = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise Mistake(f"cannot read {path}: {error.strerror}") from error
    if len(content) > _MOST_BYTES:
        raise Mistake(f"{path}: a script can have {_MOST_BYTES // 2**20} MB")
    try:
        return plain_text(content)
    except Unavailable as reason:
        raise Mistake(f"{name}: {reason}") from None


def patterns_read(scripts: Sequence[Script], ioservers: Sequence[str]) -> list[str]:
    """All that the scripts can look at, so that a large site is not copied for one value. A prompt needs everything."""
    patterns = set[str]()
    for command in (line.command for script in scripts for line in script.lines):
        match command:
            case Get(pattern) | Watch(pattern) if pattern:
                # With longer names, which `get` suggests.
                patterns.add(f"{pattern.text[: MAX_LENGTH - 1]}*" if pattern.is_name else pattern.text)
                continue
            case Set(name) | Expect(name):
                patterns.add(name)
        patterns.update(f"{ioserver}.*" for ioserver in ioservers)
    return sorted(patterns) if 0 < len(patterns) <= _MOST_PATTERNS else ["*"]


async def run_scripts(scripts: Sequence[Script], replica: Replica, ioservers: Sequence[str]) -> bool:
    """Whether all went as expected. A lost connection ends the run, since changes may have been missed."""
    tally = _Tally()

    async def run_all() -> None:
        for script in scripts:
            await _Run(script, replica, ioservers, tally).to_the_end()

    running, lost = asyncio.create_task(run_all()), replica.connection.ended
    either: list[asyncio.Future[Any]] = [running, lost]
    ending = "interrupted"
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not running.done():
            raise LinkError(lost.result())
        running.result()
        ending = ""
    except LinkError as error:
        ending = str(error)
    finally:
        running.cancel()
        await asyncio.wait([running])
        passed = not (ending or tally.unmet or tally.failed_commands)
        click.echo(styled(_summary(tally, passed, ending), fg="green" if passed else "red", bold=True))
    return passed


def _summary(tally: _Tally, passed: bool, ending: str) -> str:
    parts = [f"{tally.met:,} of {counted(tally.met + tally.unmet, 'expectation')} met"]
    if tally.failed_commands:
        parts.append(f"{counted(tally.failed_commands, 'command')} failed")
    if ending:
        parts.append(f"stopped early: {ending}")
    return f"{'Passed' if passed else 'Failed'}: {', '.join(parts)}"


class _Run:
    """One script, which starts with no watches, in the first session, and with nothing remembered."""

    def __init__(self, script: Script, replica: Replica, ioservers: Sequence[str], tally: _Tally) -> None:
        self._script, self._replica, self._tally = script, replica, tally
        self._desk = Desk(replica, ioservers, Screen(click.echo))
        expected = (line.command.name for line in script.lines if isinstance(line.command, Expect))
        self._trail = Trail(replica, ioservers, expected)

    async def to_the_end(self) -> None:
        with self._desk.watching(), self._replica.listening(self._trail.hear):
            for line in self._script.lines:
                if line.command == Bare("quit"):
                    break
                try:
                    await self._run(line)
                except (Failed, Refused) as error:
                    self._tally.failed_commands += 1
                    self._report(line, False, f"{line.text}\n  {explain(error)}")
                except (LinkError, asyncio.CancelledError):
                    self._report(line, False, f"{line.text}\n  the run stopped at this line")
                    raise
            await self._replica.catch_up()

    async def _run(self, line: Line) -> None:
        match command := line.command:
            case Wait(seconds):
                await asyncio.sleep(seconds)
            case Expect():
                self._trail.close_step()
                self._judge(line, await Check(command, self._trail, self._replica).verdict())
            case ExpectRefusal(code, refused):
                self._judge(line, await self._refusal(code, self._as_set(refused)))
            case Set():
                await self._desk.run(command, lambda: self._trail.accepted(command, line.number))
            case Ask():
                try:
                    await self._desk.run(command, lambda: self._trail.accepted(self._as_set(command), line.number))
                finally:
                    self._trail.close_step()  # or its answer would pass for that of the next command
            case _:
                await self._desk.run(command)

    def _as_set(self, command: Set | Ask) -> Set:
        return Set(f"{self._desk.session}.send", command.text) if isinstance(command, Ask) else command

    async def _refusal(self, code: str, command: Set) -> Verdict:
        try:
            await self._desk.run(command)
        except Refused as refusal:
            return Verdict(True) if code in ("", refusal.code) else Verdict(False, explain(refusal))
        return Verdict(False, "it was accepted")

    def _judge(self, line: Line, verdict: Verdict) -> None:
        expected = split_word(line.text)[1]
        if verdict.passed:
            self._tally.met += 1
            self._report(line, True, expected + (verdict.remark and f"  ({verdict.remark})"))
        else:
            self._tally.unmet += 1
            self._report(line, False, f"\n  expected: {expected}\n  seen:     {verdict.remark}")

    def _report(self, line: Line, passed: bool, text: str) -> None:
        label = styled("ok    ", fg="green") if passed else styled("FAILED", fg="red", bold=True)
        click.echo(f"{label} {self._script.name}, line {line.number}: {printable(text)}".replace(": \n", ":\n", 1))

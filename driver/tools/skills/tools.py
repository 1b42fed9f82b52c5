"""The two tools, and what the Assistant tells its model of skills."""

import asyncio
import io
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from datapoints.refusal import excerpt
from datapoints.table import Table
from driver.config.load import Config
from driver.sandbox.once import Outcome, run_once
from driver.sandbox.sandbox import ScriptError
from driver.site.files.pages import Window, page
from driver.site.files.text import Document
from driver.tools.installation.scripts import AT_ONCE, LIMITS
from driver.tools.leniency import as_text
from driver.tools.live.finder import Finder
from driver.tools.live.writer import Writer
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.skills.callbacks import Callbacks
from driver.tools.skills.library import FOLDER, Library, pick
from driver.tools.skills.writes import Writes
from driver.tools.threads import seconds_to_run
from driver.tools.tool import Arguments, Paged, ToolError, tool
from providers.json_text import read_json
from resolvers.guard import FileGuard

_MAX_PRINTED_WITH_ERROR = 500
_SETUP = Path(__file__).with_name("setup.js").read_text()


class Read(Paged):
    name: str = Field("", max_length=500, description="With none, the skills are listed")
    path: str = Field("", max_length=1_000, description="One of its files; default its instructions")
    column: int = Field(0, ge=0)
    limit: SkipJsonSchema[int] = Field(500, ge=1)


class Run(Arguments):
    name: str = Field(max_length=500, description="The skill")
    script: str = Field("", max_length=1_000, description="Its path in the skill")
    input: Annotated[str | None, BeforeValidator(as_text)] = Field(
        None, max_length=1_000_000, description="Text or JSON, as the instructions say"
    )


class SkillTools:
    def __init__(
        self,
        config: Config,
        table: Table,
        finder: Finder,
        writer: Writer,
        show: Presenter,
        guard: FileGuard,
        has_manager: Callable[[], bool],
    ) -> None:
        self._config, self._table, self._finder, self._writer, self._show = config, table, finder, writer, show
        self._library, self._running = Library(config, guard), asyncio.Semaphore(AT_ONCE)
        self._has_manager = has_manager

    async def descriptions(self) -> dict[str, str]:
        skills = await asyncio.to_thread(self._library.look)
        return {name: skill.description for name, skill in skills.by_name.items()}

    @tool
    async def skill_read(self, wanted: Read, caller: Caller) -> str:
        """Read an installed skill's instructions or one of its files, or list the skills."""
        return await asyncio.to_thread(self._read if wanted.name.strip() else self._list, wanted)

    @tool
    async def skill_run(self, order: Run, caller: Caller) -> str:
        """Run a saved script of a skill, as the skill's instructions say. Read those first."""
        writes = Writes(self._table, self._writer, self._show, caller)
        try:
            return await self._carry_out(order, caller, writes)
        except asyncio.CancelledError as cancelled:
            if writes:
                cancelled.add_note(self._show.mask(writes.account())[: self._show.max_bytes])
            raise

    async def _carry_out(self, order: Run, caller: Caller, writes: Writes) -> str:
        callbacks = Callbacks(self._table, self._finder, self._show, writes, caller, self._has_manager)
        script, source = await asyncio.to_thread(self._script, order)
        result, printed, error = await self._run(source, _as_data(order.input), callbacks, writes)
        # The writes come before what the script says, which may be cut for its length, or be untrue.
        if error or callbacks.denial:
            place = f", line {error.line}" if error and error.line else ""
            reason = callbacks.denial or self._library.masked(str(error))
            printed = (await asyncio.to_thread(self._library.masked, printed))[:_MAX_PRINTED_WITH_ERROR]
            said = f"\nIt had printed:\n{printed.rstrip()}" * bool(printed)
            raise ToolError(f"{script}{place}: {reason}\n{writes.account()}{said}")
        said = await asyncio.to_thread(self._said, result, printed)
        return f"{writes.account()}\n{said}" if writes else said

    async def _run(self, source: str, given: Any, callbacks: Callbacks, writes: Writes) -> Outcome:
        seconds = seconds_to_run(self._config)
        limits, zone, outcome = LIMITS._replace(waiting=seconds), self._config.zone, None
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                async with self._running:
                    outcome = await run_once(source, given, callbacks.by_name, limits, zone, setup=_SETUP)
                await writes.settle()
        return outcome or Outcome(None, "", ScriptError(f"it did not finish in {seconds:g} s, and was stopped"))

    def _said(self, result: Any, printed: str) -> str:
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        parts = [f"Result: {text}"] * (result is not None) + [f"Printed:\n{printed.rstrip()}"] * bool(printed)
        # Cut well past where the toolbox cuts, so that no half of a secret shows.
        said = "\n".join(parts)[: 2 * self._show.max_bytes]
        return self._library.masked(said) or "The script ended, and returned and printed nothing."

    def _script(self, order: Run) -> tuple[str, str]:
        skill = self._library.look().named(order.name)
        scripts = skill.scripts()
        name = next(iter(scripts)) if len(scripts) == 1 and not order.script else pick(order.script, scripts, "script")
        return name, skill.text(scripts[name])

    def _read(self, wanted: Read) -> str:
        skill = self._library.look().named(wanted.name)
        files = skill.files()
        name = pick(wanted.path or skill.instructions.name, files, "text file")
        others = [other for other in files if other != name]
        is_start = files[name] == skill.instructions and not wanted.offset and not wanted.column
        listed = excerpt(", ".join(others), self._show.max_bytes // 16)
        heading = f"Its other files: {listed}\n" if is_start and others else ""
        heading += f"{skill.left_out}\n" if is_start and skill.left_out else ""
        document = Document(name, partial(io.StringIO, skill.text(files[name])), self._config.secrets)
        room = self._show.max_bytes - len(heading.encode(errors="replace"))
        return heading + page(document, Window(wanted.offset, wanted.column, wanted.limit, room))

    def _list(self, wanted: Read) -> str:
        skills, cell = self._library.look(), partial(self._show.cell, length=2_000)
        rows = [f"{cell(name)} | {cell(s.place)} | {cell(s.description)}" for name, s in sorted(skills.by_name.items())]
        rows += (f"Problem: {cell(problem)}" for problem in skills.problems)
        heading = (
            f"Skills: {len(skills.by_name)}. Problems: {len(skills.problems)}. "
            f"More are installed as folders in {FOLDER} of the installation or of a plugin.\nname | from | description"
        )
        return self._show.page(heading, rows[wanted.offset :], len(rows), wanted)


def _as_data(text: str | None) -> Any:
    """JSON becomes its value, and anything else stays text."""
    try:
        value = read_json(text or "null")
        json.dumps(value, allow_nan=False)
    except ValueError:
        return text
    return value

"""A model's own JavaScript, for arithmetic and analysis. It can reach nothing of the building."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from driver.config.load import Config
from driver.sandbox.once import MAX_OUTPUT, run_once
from driver.sandbox.sandbox import HostFunction, Limits, Overran
from driver.site.cache import FileCache
from driver.tools.installation.script_data import ScriptData, Source
from driver.tools.leniency import as_text
from driver.tools.policy import Caller
from driver.tools.session.holdings import NO_RESULTS, NO_UPLOADS, attachment, earlier_result
from driver.tools.session.maker import Maker
from driver.tools.session.reader import Reader
from driver.tools.session.spreadsheets import as_table
from driver.tools.threads import seconds_to_run
from driver.tools.tool import Arguments, ToolError, tool
from providers.json_text import read_json
from resolvers.documents import SPREADSHEETS
from resolvers.errors import Unavailable
from resolvers.files import format_of
from resolvers.limits import MB

LIMITS = Limits(seconds=5)
_MORE_EACH_MB = Limits(seconds=3, memory_mb=24)  # of attachments
AT_ONCE = 2
_NO_FILES = "it needs the session_files bundle, which is off here"
# On one line, so that an error in it is never taken for a later line of the script.
_RUNNER = re.sub(r"(?m)^\s*//.*", "", Path(__file__).with_name("analysis.js").read_text()).replace("\n", " ")
_FENCE = re.compile(r"\A\s*```\w*\n|```\s*\Z")
_MAX_OUTPUT_WITH_ERROR = 500


class Script(Arguments):
    code: str = Field(min_length=1, max_length=100_000)
    input: Annotated[str | None, BeforeValidator(as_text)] = Field(
        None, max_length=1_000_000, description="Text or JSON for the variable input"
    )
    result_id: str = Field("", max_length=200, description="An earlier result, whose text is the variable earlier")
    attachments: list[str] = Field(
        [],
        max_length=32,
        description="Names or IDs. files[0].text is the first one's text; files[0].rows is a CSV's or workbook's "
        "rows, as objects by column name",
    )
    save_as: str = Field(
        "", max_length=1_000, description="A file name, to make the result a download; rows become CSV in a .csv"
    )

    @field_validator("attachments", mode="before")
    @classmethod
    def _as_list(cls, given: object) -> object:
        if isinstance(given, str):
            return read_json(given) if given.startswith('["') else [given]
        return given

    @classmethod
    def withheld_from(cls, caller: Caller) -> Mapping[str, str]:
        withheld = {} if caller.surface == "manager" else {"result_id": NO_RESULTS}
        if not caller.has("session_files"):
            return withheld | dict.fromkeys(("attachments", "save_as"), _NO_FILES)
        return withheld | ({"attachments": NO_UPLOADS} if caller.surface == "mcp" else {})


class ScriptTools:
    def __init__(self, config: Config, cache: FileCache, reader: Reader, maker: Maker) -> None:
        self._config, self._cache, self._reader, self._maker = config, cache, reader, maker
        self._running = asyncio.Semaphore(AT_ONCE)

    @tool
    async def code_run(self, script: Script, caller: Caller) -> str:
        """Run short JavaScript to calculate something. It cannot reach datapoints, the disk or the network."""
        if format_of(script.save_as):
            raise ToolError("save_as makes a text file; give a name such as a.csv, a.json or a.html")
        async with self._running:
            result, output, notes = await self._run(script, caller)
        # console.log gives null, and is often the last expression.
        if output and result in (None, "null"):
            made, output, label = output, "", ""
        elif result is None:
            return "The script gave no result; end it with an expression, a return or console.log."
        else:
            made, label = result, "Result: "
        if not script.save_as:
            shown = label + (made if label else made.removesuffix("\n"))
        elif not label and len(made) > MAX_OUTPUT:
            raise ToolError("too much was printed to be saved; return the file's content instead")
        else:
            content = await asyncio.to_thread(as_table, made, script.save_as)
            shown = await self._maker.make(caller, [(script.save_as, content)])
        return "".join(f"{note}\n" for note in notes) + shown + f"\nPrinted:\n{output.rstrip()}" * bool(output)

    async def _run(self, script: Script, caller: Caller) -> tuple[str | None, str, list[str]]:
        sources = await self._attachments(script.attachments, caller)
        given = {
            "code": _FENCE.sub("", script.code),
            "text": script.input,
            "names": [source.name for source in sources],
            "hasEarlier": bool(script.result_id),
        }
        if script.result_id:
            sources.append(Source("", (await earlier_result(caller, script.result_id)).text))
        data, megabytes = ScriptData(self._config, sources), sum(len(source.text) for source in sources) // MB
        seconds = min(LIMITS.seconds + megabytes * _MORE_EACH_MB.seconds, seconds_to_run(self._config))
        limits = Limits(seconds, LIMITS.memory_mb + megabytes * _MORE_EACH_MB.memory_mb)
        functions: dict[str, HostFunction] = {"begin": data.begin, "more": data.more}
        result, output, error = await run_once(_RUNNER, given, functions, limits, self._config.zone)
        if error:
            place = f"line {error.line}: " if error.line else ""
            advice = ", and was stopped; look for an endless loop, or do less" * isinstance(error, Overran)
            noted = "".join(f"\n{note}" for note in data.notes)
            printed = f"\nIt had printed:\n{output[:_MAX_OUTPUT_WITH_ERROR].rstrip()}" * bool(output)
            raise ToolError(f"{place}{error}{advice}{noted}{printed}")
        return result, output, data.notes

    async def _attachments(self, names: list[str], caller: Caller) -> list[Source]:
        sources, room = [], self._reader.most_characters
        for file in [attachment(self._cache, caller, name) for name in names]:
            try:
                text, is_whole = await self._reader.text(file.name, file.data, room, file.owner)
            except Unavailable as reason:
                raise ToolError(f"{file.name} has no text for a script: {reason}") from None
            if (room := room - len(text)) < 0 or not is_whole:
                most = self._reader.most_characters
                raise ToolError(f"a script takes up to {most} characters of attachments (twice limits.file_mb)")
            sources.append(Source(file.name, text, format_of(file.name) in SPREADSHEETS))
        return sources

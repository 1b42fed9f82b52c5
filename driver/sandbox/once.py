"""One script in a sandbox of its own."""

from collections.abc import Mapping
from contextlib import aclosing
from datetime import UTC, tzinfo
from typing import Any, NamedTuple

from driver.sandbox.sandbox import HostFunction, Limits, Sandbox, Scope, Script, ScriptError

MAX_OUTPUT = 32_000


class Outcome(NamedTuple):
    result: Any
    output: str  # what went to the console, also before an error
    error: ScriptError | None


async def run_once(
    source: str,
    given: Any = None,
    functions: Mapping[str, HostFunction] | None = None,
    limits: Limits | None = None,
    zone: tzinfo = UTC,
    setup: str = "",
) -> Outcome:
    """The source is a function's body: it finds `given` in `input`, and returns the result. `setup` runs first."""
    output = ""

    def console(text: str) -> None:
        nonlocal output
        if len(output) <= MAX_OUTPUT:
            output += text + "\n"
            if len(output) > MAX_OUTPUT:
                output = f"{output[:MAX_OUTPUT]}\n[cut at {MAX_OUTPUT} characters]\n"

    scope = Scope("once", {**(functions or {}), "console": console})
    async with aclosing(Sandbox(limits, zone)) as sandbox:
        try:
            if setup:
                await sandbox.run(Script(setup), scope)
            result = await sandbox.run(Script(source, parameters="input"), scope, [given])
        except ScriptError as error:
            return Outcome(None, output, error)
    return Outcome(result, output, None)

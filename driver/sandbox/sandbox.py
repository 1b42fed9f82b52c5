"""The driver's side of the sandbox: starts the process, answers its calls, and kills it at the deadline."""

import asyncio
import inspect
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any, NamedTuple

MAX_MESSAGE = 8 << 20
_START_DEADLINE = 30

# Takes and returns JSON values, and may be async. A HostError that it raises becomes an Error in the script.
HostFunction = Callable[..., Any]


class Limits(NamedTuple):
    seconds: float = 2  # for each run, its host functions included
    memory_mb: int = 64  # for each scope
    waiting: float = 0  # so many seconds that a run spends in host functions are not counted


class Script(NamedTuple):
    """With `parameters`, a function's body, whose result is what it returns.

    Without, a block: its `var`s and functions stay in the scope, unless it has a `return` of its own.
    """

    source: str
    line: int = 1  # where the source begins in its file
    parameters: str | None = None


@dataclass(frozen=True, slots=True)
class Scope:
    """Runs in scopes of one name share their global variables. `console.log` calls the function `console`."""

    name: str
    functions: Mapping[str, HostFunction]


class HostError(Exception):
    """A host function was called wrongly, or cannot do what was asked."""


class ScriptError(Exception):
    def __init__(self, text: str, line: int | None = None) -> None:
        super().__init__(text)
        self.line = line


class Killed(ScriptError):
    """The process has gone, and every scope's variables with it. The next run starts another."""


class NotStarted(Killed):
    """The machine could not start the process, which is no fault of the script's."""


class Overran(Killed):
    """The script passed the limit on time or memory."""


class Sandbox:
    """Runs one script at a time. The process is started when it is first needed, and then kept."""

    def __init__(self, limits: Limits | None = None, zone: tzinfo = UTC) -> None:
        self.calling_line: int | None = None  # while a host function runs: the line that called it
        self._limits, self._zone = limits or Limits(), zone
        self._child: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()
        self._compiled: dict[Script, int] = {}
        self._scopes: set[str] = set()

    def has_scope(self, name: str) -> bool:
        return name in self._scopes and self._child is not None and self._child.returncode is None

    async def check(self, script: Script) -> None:
        """Raises ScriptError for a syntax error. Nothing is run."""
        await self._request(script, None, {})

    async def run(
        self, script: Script, scope: Scope, arguments: Sequence[Any] = (), values: Mapping[str, Any] | None = None
    ) -> Any:
        """The script's result, or a ScriptError. `values` become global variables. All data travels as JSON."""
        return await self._request(script, scope, {"arguments": arguments, "values": values})

    async def aclose(self) -> None:
        child, self._child = self._child, None
        self._compiled.clear()
        self._scopes.clear()
        if child:
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()  # its pipes close only once they have been read to the end

    async def _request(self, script: Script, scope: Scope | None, inputs: dict[str, Any]) -> Any:
        async with self._turn:
            try:
                if self._child is None or self._child.returncode is not None:
                    await self._start()
                reply = await self._exchange(script, scope, inputs)
            except BaseException:  # it may be in the middle of a run
                await self.aclose()
                raise
        if "error" in reply:
            # An unclosed bracket is noticed only in the wrapping, after the last line.
            line = reply["line"]
            is_past_end = scope is None and line and line > script.line + script.source.count("\n")
            raise ScriptError(reply["error"], line - 1 if is_past_end else line)
        return reply["result"]

    async def _exchange(self, script: Script, scope: Scope | None, inputs: dict[str, Any]) -> dict[str, Any]:
        request: dict[str, Any] = {"id": self._compiled.get(script, len(self._compiled))}
        if script not in self._compiled:
            request["script"] = script
        if scope:
            request |= {"scope": scope.name, "inputs": inputs}
            if scope.name not in self._scopes:
                self._scopes.add(scope.name)
                request["functions"] = list(scope.functions)
        now = asyncio.get_running_loop().time
        try:
            async with asyncio.timeout_at(end := now() + self._limits.seconds) as deadline:
                self._send(request)
                latest = end + self._limits.waiting
                while "call" in (reply := await self._receive()):
                    began = now()
                    deadline.reschedule(latest)
                    self._send(await self._answer(reply, scope.functions if scope else {}))
                    deadline.reschedule(end := min(end + now() - began, latest))
        except TimeoutError:
            raise Overran(f"the script ran for more than {self._limits.seconds:g} s") from None
        if "exhausted" in reply:
            # Its variables may be what fills the memory, so the scope is of no further use.
            raise Overran(f"the script needed more than {self._limits.memory_mb} MB", reply["line"])
        if "result" in reply:
            self._compiled[script] = request["id"]
        return reply

    async def _answer(self, call: dict[str, Any], functions: Mapping[str, HostFunction]) -> dict[str, Any]:
        self.calling_line = call["line"]
        try:
            if (function := functions.get(call["call"])) is None:
                raise HostError(f"{call['call']} is not available here")
            result = function(*call["arguments"])
            return {"result": await result if inspect.isawaitable(result) else result}
        except HostError as error:
            return {"error": str(error)}
        except RecursionError:
            return {"error": "the value is nested too deeply"}

    async def _start(self) -> None:
        await self.aclose()
        settings = self._limits.seconds + self._limits.waiting, self._limits.memory_mb, self._zone
        # -P: the working directory, often the home, must not supply modules.
        command = (sys.executable, "-P", "-m", "driver.sandbox.child", *map(str, settings))
        try:
            async with asyncio.timeout(_START_DEADLINE):
                self._child = await asyncio.create_subprocess_exec(
                    *command,
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.DEVNULL,
                    env={},
                    start_new_session=True,  # Ctrl-C is for the driver, which then ends it
                    limit=MAX_MESSAGE,
                )
                await self._receive()
        except OSError as error:
            reason = error.strerror or "timed out"
            raise NotStarted(f"no process could be started for JavaScript: {reason}") from error

    def _send(self, message: dict[str, Any]) -> None:
        assert self._child and self._child.stdin
        if not self._child.stdin.is_closing():
            self._child.stdin.write(json.dumps(message).encode() + b"\n")

    async def _receive(self) -> dict[str, Any]:
        assert self._child and self._child.stdout
        try:
            message: dict[str, Any] = json.loads(await self._child.stdout.readuntil())
        except (asyncio.LimitOverrunError, RecursionError):
            raise Killed(f"the script passed a value over {MAX_MESSAGE >> 20} MB, or nested too deeply") from None
        except (asyncio.IncompleteReadError, ConnectionError):
            raise Killed("the JavaScript process ended unexpectedly") from None
        return message

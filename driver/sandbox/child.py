"""The sandbox's process. It speaks lines of JSON on its standard input and output.

QuickJS itself offers a script no files, network or modules. The resource limits are a second fence.
"""

import json
import os
import re
import resource
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import quickjs
import tzdata  # type: ignore[import-untyped]

_PRELUDE = Path(__file__).with_name("prelude.js").read_text()
_FRAME = re.compile(r"^ +at (?!__sandbox )(?:.* \()?<input>:(\d+)", re.MULTILINE)
# Such an error quotes the text, which may be a model's answer, and its first frame is a line of that text.
_IN_JSON = re.compile(r"\ASyntaxError: .*\n +at <input>:.*(?=\n +at parse \(native\))")
_MAX_ERROR = 500
# Python itself, and many scopes that each stay within their own limit.
_SPARE_MB = 512


class _Scope:
    def __init__(self, functions: list[str], memory_mb: int) -> None:
        self._context = quickjs.Context()
        self._context.set_memory_limit(memory_mb << 20)
        self._context.add_callable("callHost", _call_host)
        self._enter = self._context.eval(_PRELUDE)(self._context.get("callHost"), json.dumps(functions))
        self._context.eval("delete globalThis.callHost")

    def run(self, code: bytes, is_function: bool, inputs: str) -> Any:
        if is_function:
            result = json.loads(self._enter(inputs, self._context.eval_bytecode(code)))
        else:
            self._enter(inputs)
            result = self._context.eval_bytecode(code)
        while self._context.execute_pending_job():
            pass
        return result


class _Server:
    def __init__(self, memory_mb: int) -> None:
        self._memory_mb = memory_mb
        self._compiler = quickjs.Context()
        self._compiled: dict[int, tuple[bytes, bool]] = {}
        self._scopes: dict[str, _Scope] = {}

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            if "functions" in request:
                self._scopes[request["scope"]] = _Scope(request["functions"], self._memory_mb)
            if "script" in request:
                self._compiled[request["id"]] = self._compile(*request["script"])
            if "scope" not in request:
                return {"result": None}
            scope = self._scopes[request["scope"]]
            return {"result": scope.run(*self._compiled[request["id"]], json.dumps(request["inputs"]))}
        except (quickjs.JSException, ValueError) as error:
            stack = _IN_JSON.sub("SyntaxError: JSON.parse was given text that is not JSON", str(error))
            text = stack.partition("\n")[0]
            # With no memory left for an Error, QuickJS throws null.
            if text in ("null", "InternalError: out of memory"):
                return {"exhausted": True, "line": _line(stack)}
            # Cut between words, since half a secret would not be masked.
            text = text if len(text) <= _MAX_ERROR else text[:_MAX_ERROR].rpartition(" ")[0] + " …"
            return {"error": text, "line": _line(stack)}

    def _compile(self, source: str, line: int, parameters: str | None) -> tuple[bytes, bool]:
        above = "\n" * (line - 1)
        if parameters is not None:
            return self._compiler.compile(f"{above}(function ({parameters}) {{{source}\n}})"), True
        try:
            return self._compiler.compile(f"{above}{{{source}\n}} void 0"), False
        except quickjs.JSException as error:
            if "return not in a function" not in str(error):
                raise
        return self._compiler.compile(f"{above}void function () {{{source}\n}}()"), False


def _line(stack: str) -> int | None:
    frame = _FRAME.search(stack)
    return int(frame[1]) if frame else None


def _call_host(name: str, arguments: str, stack: str) -> str:
    _send({"call": name, "arguments": json.loads(arguments), "line": _line(stack)})
    return _receive()


def _send(message: dict[str, Any]) -> None:
    # A script can cut a string in the middle of a surrogate pair, which UTF-8 cannot hold.
    sys.stdout.buffer.write(json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


def _receive() -> str:
    if not (line := sys.stdin.buffer.readline()):
        os._exit(0)  # the driver has gone
    return line.decode()


def _main(seconds: float, memory_mb: int, zone: str) -> None:
    if (zone_file := Path(tzdata.__file__).with_name("zoneinfo") / zone).is_file():
        os.environ["TZ"] = f":{zone_file}"
    time.tzset()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    server = _Server(memory_mb)
    for limit in resource.RLIMIT_CORE, resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC:
        resource.setrlimit(limit, (0, 0))
    with suppress(ValueError):  # already lower
        resource.setrlimit(resource.RLIMIT_DATA, ((memory_mb + _SPARE_MB) << 20,) * 2)
    _send({"result": "ready"})
    while True:
        request = json.loads(_receive())
        # The alarm ends this process, even inside an endless loop, when no driver is left to do so.
        signal.setitimer(signal.ITIMER_REAL, seconds + 1)
        reply = server.answer(request)
        signal.setitimer(signal.ITIMER_REAL, 0)
        _send(reply)


if __name__ == "__main__":
    _main(float(sys.argv[1]), int(sys.argv[2]), sys.argv[3])

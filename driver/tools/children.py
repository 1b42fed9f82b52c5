"""Runs the slow work in other processes, which unlike threads can be ended, and hold no lock of the driver's."""

import asyncio
import math
import os
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, ParamSpec, TypeVar

from driver.config.load import Config
from driver.tools.threads import seconds_to_run
from driver.tools.tool import ToolError
from resolvers.errors import Unavailable

P = ParamSpec("P")
T = TypeVar("T")

AT_ONCE = 4
# Nothing of the driver's own. Without a locale, Java cannot open a path with an accent.
_ENVIRONMENT = {"LC_ALL": "C.UTF-8"}


class Ended(NamedTuple):
    status: int
    output: bytes
    errors: str


class Children:
    def __init__(self, config: Config) -> None:
        self._seconds = seconds_to_run(config)
        self._running = asyncio.Semaphore(AT_ONCE)

    async def call(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        """For what is in driver.site.files. It all travels pickled, the secrets to be masked too."""
        # -P: the working directory, often the home, must not supply modules.
        command = sys.executable, "-P", "-m", "driver.site.files", str(math.ceil(self._seconds) + 1)
        ended = await self.run("reading the disk", command, pickle.dumps(partial(function, *arguments, **options)))
        if ended.status:
            raise RuntimeError(f"the process that reads files ended with {ended.status}: {ended.errors[-1500:]}")
        outcome: T | Unavailable = pickle.loads(ended.output)
        if isinstance(outcome, Unavailable):
            raise outcome
        return outcome

    async def run(
        self, what: str, command: Sequence[str | Path], given: bytes = b"", folder: Path | None = None
    ) -> Ended:
        pipe = asyncio.subprocess.PIPE
        try:
            async with self._running, asyncio.timeout(self._seconds):
                child = await asyncio.create_subprocess_exec(
                    *command,
                    stdin=pipe,
                    stdout=pipe,
                    stderr=pipe,
                    cwd=folder,
                    env=_ENVIRONMENT,
                    start_new_session=True,  # Ctrl-C is for the driver, which then ends it
                )
                try:
                    output, errors = await child.communicate(given)
                except BaseException:
                    with suppress(ProcessLookupError):
                        os.killpg(child.pid, signal.SIGKILL)  # javac may be a script, with children of its own
                    await child.communicate()  # its pipes close only once they have been read to the end
                    raise
                return Ended(await child.wait(), output, errors.decode(errors="replace"))
        except TimeoutError:
            raise ToolError(f"{what} took more than {self._seconds:g} s; ask for less") from None
        except OSError as error:
            raise ToolError(f"no process could be started for {what}: {error.strerror}") from error

"""`aigen run` in a process of its own, for tests that signal it, measure it and read its log."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from tests.support.client import Client
from tests.support.processes import group_of
from tests.support.site import PASSWORD
from tests.support.time import until

PATIENCE = 120


class Running:
    """One run after another on a site; the last is killed on exit.

    `through` is a command that ends by executing its arguments, and `patch` is Python that the process runs first.
    """

    def __init__(self, site, through=(), home=None, patch=""):
        self.site, self.log = site, []  # the lines of this run
        self.process = self._reading = None
        program = ("-c", f"{patch}\nimport driver.__main__") if patch else ("-m", "driver")
        self._command = [*through, sys.executable, "-P", *program, "run", "--home", home or site.home]
        self._clients = []

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.kill()

    async def launch(self):
        """Returns before it is ready."""
        await self.kill()
        nothing, pipe = asyncio.subprocess.DEVNULL, asyncio.subprocess.PIPE
        self.process = await asyncio.create_subprocess_exec(*self._command, stdin=nothing, stderr=pipe, process_group=0)
        self.log = []
        self._reading = asyncio.create_task(self._read())

    async def start(self):
        """Returns a line client."""
        await self.launch()
        await until(lambda: self.lines("aigen is running") or self._reading.done(), PATIENCE)
        assert not self._reading.done(), "".join(self.log)
        return await self.client()

    async def client(self):
        self._clients.append(await Client.connect(self.site.port, PASSWORD))
        return self._clients[-1]

    def lines(self, text):
        return [line for line in self.log if text in line]

    async def logged(self, text):
        await until(lambda: self.lines(text), PATIENCE)

    async def stop(self, seconds=PATIENCE):
        """It must end cleanly."""
        self.process.terminate()
        async with asyncio.timeout(seconds):
            await self._ended()
        assert self.process.returncode == 0 and not self.lines("Traceback"), "".join(self.log)

    async def kill(self):
        if self.process:
            with suppress(ProcessLookupError):
                self.process.kill()
            await self._ended()

    async def _ended(self):
        """Its children must end by themselves."""
        await self.process.wait()
        while self._clients:
            self._clients.pop().close()
        try:
            await until(lambda: not group_of(self.process.pid), PATIENCE)
        finally:
            for orphan in group_of(self.process.pid):
                os.kill(orphan, signal.SIGKILL)
        await self._reading

    async def _read(self):
        async for line in self.process.stderr:
            self.log.append(line.decode(errors="replace"))

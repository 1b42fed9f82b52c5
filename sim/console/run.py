"""Opens the console on a running driver."""

import asyncio
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from driver.config.values import Address
from sim.console.replica import Replica
from sim.console.script import STANDARD_INPUT, Script, patterns_read, read_script, run_scripts


def run_console(
    address: Address, password: str, ioservers: Sequence[str], history: Path | None = None, scripts: Sequence[Path] = ()
) -> int:
    """Runs the scripts, or else piped input, or else the prompt. Returns the exit code, 0 or 1.

    Raises Mistake for a faulty script, and LinkError or Refused if the driver does not let it in.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a character that the terminal lacks must not end the output
    paths = scripts or ([] if sys.stdin.isatty() else [STANDARD_INPUT])
    parsed = [read_script(path, ioservers) for path in paths]
    replica = Replica(address, password, patterns_read(parsed, ioservers))
    return asyncio.run(_run(replica, ioservers, history, parsed))


async def _run(replica: Replica, ioservers: Sequence[str], history: Path | None, scripts: list[Script]) -> int:
    async with replica.following():
        if scripts:
            return int(not await run_scripts(scripts, replica, ioservers))
        from sim.console.terminal import Terminal

        await Terminal(replica, ioservers, history).run()
        return 0

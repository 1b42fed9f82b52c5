"""The processes that a test has caused."""

import asyncio
import os
from contextlib import asynccontextmanager, suppress
from pathlib import Path


@asynccontextmanager
async def off_the_loop(manager):
    """Starts and stops a process on a thread, since it may need a stand-in on this loop to do either."""
    entered = await asyncio.to_thread(manager.__enter__)
    try:
        yield entered
    finally:
        await asyncio.to_thread(manager.__exit__, None, None, None)


def children_of(parent, running=b""):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(_status(process.name)[1]) == parent and running in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found


def sandboxes(parent=None):
    return children_of(parent or os.getpid(), b"driver.sandbox.child")


def group_of(leader):
    """The living members of a process group."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, _, group, *_ = _status(process.name)
            if int(group) == leader and state != "Z":
                found.append(int(process.name))
    return found


def memory_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def footprint(pid):
    """Megabytes, threads and descriptors."""
    process = Path(f"/proc/{pid}")
    return memory_mb(pid), len(list((process / "task").iterdir())), len(list((process / "fd").iterdir()))


def is_alive(pid):
    with suppress(OSError):
        return _status(pid)[0] != "Z"
    return False


def _status(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()

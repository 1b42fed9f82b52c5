"""Runs one benchmark, or all in turn. Every module here is one, and so is every folder with a __main__.py."""

import argparse
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).parent


def names() -> list[str]:
    folders = (path.parent.name for path in FOLDER.glob("*/__main__.py"))
    return sorted([*(path.stem for path in FOLDER.glob("[!_]*.py")), *folders])


def machine() -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    hardware = f"{os.cpu_count()} {platform.machine()} cores and {memory:.0f} GB"
    return f"{hardware}; Python {platform.python_version()}; load {os.getloadavg()[0]:.1f} at the start."


def passes(name: str, arguments: list[str]) -> bool:
    print(f"\n## {name}\n\n{machine()}\n", flush=True)
    began = time.monotonic()
    status = subprocess.call([sys.executable, "-u", "-m", f"benchmarks.{name}", *arguments], cwd=FOLDER.parent)
    print(f"\n{name} {'FAILED after' if status else 'took'} {time.monotonic() - began:.0f} s.", flush=True)
    return not status


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench", description="Run one benchmark, or without a name all of them.")
    parser.add_argument("name", nargs="?", choices=names())
    parser.add_argument("part", nargs=argparse.REMAINDER, help="for that benchmark; see docs/performance.md")
    given = parser.parse_args()
    if failed := [name for name in ([given.name] if given.name else names()) if not passes(name, given.part)]:
        sys.exit(f"\nFailed: {', '.join(failed)}")


if __name__ == "__main__":
    main()

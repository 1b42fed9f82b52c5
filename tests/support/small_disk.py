"""A real disk that a test can fill or make read-only: a tmpfs, in a mount namespace that nothing else sees."""

import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


class SmallDisk:
    """It is at `inside` for a command that runs `through` it, and at `path` for the test."""

    def __init__(self, holder, inside):
        self.inside, self.path = inside, Path(f"/proc/{holder}/root{inside}")
        self.through = ["nsenter", f"--target={holder}", "--user", "--mount", "--preserve-credentials"]

    def run(self, *command):
        subprocess.run([*self.through, *command], check=True)

    def fill(self):
        with suppress(OSError), (self.path / "filler").open("ab", buffering=0) as file:
            while True:
                file.write(bytes(65_536))

    def empty(self):
        (self.path / "filler").unlink()

    def protect(self):
        """By a second mount, as Linux remounts nothing that is open for writing. What is open stays writable."""
        self.run("mount", "--bind", "-o", "ro", self.inside, self.inside)

    def unprotect(self):
        self.run("mount", "-o", "remount,bind,rw", self.inside)


@contextmanager
def small_disk(inside, megabytes):
    inside.mkdir()
    script = f'mount -t tmpfs -o size={megabytes}m small "$0" && echo mounted && read _'
    command, pipe = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, inside], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as holder:
        if not holder.stdout.readline():
            pytest.skip(f"this machine allows no private mount: {holder.stderr.read()}")
        yield SmallDisk(holder.pid, inside)

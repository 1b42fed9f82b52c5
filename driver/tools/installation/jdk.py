"""The JDK's programs, and what their output means. No option or file name comes from a model's text."""

import asyncio
import os
import re
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from driver.site.files.sources import JAR, class_names
from driver.tools.children import Children, Ended
from driver.tools.tool import ToolError

MAX_ERRORS = 100
_HEAP_MB = 256
_JVM = (
    f"-J-Xmx{_HEAP_MB}m",
    "-J-XX:+UseSerialGC",
    "-J-XX:TieredStopAtLevel=1",
    "-J-XX:-UsePerfData",
    "-J-Duser.language=en",
)
# From inside the root, whose own path may hold the separator.
_CLASSPATH = ("-classpath", f"{JAR}{os.pathsep}.")
_DIAGNOSTIC = re.compile(r"^(?:(/.+\.java):(\d+): )?error: (.*)((?:\n(?!/.+\.java:\d+: |error: ).*)*)", re.MULTILINE)
_PUBLIC_PACKAGES = ("java/", "javax/", "org/w3c/", "org/xml/", "com/sun/net/httpserver/")


class CompileError(NamedTuple):
    file: str
    line: int
    text: str


class JavaClass(NamedTuple):
    declaration: str
    members: list[str]

    @property
    def name(self) -> str:
        return re.split(r"\b(?:class|interface) ", self.declaration)[1].split()[0].partition("<")[0]

    @property
    def parents(self) -> list[str]:
        plain, count = self.declaration, 1
        while count:
            plain, count = re.subn(r"<[^<>]*>", "", plain)
        return re.findall(r"(?:extends |implements |, ?)([\w.$]+)", plain)


class Jdk:
    def __init__(self, programs: Path, root: Path, children: Children) -> None:
        self._programs, self._root, self._children = programs, root, children

    @classmethod
    async def find(cls, root: Path, children: Children) -> "Jdk":
        if (programs := await asyncio.to_thread(_programs)) is None:
            raise ToolError("this needs a JDK, and there is no javac in the driver's JAVA_HOME or on its PATH")
        return cls(programs, root, children)

    async def compile(self, files: Collection[str], sources: Path, output: Path) -> list[CompileError]:
        # With an empty processor path, no compiler plug-in in hsyco.jar starts either.
        inert = "-proc:none", "-processorpath", output, "-implicit:none", "-d", output
        quiet = "-nowarn", "-Xlint:none", "-Xmaxerrs", str(MAX_ERRORS)
        reading = "-encoding", "UTF-8", "-sourcepath", sources, "-Xprefer:source"
        ended = await self._run("javac", *_CLASSPATH, *inert, *quiet, *reading, *files)
        errors = [
            CompileError(file, int(line or 0), "; ".join([text, *_details(rest)]))
            for file, line, text, rest in _DIAGNOSTIC.findall(ended.errors)
        ]
        if ended.status and not errors and "OutOfMemoryError" in ended.errors:
            raise ToolError(f"javac needed more than {_HEAP_MB} MB; check a smaller file or folder")
        if ended.status and not errors:
            raise _failure("javac", ended)
        return errors

    async def classes(self) -> list[str]:
        """The JDK's own."""
        ended = await self._run("jimage", "list", self._programs.parent / "lib/modules")
        if ended.status:
            raise _failure("jimage", ended)
        return await asyncio.to_thread(_public_classes, ended.output)

    async def describe(self, names: Sequence[str]) -> list[JavaClass]:
        """Signatures only: a constant's value may be a password."""
        ended = await self._run("javap", *_CLASSPATH, "-protected", *names)
        found = re.findall(r"^(\S.*) \{\n((?:  .*\n)*)\}", ended.output.decode(errors="replace"), re.MULTILINE)
        if not found:
            raise _failure("javap", ended)
        return [JavaClass(head, [line.strip(" ;") for line in body.splitlines()]) for head, body in found]

    async def _run(self, program: str, *arguments: str | Path) -> Ended:
        return await self._children.run(program, (self._programs / program, *_JVM, *arguments), folder=self._root)


def _programs() -> Path | None:
    home = os.environ.get("JAVA_HOME")
    javac = (home and shutil.which("javac", path=Path(home, "bin"))) or shutil.which("javac")
    return Path(javac).resolve().parent if javac else None


def _details(rest: str) -> list[str]:
    """What follows the caret. Above it javac repeats the line of source, with any password in it."""
    after = re.split(r"\n\s*\^(?=\n|$)", rest)[1:]
    return [" ".join(line.split()) for line in "".join(after).split("\n") if line.startswith(" ")][:4]


def _public_classes(listing: bytes) -> list[str]:
    return class_names([file for file in listing.decode().split() if file.startswith(_PUBLIC_PACKAGES)])


def _failure(program: str, ended: Ended) -> ToolError:
    reason = (ended.errors or ended.output.decode(errors="replace")).strip().partition("\n")[0]
    return ToolError(f"{program} failed with status {ended.status}: {reason}")

"""Checking Java source, and looking up the classes that it can use."""

import asyncio
import difflib
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field

from datapoints.refusal import excerpt
from driver.site.files.sources import JAR, Sources
from driver.site.redaction import without_secrets
from driver.tools.children import Children
from driver.tools.installation.jdk import MAX_ERRORS, JavaClass, Jdk
from driver.tools.installation.source import AsEdited, require_known_sender
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import Paged, ToolError, tool

_NO_JAR = f"{JAR} is not in hsyco.root, so HSYCO's own classes and libraries are unknown here."
_HSYCO_CLASS = re.compile(r"com\.hsyco\.\w+")
_MAX_DESCRIBED = 1_000
_MAX_ANCESTRY = 6


class Check(Paged):
    path: str = Field("", description="A file or folder; default all")


class LookUp(Paged):
    name: str = Field(max_length=300, description="A class, package, method or Class.method")
    limit: int = Field(50, ge=1)


class JavaTools:
    def __init__(self, show: Presenter, sources: Sources, as_edited: AsEdited, children: Children) -> None:
        self._show, self._sources, self._as_edited, self._children = show, sources, as_edited, children
        # A JVM takes a good part of a small machine's memory.
        self._turn = asyncio.Lock()

    @tool
    async def source_check(self, check: Check, caller: Caller) -> str:
        """Check Java source files for compile errors, without changing anything."""
        require_known_sender(caller)
        jdk = await Jdk.find(self._sources.root, self._children)
        sources = await self._as_edited()
        async with self._turn:
            scratch = await asyncio.to_thread(TemporaryDirectory, prefix="aigen-javac-")
            try:
                staged, output = Path(scratch.name, "sources"), Path(scratch.name, "classes")
                await asyncio.to_thread(output.mkdir)
                copies, refusals = await self._children.call(sources.stage, check.path, staged)
                errors = await jdk.compile(copies, staged, output)
            finally:
                await asyncio.to_thread(scratch.cleanup)
        places = [(error.file.removeprefix(f"{staged}/"), error.line) for error in errors]
        quotes = await self._children.call(sources.quote, places) if errors else []
        rows = [
            f"{self._show.cell(file or '-', 500)} | {line or '-'} | "
            f"{self._show.cell(without_secrets(error.text.replace(f'{staged}/', '')), 500)} | {quote}"
            for (file, line), error, quote in zip(places, errors, quotes, strict=True)
        ]
        count = f"{'at least ' * (len(errors) >= MAX_ERRORS)}{len(errors)}"
        heading = [f"Compile errors: {count} (Java files checked: {len(copies)})"]
        heading += [f"Not checked, and its classes are unknown: {refusal}." for refusal in refusals[:3]]
        heading += [*await self._jar_note(), *["path | line | error | source"] * bool(rows)]
        return self._show.page("\n".join(heading), rows[check.offset :], len(rows), check)

    @tool
    async def java_api(self, wanted: LookUp, caller: Caller) -> str:
        """Look up Java classes, packages and method signatures in the JDK and hsyco.jar."""
        name = re.sub(r"^import |\(.*|<.*>|[.*;]+$", "", wanted.name.strip())
        name = re.sub(r"#|::|/|\$| +", ".", name.strip())
        if not re.fullmatch(r"\w+(\.\w+)*", name, re.ASCII):
            raise ToolError(f"{excerpt(wanted.name)} is not a Java name; write java.util, HashMap or HashMap.put")
        jdk = await Jdk.find(self._sources.root, self._children)
        async with self._turn:
            classes = [*await self._children.call(self._sources.classes), *await jdk.classes()]
            heading, rows = await _look_up(name, await asyncio.to_thread(_Index, classes), jdk)
        heading = "\n".join([heading, *await self._jar_note()])
        return self._show.page(heading, (self._show.cell(row, 600) for row in rows[wanted.offset :]), len(rows), wanted)

    async def _jar_note(self) -> list[str]:
        return [] if await asyncio.to_thread(self._sources.has_jar) else [_NO_JAR]


class _Index:
    """Its searches pass over every class, so they belong on a thread."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.names = {name: "." + name.replace("$", ".").lower() for name in sorted(classes)}
        self.of_hsyco = [name for name in self.names if _HSYCO_CLASS.fullmatch(name)][:_MAX_DESCRIBED]

    def called(self, name: str) -> list[str]:
        ending = f".{name.lower()}"
        found = [each for each, plain in self.names.items() if plain.endswith(ending)]
        whole = [each for each in found if each.replace("$", ".") == name]
        return whole or [each for each in found if "$" not in each] or found

    def in_package(self, name: str) -> list[str]:
        start = f".{name.lower()}."
        inside = (each for each, plain in self.names.items() if plain.startswith(start) and "$" not in each)
        parts = (each[len(name) + 1 :].partition(".") for each in inside)
        return sorted({f"{first}.*" if dot else first for first, dot, _ in parts})

    def like(self, name: str) -> list[str]:
        word = name.rpartition(".")[2].lower()
        simple = {each: each.rpartition(".")[2].lower() for each in self.names if "$" not in each}
        if containing := [each for each, last in simple.items() if word in last]:
            return containing
        close = difflib.get_close_matches(word, set(simple.values()), cutoff=0.8)
        return [each for each, last in simple.items() if last in close]


async def _look_up(name: str, index: _Index, jdk: Jdk) -> tuple[str, list[str]]:
    if inside := await asyncio.to_thread(index.in_package, name):
        return f"Classes and packages in {name}: {len(inside)}", inside
    owner, _, member = name.rpartition(".")
    classes = await asyncio.to_thread(index.called, name)
    if len(classes) > 1:
        return f"Classes called {name}: {len(classes)}. Call again with one of them", classes
    if classes:
        found = (await jdk.describe(classes))[0]
        return f"{found.declaration}\nPublic and protected members: {len(found.members)}", found.members
    owners = await asyncio.to_thread(index.called, owner) if owner else index.of_hsyco
    if owners and (members := await _members(member, owners[:_MAX_DESCRIBED], index, jdk, inherited=bool(owner))):
        return f"Members like {name}: {len(members)}", members
    if owner and owners:
        return f"{owner} has no public or protected member like {member}; call again with {owner} alone", []
    alike = await asyncio.to_thread(index.like, name)
    return f"No class or package, and no method of com.hsyco, is called {name}. Similar classes: {len(alike)}", alike


async def _members(word: str, owners: list[str], index: _Index, jdk: Jdk, *, inherited: bool) -> list[str]:
    """Those of exactly this name first."""
    classes: list[JavaClass] = []
    for _ in range(_MAX_ANCESTRY if inherited else 1):
        if owners:
            classes += await jdk.describe(owners)
            parents = {"java.lang.Object", *(parent for each in classes for parent in each.parents)}
            owners = sorted((parents & index.names.keys()) - {each.name for each in classes})
    found = [
        (name != word.lower(), f"{each.name}: {member}")
        for each in classes
        for member in each.members
        if word.lower() in (name := member.partition("(")[0].split()[-1].rpartition(".")[2].lower())
    ]
    return [row for _, row in sorted(found, key=lambda pair: pair[0])]

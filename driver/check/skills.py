"""Whether the installed skills load, and their scripts compile."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing

from driver.check.finding import Finding
from driver.config.guarding import guard_of
from driver.config.load import Config
from driver.sandbox.sandbox import Sandbox, Script, ScriptError
from driver.tools.skills.library import Library
from resolvers.errors import Unavailable


async def skill_findings(config: Config) -> AsyncIterator[Finding]:
    library = Library(config, guard_of(config))
    skills = await asyncio.to_thread(library.look)
    for problem in skills.problems:
        yield Finding("failed", "skills", problem)
    if not (installed := {name: skill for name, skill in skills.by_name.items() if not skill.is_shipped}):
        return
    async with aclosing(Sandbox()) as sandbox:
        for skill in installed.values():
            for name, path in (await asyncio.to_thread(skill.scripts)).items():
                try:
                    await sandbox.check(Script(await asyncio.to_thread(skill.text, path), parameters="input"))
                except (ScriptError, Unavailable) as error:
                    line = f", line {error.line}" if isinstance(error, ScriptError) and error.line else ""
                    yield Finding("failed", "skills", library.masked(f"{skill.place}/{name}{line}: {error}"))
    yield Finding("ok", "skills", f"installed: {', '.join(installed)}")
    if not any(profile.manager and "skills" in profile.tools for profile in config.profiles.values()):
        yield Finding("warning", "skills", "they need a profile with manager = true and the skills bundle")

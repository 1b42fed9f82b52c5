"""Checks a text that is in no file yet. Nothing is run."""

import asyncio
from contextlib import aclosing

from driver.rules.files import with_script_checked
from driver.rules.parser import parse_file
from driver.rules.problems import Problem
from driver.rules.rule import Rule
from driver.sandbox.sandbox import Sandbox


async def problems_in(text: str) -> list[Problem]:
    entries = await asyncio.to_thread(lambda: list(parse_file("", text)))
    async with aclosing(Sandbox()) as sandbox:
        checked = [await with_script_checked(entry, sandbox) if isinstance(entry, Rule) else entry for entry in entries]
    return [entry for entry in checked if isinstance(entry, Problem)]

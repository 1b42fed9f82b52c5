"""What is wrong in the files that an installer writes: the configuration, the catalog and the rules."""

import asyncio
import os
from collections.abc import AsyncIterator

from driver.check.finding import Finding
from driver.config.load import Config
from driver.rules.files import rule_problems
from driver.site.directory import Directory

_MOST_PROBLEMS = 50


async def configuration_findings(config: Config) -> AsyncIterator[Finding]:
    yield Finding("ok", "configuration", f"{config.home / 'config'}, time zone {config.zone}")
    for warning in config.warnings:
        yield Finding("warning", "configuration", warning)
    for folder in (config.root / root for root in config.site.attach_roots):
        if not await asyncio.to_thread(os.path.isdir, folder):
            yield Finding("warning", "attach.roots", f"there is no folder {folder}")


async def catalog_findings(config: Config) -> AsyncIterator[Finding]:
    devices = await Directory(config).current()
    for problem in devices.problems[:_MOST_PROBLEMS]:
        yield Finding("failed", "catalog", problem)
    if devices.listed:
        yield Finding("ok", "catalog", f"devices listed: {len(devices.listed)}")


async def rule_findings(config: Config) -> AsyncIterator[Finding]:
    if config.site.rules:
        count, problems = await rule_problems(config)
        for problem in problems:
            yield Finding("failed", "rules", problem)
        if count or not problems:
            yield Finding("ok", "rules", f"sound rules: {count}")

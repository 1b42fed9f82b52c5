"""Says what the audit keeps, and looks for files of it that cannot be read."""

import asyncio
from collections.abc import AsyncIterator

from driver.check.finding import Finding
from driver.config.load import Config
from driver.config.mcp import STRONG_LENGTH
from state.audit.filters import Filter
from state.audit.format import files_of
from state.audit.reader import Reader


async def audit_findings(config: Config) -> AsyncIterator[Finding]:
    settings = config.audit
    asked = {"text": settings.text, "pictures": settings.pictures}
    kept = " and ".join(f"{what} of {', '.join(sorted(surfaces))}" for what, surfaces in asked.items() if surfaces)
    if kept and not settings.days:
        yield Finding("warning", "audit", "audit.text and audit.pictures have no effect while audit.days is 0")
    elif "client" in settings.text | settings.pictures:
        yield Finding("warning", "audit", f"it keeps {kept}: tell the occupants that the Manager can see theirs")
    elif kept:
        yield Finding("ok", "audit", f"it keeps {kept} for {settings.days} days")
    for problem in await asyncio.to_thread(_problems, config):
        yield Finding("warning", "audit", problem)
    if 0 < len(config.metrics.token.get_secret_value()) < STRONG_LENGTH:
        yield Finding("warning", "metrics.token", f"it could be guessed: use {STRONG_LENGTH} random characters or more")


def _problems(config: Config) -> list[str]:
    reader = Reader(files_of(config.home, config.audit.days, config.audit.max_mb), config.zone)
    reader.totals(Filter(), {})
    return reader.problems(Filter())

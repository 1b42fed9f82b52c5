"""Brings in the keystrokes that are still on their way from the browsers."""

import asyncio
from pathlib import Path

from driver.site.buffers import Buffers
from driver.site.files.sources import Unsaved
from driver.site.tabs import Tab, Tabs
from driver.site.visitors import MANAGER
from driver.tasks import wait_at_most

# A page in the background may be asleep, and has long since sent what was typed in it.
PATIENCE = 2


async def flush(tabs: Tabs, buffers: Buffers, needed: Tab | None = None) -> None:
    """Raises Refused only for the page that is `needed`."""
    others = [tab for tab in tabs.newest_first() if tab.who == MANAGER and tab is not needed]
    if needed:
        await needed.ask("code.flush")
    if others and any(buffers):
        await wait_at_most(PATIENCE, asyncio.gather(*(tab.ask("code.flush") for tab in others), return_exceptions=True))
    await buffers.look_at_disk()


async def unsaved_sources(tabs: Tabs, buffers: Buffers) -> dict[Path, Unsaved]:
    await flush(tabs, buffers)
    return buffers.unsaved()

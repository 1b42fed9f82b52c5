"""Finds what the caller's own conversation holds. Nothing of another's can be named."""

import asyncio
import base64
import unicodedata

from datapoints.refusal import excerpt
from driver.site.cache import CachedFile, FileCache
from driver.tools.policy import Caller
from driver.tools.tool import ToolError
from driver.tools.workspace import Workspace
from providers.messages import Media, ToolResult

NO_RESULTS = "it is only for the Manager Assistant"
NO_UPLOADS = "an MCP client has no attachments; files are uploaded in the Assistant"
_NONE_LEFT = "there are no attachments here. They are kept for 4 hours at most, so ask the user to attach the file"
_MOST_NAMED = 10


def workspace_of(caller: Caller) -> Workspace:
    if caller.workspace is None:
        raise ToolError("there is no conversation here, and so no files or earlier results")
    return caller.workspace


def attachments(cache: FileCache, caller: Caller) -> list[CachedFile]:
    """Oldest first. What is still in the composer has not been given to the model."""
    workspace = workspace_of(caller)
    return [
        f for f in cache.of(workspace.session, "upload") if f.owner == workspace.owner and workspace.is_submitted(f)
    ]


def why_none(caller: Caller) -> str:
    return NO_UPLOADS if caller.surface == "mcp" else _NONE_LEFT


def attachment(cache: FileCache, caller: Caller, written: str) -> CachedFile:
    """By its ID or name. The only one needs neither."""
    if not (files := attachments(cache, caller)):
        raise ToolError(why_none(caller))
    wanted = unicodedata.normalize("NFC", written.strip()).casefold()
    meant = [file for file in files if wanted in ("", file.id, file.name.casefold())]
    if len(meant) == 1:
        return meant[0]
    choices = ", ".join(f"{file.id} ({file.name})" for file in (meant or files)[::-1][:_MOST_NAMED])
    problem = f"{len(meant)} attachments could be meant" if meant else f"there is no attachment {excerpt(written)}"
    raise ToolError(f"{problem}; give one of these IDs, newest first: {choices}")


async def earlier_result(caller: Caller, written: str) -> ToolResult:
    find = workspace_of(caller).earlier_result
    if find and (result := await find(written.strip("[] ").removeprefix("result").strip())):
        return result
    raise ToolError(f"this conversation has no result {excerpt(written)}; each is headed [result <id>]")


async def item_of(result: ToolResult, number: int) -> tuple[Media, bytes]:
    """One of its pictures and files, counted from 1."""
    if number > len(result.images):
        raise ToolError(f"there is no item {number}: the result has {len(result.images)} pictures and files")
    item = result.images[number - 1]
    return item, await asyncio.to_thread(base64.b64decode, item.base64)

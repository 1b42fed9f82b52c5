"""What a conversation, or an MCP client, has of its own for tools to work on."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from driver.site.cache import CachedFile
from driver.site.visitors import Person
from providers.messages import ToolResult
from providers.models import Capability


@dataclass(frozen=True, slots=True)
class Workspace:
    session: str  # its files' key in the cache
    owner: Person  # who may download them
    capabilities: frozenset[Capability]  # what its model can be shown
    address: str = ""  # what download links start with, for a reader outside our pages
    # An Assistant heads each result with [result <id>], and keeps it whole.
    earlier_result: Callable[[str], Awaitable[ToolResult | None]] | None = None
    # Whether the upload has been sent with a message, and is not still in the composer.
    is_submitted: Callable[[CachedFile], bool] = lambda file: True
    on_generated: Callable[[CachedFile], None] = lambda file: None
    tab: str = ""  # the page that sent the message, among its owner's

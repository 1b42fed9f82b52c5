"""Which tools a caller has. The same answer decides what is listed and what may be called."""

from dataclasses import dataclass

from datapoints.names import Pattern
from driver.config.bundles import BUNDLES, RULES, Surface
from driver.tools.workspace import Workspace

# These read and make only a conversation's own things, or read its person's own page.
ON_OWN_THINGS = frozenset(
    {"hsyco_tool_result_read", *(n for n, r in RULES.items() if {"session_files", "client_page"} & set(r.bundles))}
)
# A provider with tool search puts only these in the model's context at first.
ALWAYS_VISIBLE = frozenset(
    f"hsyco_{name}"
    for name in (
        "status_summary",
        "state_search",
        "handbook_search",
        "handbook_open",
        "file_read",
        "file_search",
        "client_get_context",
    )
)


@dataclass(frozen=True, slots=True)
class Caller:
    surface: Surface
    selected: frozenset[str]  # bundles; with none, tools are off
    origin: str  # for the timeline and the log
    writable: tuple[Pattern, ...] = ()
    settings: str = ""  # what its keys start with, such as the profile's ID
    anonymous: bool = False  # the prompt's sender is not known, and must not get through a tool what attach refuses
    workspace: Workspace | None = None
    only: frozenset[str] | None = None  # a task has just the tools that it names
    local: bool = False  # it may see local-only cameras
    also_writable: tuple[tuple[str, tuple[Pattern, ...]], ...] = ()  # a fallback's settings and patterns, besides

    def barred_by(self, name: str) -> str | None:
        """The settings whose `writable` does not name it."""
        limits = ((self.settings, self.writable), *self.also_writable)
        return next((settings for settings, patterns in limits if not any(p.matches(name) for p in patterns)), None)

    @property
    def is_occupant(self) -> bool:
        """One who is shown the building, and nothing of how it is installed: no addresses, files, causes or people."""
        return self.surface == "client"

    def has(self, bundle: str) -> bool:
        return bundle in self.selected and self.surface in BUNDLES[bundle].surfaces

    def may_call(self, tool: str) -> bool:
        if (rule := RULES.get(tool)) is None or self.surface not in rule.surfaces:
            return False
        if self.only is not None:
            return tool in self.only and all(map(self.has, rule.bundles))
        # An MCP client keeps the tools outside bundles, since it needs them to be approved.
        return all(map(self.has, rule.bundles)) and (self.surface == "mcp" or any(map(self.has, self.selected)))

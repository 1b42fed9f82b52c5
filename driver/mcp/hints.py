"""What an MCP client is told of a tool besides its description, so that it knows when to ask its user."""

from driver.config.bundles import RULES
from providers.toolset import ToolSpec

_VERBS = {"apply", "capture", "check", "close", "create", "get", "list", "open", "query", "read", "request", "run"}
_VERBS |= {"search", "set"}
_WORDS = {
    "api": "API",
    "artifact": "download",
    "attrs": "attributes",
    "ce": "Code Editor",
    "commports": "ports",
    "config": "configuration",
    "events": "EVENTS",
    "io": "I/O",
    "ioservers": "I/O servers",
    "java": "Java",
    "many": "batch",
    "pe": "Project Editor",
    "ui": "UI",
    "var": "variables",
    "vars": "variables",
}
# These change what the Manager shows, and nothing else.
_SHOWING = ("hsyco_approval_request", "hsyco_pe_open", "hsyco_pe_close", "hsyco_ce_open", "hsyco_ce_close")
# A device may take each command as a pulse or a toggle.
_REPEATABLE = ("hsyco_vars_set", "hsyco_ui_set")


def title_of(name: str) -> str:
    words = sorted(name.split("_")[1:], key=lambda word: word not in _VERBS)
    title = " ".join(_WORDS.get(word, word) for word in words)
    return title[0].upper() + title[1:]


def hints_of(spec: ToolSpec) -> dict[str, bool]:
    return {
        "read_only_hint": not spec.writes and not spec.name.startswith(_SHOWING),
        "destructive_hint": spec.writes and spec.group != "session_files",
        "idempotent_hint": not spec.writes or spec.name in _REPEATABLE,
        "open_world_hint": False,
    }


def is_protected(name: str) -> bool:
    """Outside the bundles are only the approval tools and the handbook, which is the same on every site."""
    return bool(RULES[name].bundles)

"""The tool bundles, and the surfaces that can use each."""

import difflib
from typing import Literal

Surface = Literal["manager", "ioserver", "client", "mcp"]

EVERYWHERE: frozenset[Surface] = frozenset({"manager", "ioserver", "client", "mcp"})
NOT_CLIENT = EVERYWHERE - {"client"}
_EDITORS: frozenset[Surface] = frozenset({"manager", "mcp"})

BUNDLES: dict[str, frozenset[Surface]] = {
    "runtime_status": EVERYWHERE,
    "runtime_config": NOT_CLIENT,
    "runtime_sessions": NOT_CLIENT,
    "runtime_state": EVERYWHERE,
    "runtime_history": EVERYWHERE,
    "runtime_media": EVERYWHERE,
    "runtime_execution": NOT_CLIENT,
    "runtime_control": NOT_CLIENT,
    "runtime_events": NOT_CLIENT,
    "runtime_files": NOT_CLIENT,
    "runtime_source": NOT_CLIENT,
    "docs": EVERYWHERE,
    "catalog": EVERYWHERE,
    "editor_project": _EDITORS,
    "editor_code": _EDITORS,
    "session_files": EVERYWHERE - {"ioserver"},
    "client_page": frozenset({"client", "mcp"}),
    "skills": frozenset({"manager"}),
}

PURPOSES = {
    "runtime_status": "Host and device status",
    "runtime_config": "Configuration and server definitions",
    "runtime_sessions": "Who is signed in",
    "runtime_state": "Live variables, datapoints and datasources",
    "runtime_history": "Timelines, logs and dataloggers",
    "runtime_media": "Images and cameras",
    "runtime_execution": "Analysis in sandboxed JavaScript",
    "runtime_control": "Sets datapoints, variables and UI values",
    "runtime_events": "Errors in EVENTS rules",
    "runtime_files": "Saved text files",
    "runtime_source": "EVENTS and Java source",
    "docs": "Documentation and references",
    "catalog": "The catalog of devices",
    "editor_project": "The live Project Editor",
    "editor_code": "The live Code Editor",
    "session_files": "Attachments and files to download",
    "client_page": "The page that the occupant has open",
    "skills": "Installed skills and their scripts",
}


def selection(names: list[str]) -> frozenset[str]:
    """No names mean every bundle. A wrong one is an error, since dropping it could leave none, and so all."""
    if names == ["none"]:
        return frozenset()
    for name in names:
        if name not in BUNDLES:
            nearest = difflib.get_close_matches(name, BUNDLES, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"expected none alone, or some of {', '.join(BUNDLES)}"
            raise ValueError(f"{name} is no bundle; {hint}")
    return frozenset(names or BUNDLES)

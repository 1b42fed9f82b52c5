"""Makes docs/reference from the code."""

from tests.manual.pages import ROOT
from tests.manual.reference import commands, settings, tools

FOLDER = ROOT / "docs/reference"
_NOTE = "<!-- Made from the code by ./dev docs. -->\n"


async def reference():
    """By path."""
    pages = {"commands.md": commands.page(), "settings.md": settings.page(), "tools.md": await tools.page()}
    return {FOLDER / name: _NOTE + "\n".join(lines).strip() + "\n" for name, lines in pages.items()}

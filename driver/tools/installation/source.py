"""Listing and reading EVENTS and Java source."""

from collections.abc import Awaitable, Callable

from driver.site.files.sources import Sources
from driver.tools.children import Children
from driver.tools.installation.rows import Filter, Lines, file_row
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import ToolError, tool

# The sources as they are now, with the Code Editor's unsaved text.
AsEdited = Callable[[], Awaitable[Sources]]


def require_known_sender(caller: Caller) -> None:
    if caller.anonymous:
        raise ToolError("a prompt from MQTT cannot read source files")


class SourceTools:
    def __init__(self, show: Presenter, as_edited: AsEdited, children: Children) -> None:
        self._show, self._as_edited, self._children = show, as_edited, children

    @tool
    async def source_list(self, wanted: Filter, caller: Caller) -> str:
        """List the EVENTS rule files and Java source files."""
        require_known_sender(caller)
        edited = await self._as_edited()
        sources = await self._children.call(edited.all)
        rows = [
            f"{file_row(self._show, entry)}{' (unsaved, in the Code Editor)' * is_unsaved} | {language} | "
            + " and ".join(runners)
            for entry, language, runners, is_unsaved in sources
        ]
        notes = []
        if not edited.rules:
            notes.append("aigen runs no rules: the rules key of aigen.ini is not set.")
        elif not any("aigen" in source.runners for source in sources):
            notes.append("aigen runs no rules: the rules key of aigen.ini matches no file.")
        if not any("HSYCO" in source.runners for source in sources):
            notes.append("hsyco.root holds none of HSYCO's source files; they can be seen only on HSYCO's machine.")
        return wanted.page(self._show, "Source files", "path | bytes | saved | language | run by", rows, notes)

    @tool
    async def source_read(self, lines: Lines, caller: Caller) -> str:
        """Read lines of an EVENTS rule file or Java source file."""
        require_known_sender(caller)
        return await self._children.call((await self._as_edited()).read, lines.path, lines.window(self._show))

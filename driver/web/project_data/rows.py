"""The rows of the datasource that a table names."""

import asyncio

from pydantic import Field
from starlette.responses import Response

from datapoints.refusal import Refused, excerpt
from driver.config.load import Config
from driver.site.projects.access import Access
from driver.site.visitors import MANAGER
from driver.tools.tool import ToolError
from driver.web.api import Call, route
from driver.web.project.address import Address
from driver.web.project_data.copies import Copy

_NOT_SET_UP = "this table's data has not been set up"


class Wanted(Address):
    version: str = Field("", max_length=100)  # the one that the page has


class RowsApi:
    def __init__(self, config: Config, access: Access) -> None:
        self._access = access
        # The threads are everybody's, and reading a CSV file keeps one busy.
        turn = asyncio.Lock()
        self._copies = {source.name: Copy(source, config, turn) for source in config.datasources}

    @route("GET", "/project/rows")
    async def rows(self, call: Call, given: Wanted) -> object:
        """Null if the page's version is still the newest."""
        table, is_manager = await given.element(self._access, call.who, "table"), call.who == MANAGER
        name, mode = table.get("datasourceid", "").strip().lower(), table.get("datamode") or "datasource"
        if mode != "datasource" or name not in self._copies:
            raise Refused("unknown", self._advice(name, mode) if is_manager else _NOT_SET_UP)
        contents = await self._copies[name].current()
        if isinstance(contents, ToolError):
            raise Refused("offline", str(contents) if is_manager else contents.plain)
        return None if contents.version == given.version else Response(contents.json, media_type="application/json")

    def _advice(self, name: str, mode: str) -> str:
        if mode != "datasource":
            return f"only a table whose datamode is datasource can be shown, and this one's is {excerpt(mode)}"
        problem = f"there is no datasource {excerpt(name)}" if name else "the table has no datasourceid"
        choice = f"Choose one of {', '.join(self._copies)}, or add" if self._copies else "Add"
        return f"{problem}. {choice} datasource.<name>.file to aigen.ini"

"""A conversation's tools, called directly, with a workspace of the test's own."""

import io
import re
from contextlib import closing, contextmanager

import openpyxl

from driver.clock import system_clock
from driver.config.bundles import BUNDLES
from driver.config.load import load
from driver.site.cache import FileCache
from driver.site.visitors import MANAGER
from driver.tools.catalog import Catalog
from driver.tools.installation import installation_tools
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.session import session_tools
from driver.tools.tool import tools_of
from driver.tools.workspace import Workspace
from providers.messages import ToolCall
from resolvers.files import Files
from resolvers.guard import FileGuard


class Desk:
    """`results` holds each call's result, as r1, r2 and so on. `made` holds the generated files."""

    def __init__(self, catalog, cache):
        self.catalog, self.cache = catalog, cache
        self.results, self.made, self.unsent = {}, [], []
        self.sit()

    def sit(self, surface="manager", capabilities=("image",), bundles=BUNDLES):
        async def earlier_result(result_id):
            return self.results.get(result_id)

        workspace = Workspace(
            "ours",
            MANAGER,
            frozenset(capabilities),
            "https://house.example" * (surface == "mcp"),
            None if surface == "mcp" else earlier_result,
            lambda file: file not in self.unsent,
            self.made.append,
        )
        self.toolbox = self.catalog.toolbox(Caller(surface, frozenset(bundles), "test", workspace=workspace))

    def upload(self, name, content, session="ours"):
        return self.cache.add(
            "upload", session, MANAGER, name, content.encode() if isinstance(content, str) else content
        )

    async def __call__(self, tool, /, **arguments):
        self.result = await self.toolbox.call(ToolCall("1", f"hsyco_{tool}", arguments))
        self.results[f"r{len(self.results) + 1}"] = self.result
        return self.result.text

    async def pages(self, tool, /, **arguments):
        """Each page's own text, for as long as its foot says that there is more."""
        pages, offset = [], 0
        while True:
            body = (await self(tool, offset=offset, **arguments)).partition("\n")[2]
            if not (foot := re.search(r"\n\(There is more: call again with offset=(\d+)\)\Z", body)):
                return [*pages, body]
            pages.append(body[: int(foot[1]) - offset])
            offset = int(foot[1])

    def arguments_of(self, tool):
        return next(list(spec.parameters["properties"]) for spec in self.toolbox.specs if spec.name == f"hsyco_{tool}")


@contextmanager
def desk_on(home):
    config = load(home)
    guard, show, cache = (
        FileGuard(config.home, config.root),
        Presenter(config, system_clock),
        FileCache(config, system_clock),
    )
    with closing(Files(guard, config.limits.for_attachments, config.secrets.mask_content)) as files:
        groups = (
            *installation_tools(config, show, guard, files, cache, list),
            *session_tools(config, show, cache, files),
        )
        yield Desk(Catalog(tools_of(*groups), config), cache)


def workbook(**sheets):
    book, output = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(output)
    return output.getvalue()

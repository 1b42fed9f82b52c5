"""The /mcp endpoint."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.routing import BaseRoute

from datapoints.table import Table
from driver.config.load import Config
from driver.mcp.approvals import Approvals
from driver.site.cache import FileCache
from driver.site.visitors import Visitors
from driver.tools.catalog import Catalog


@asynccontextmanager
async def mcp_routes(
    config: Config, table: Table, catalog: Catalog, approvals: Approvals, cache: FileCache, visitors: Visitors
) -> AsyncIterator[list[BaseRoute]]:
    yield []

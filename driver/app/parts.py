"""What the surfaces share."""

from dataclasses import dataclass

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.engine.engine import Engine
from driver.engine.providers import Providers
from driver.mcp.approvals import Approvals
from driver.site.cache import FileCache
from driver.site.dataloggers import Dataloggers
from driver.site.directory import Directory
from driver.site.timeline import Timeline
from driver.site.visitors import Visitors
from driver.tools.catalog import Catalog
from resolvers.captions import CameraResolver


@dataclass(frozen=True, slots=True, kw_only=True)
class Parts:
    config: Config
    clock: Clock
    table: Table
    engine: Engine
    providers: Providers
    catalog: Catalog
    cameras: CameraResolver
    directory: Directory
    timeline: Timeline
    dataloggers: Dataloggers
    cache: FileCache
    approvals: Approvals
    visitors: Visitors

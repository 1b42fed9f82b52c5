"""The building as it is now: status, state, devices, cameras and control."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from datapoints.table import Table
from driver.config.load import Config
from driver.site.visitors import Visitors
from driver.tools.live.cameras import CameraTools
from driver.tools.live.control import ControlTools
from driver.tools.live.finder import Finder
from driver.tools.live.report import Reporter
from driver.tools.live.search import SearchTools
from driver.tools.live.state import StateTools
from driver.tools.live.status import StatusTools
from driver.tools.live.writer import Writer
from driver.tools.presenter import Presenter
from resolvers.captions import CameraResolver

if TYPE_CHECKING:
    from driver.site.cameras.opening import SiteCamera


def live_tools(
    config: Config,
    table: Table,
    writer: Writer,
    finder: Finder,
    cameras: "Sequence[SiteCamera]",
    resolver: CameraResolver,
    visitors: Visitors,
    show: Presenter,
) -> list[object]:
    reporter = Reporter(table, finder, show)
    return [
        StatusTools(config, table, finder, reporter, visitors, show),
        StateTools(table, finder, reporter, show),
        SearchTools(config, table, finder, reporter, show),
        ControlTools(table, finder, writer),
        CameraTools(cameras, resolver, table, show, config.secrets),
    ]

"""The Manager's status browser."""

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.site.directory import Directory
from driver.site.history.dataloggers import Dataloggers
from driver.site.history.timeline import Timeline
from driver.web.status.cameras import CamerasApi
from driver.web.status.history import HistoryApi
from driver.web.status.overview import OverviewApi
from driver.web.status.points import PointsApi
from driver.web.status.searches import Searches
from driver.web.status.sessions import SessionsApi
from resolvers.captions import CameraResolver


def status_api(
    config: Config,
    table: Table,
    directory: Directory,
    timeline: Timeline,
    dataloggers: Dataloggers,
    cameras: CameraResolver,
    clock: Clock,
) -> list[object]:
    searches = Searches(table)
    return [
        OverviewApi(config, table, timeline, dataloggers),
        PointsApi(config, table, directory, searches),
        SessionsApi(config, table, searches),
        CamerasApi(config, table, cameras, clock),
        HistoryApi(config, table, directory, timeline, dataloggers, clock),
    ]

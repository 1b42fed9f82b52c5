"""The rows and series of a project's tables and charts."""

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.site.directory import Directory
from driver.site.history.dataloggers import Dataloggers
from driver.site.history.timeline import Timeline
from driver.site.projects.access import Access
from driver.web.project_data.charts import ChartsApi
from driver.web.project_data.rows import RowsApi
from driver.web.status.history import HistoryApi


def project_data_api(
    config: Config,
    table: Table,
    access: Access,
    directory: Directory,
    timeline: Timeline,
    dataloggers: Dataloggers,
    clock: Clock,
) -> list[object]:
    history = HistoryApi(config, table, directory, timeline, dataloggers, clock)
    return [RowsApi(config, access), ChartsApi(config, access, history)]

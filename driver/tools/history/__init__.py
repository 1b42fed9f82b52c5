"""What happened earlier: the timeline, logs, dataloggers and datasources."""

from datapoints.table import Table
from driver.config.load import Config
from driver.logs import LogFiles
from driver.site.history.dataloggers import Dataloggers
from driver.site.history.timeline import Timeline
from driver.tools.history.dataloggers import DataloggerTools
from driver.tools.history.datasources import DatasourceTools
from driver.tools.history.logs import LogTools
from driver.tools.history.timeline import TimelineTools
from driver.tools.live.finder import Finder
from driver.tools.presenter import Presenter


def history_tools(
    config: Config,
    table: Table,
    timeline: Timeline,
    dataloggers: Dataloggers,
    logs: LogFiles,
    show: Presenter,
    finder: Finder,
) -> list[object]:
    return [
        TimelineTools(config, table, timeline, show, finder),
        DataloggerTools(config, dataloggers, show),
        LogTools(config, logs, show),
        DatasourceTools(config, show),
    ]

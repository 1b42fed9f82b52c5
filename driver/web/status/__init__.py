"""The Manager's status browser."""

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.site.dataloggers import Dataloggers
from driver.site.directory import Directory
from driver.site.timeline import Timeline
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
    return []

"""What a project's page reads and commands."""

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.site.projects.access import Access
from driver.site.projects.store import Projects
from resolvers.captions import CameraResolver
from resolvers.guard import FileGuard


def project_api(
    config: Config,
    table: Table,
    projects: Projects,
    access: Access,
    cameras: CameraResolver,
    guard: FileGuard,
    clock: Clock,
) -> list[object]:
    return []

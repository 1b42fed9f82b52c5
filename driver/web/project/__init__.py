"""What a project's page reads and commands."""

from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.site.projects.access import Access
from driver.site.projects.looks import Readings
from driver.site.projects.store import Projects
from driver.web.project.commands import CommandsApi
from driver.web.project.pictures import PicturesApi
from driver.web.project.projects import ProjectsApi
from driver.web.project.values import ValuesApi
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
    readings = Readings(config, table)
    return [
        ProjectsApi(config, projects, access),
        ValuesApi(readings, access),
        CommandsApi(config, readings, access),
        PicturesApi(config, projects, access, cameras, guard, clock),
    ]

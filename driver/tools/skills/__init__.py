"""Installed skills: their instructions, resources and scripts."""

from datapoints.table import Table
from driver.config.load import Config
from driver.tools.presenter import Presenter
from resolvers.guard import FileGuard


def skill_tools(config: Config, table: Table, show: Presenter, guard: FileGuard) -> list[object]:
    return []

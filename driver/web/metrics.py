"""/metrics, for Prometheus."""

from starlette.routing import BaseRoute

from datapoints.table import Table
from driver.config.load import Config
from driver.engine.audit import Audit


def metrics_routes(config: Config, table: Table, audit: Audit) -> list[BaseRoute]:
    return []

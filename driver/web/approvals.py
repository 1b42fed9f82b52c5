"""The Manager's side of MCP approval."""

from datapoints.table import Table
from driver.config.load import Config
from driver.mcp.approvals import Approvals


def approvals_api(config: Config, table: Table, approvals: Approvals) -> list[object]:
    return []

"""Tries the datasources, and looks for dataloggers that cannot record."""

from collections.abc import AsyncIterator
from functools import partial

from driver.check.finding import Finding
from driver.config.history import DatasourceSettings
from driver.config.load import Config
from driver.site.history.dataloggers import refusals
from driver.tools.history.tables import opened
from driver.tools.threads import IsLate, until_deadline
from driver.tools.tool import ToolError
from driver.tools.wording import counted


async def history_findings(config: Config) -> AsyncIterator[Finding]:
    for name, reason in refusals(config).items():
        yield Finding("failed", f"datalogger {name}", reason)
    for source in config.datasources:
        yield await until_deadline(config, partial(_try_datasource, source, config))


def _try_datasource(source: DatasourceSettings, config: Config, is_late: IsLate) -> Finding:
    subject = f"datasource {source.name}"
    try:
        with opened(source, config, is_late) as table:
            (rows,) = table.database.execute(f"SELECT count(*) FROM {table.table}").fetchone()
    except ToolError as error:
        return Finding("failed", subject, str(error))
    size = f"{counted(rows, 'row')} of {counted(len(table.columns), 'column')}"
    return Finding("ok", subject, " ".join([f"{size}.", *table.notes]))

"""The budgets as datapoints."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from datapoints import origins
from datapoints.table import Table
from driver.config.budget import Measure, Period
from driver.config.load import Config
from driver.engine.budget.account import Account
from driver.engine.budget.amounts import MEASURES, PERIODS, as_number


class Gauge(NamedTuple):
    measure: Measure
    period: Period
    used: int
    limit: int | None


def gauges(account: Account) -> Iterator[Gauge]:
    limits = {(cap.measure, cap.period): cap.limit for cap in account.caps}
    for period in PERIODS:
        for measure in MEASURES:
            yield Gauge(measure, period, account.tally.used(period)[measure], limits.get((measure, period)))


class Report:
    """Each profile's are under driver.budget. Caps show under its I/O servers too, which MQTT and HSYCO carry."""

    def __init__(self, config: Config, table: Table) -> None:
        self._servers, self._table = config.ioservers, table
        self._published: set[str] = set()

    def publish(self, accounts: Iterable[Account]) -> None:
        values: dict[str, str] = {}
        for account in accounts:
            name, own = account.profile.name, _values(account)
            servers = [server.name for server in self._servers if server.profile == name and account.caps]
            for prefix in f"{origins.DRIVER}.budget.{name}", *(f"{server}.budget" for server in servers):
                values |= {f"{prefix}.{key}": value for key, value in own.items()}
        gone, self._published = self._published - values.keys(), set(values)
        self._table.remove(sorted(gone), origins.DRIVER)
        self._table.commit(values, origins.DRIVER)


def _values(account: Account) -> dict[str, str]:
    values = {}
    for measure, period, used, limit in gauges(account):
        values[f"{measure}.{period}.used"] = as_number(measure, used)
        if limit is not None:
            values[f"{measure}.{period}.left"] = as_number(measure, max(0, limit - used))
    if account.caps:
        values |= {"reason": (reason := account.obstacle), "spent": "1" if reason else "0"}
    return values

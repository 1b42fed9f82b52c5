"""Each profile's use, against its caps."""

from collections.abc import AsyncIterator

from datapoints.table import Table
from driver.engine.budget import Ledger
from driver.engine.budget.account import Account
from driver.engine.budget.amounts import out_of
from driver.engine.budget.report import gauges
from driver.site.visitors import Person
from driver.web.api import feed
from driver.web.status.following import following
from providers.messages import Json


class BudgetsApi:
    def __init__(self, ledger: Ledger, table: Table) -> None:
        self._ledger, self._table = ledger, table

    @feed
    def budgets(self, who: Person) -> AsyncIterator[object]:
        async def read() -> object:
            return {"profiles": [shown for account in self._ledger.accounts if (shown := _shown(account))["gauges"]]}

        return following(self._table, ["driver.budget.*"], read)


def _shown(account: Account) -> Json:
    shown = [
        {
            "period": period,
            "text": out_of(measure, used, limit),
            "share": None if limit is None else min(1, used / limit) if limit else 1,
        }
        for measure, period, used, limit in gauges(account)
        if used or limit is not None
    ]
    state = "stopped" if account.obstacle else "unpriced" if account.unpriced else "capped" if account.caps else "free"
    return {
        "name": account.profile.name,
        "state": state,
        "problem": account.obstacle or account.unpriced,
        "gauges": shown,
    }

"""Tells what each profile has used of its budget, and looks for caps that cannot be kept."""

from collections.abc import Iterator, Sequence

from datapoints.table import Table
from driver.check.finding import Finding
from driver.clock import system_clock
from driver.config.load import Config
from driver.engine.budget import Ledger
from driver.engine.budget.account import Account
from driver.engine.budget.amounts import out_of
from driver.engine.budget.report import gauges
from driver.engine.provider import Provider

_PERIODS = {"day": "today", "month": "this month"}


async def budget_findings(config: Config, checked: Sequence[Provider]) -> list[Finding]:
    ledger = Ledger(config, Table(system_clock), system_clock)
    await ledger.load(only_to_look=True)
    findings = [Finding("failed", "budgets", ledger.unreadable)] if ledger.unreadable else []
    for account in [] if findings else ledger.accounts:
        own = [provider for provider in checked if provider.profile.name == account.profile.name]
        findings += _findings(account, sorted({model for provider in own for model in provider.models.known}))
    return findings


def _findings(account: Account, models: list[str]) -> Iterator[Finding]:
    profile = account.profile
    subject, is_paid = f"budget of {profile.name}", not profile.is_local and profile.provider != "ollama"
    shown = [gauge for gauge in gauges(account) if gauge.limit is not None or (gauge.used and not account.caps)]
    use = ", ".join(f"{out_of(g.measure, g.used, g.limit)} {_PERIODS[g.period]}" for g in shown)
    if account.obstacle:
        yield Finding("warning", subject, account.obstacle)
    elif not account.caps and is_paid and models:
        advice = f"no cap, so a rule gone wrong can spend without end: set {profile.name}.budget.cost.month"
        yield Finding("warning", subject, "; ".join(filter(None, [use, advice])))
    elif use:
        yield Finding("ok", subject, use if account.caps else f"{use}; no cap")
    for model in (model for model in models if not profile.price(model)):
        if reason := account.lacks_price(model, None):
            yield Finding("failed", subject, reason)
        elif is_paid:
            yield Finding("warning", subject, f"the cost of {model} is not counted: add it to {profile.name}.prices")

"""The command that reads the audit."""

import json
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import click

from driver.cli.common import home_option, printable
from driver.clock import system_clock
from driver.config.audit import AuditSettings
from driver.config.load import machine_zone
from driver.config.settings import SiteSettings
from driver.config.settings_file import SettingsFile
from state.audit.format import Surface, files_of

_AUDIT_LIST = 20


@click.command()
@home_option
@click.option("--since", metavar="TIME", default="", help="Such as 2h, 3d, today, 07:30 or '2027-01-31 07:30'.")
@click.option("--until", metavar="TIME", default="", help="A day is included whole.")
@click.option("--surface", type=click.Choice(get_args(Surface)), help="client is the occupants' Assistant.")
@click.option("--who", metavar="TEXT", default="", help="Part of who asked, or of the session's or task's name.")
@click.option("--writes", is_flag=True, help="Only those that wrote, or tried to.")
@click.option("--failures", is_flag=True, help="Only those that did not end well.")
@click.option("--datapoint", metavar="NAME", default="", help="Only those that wrote it, or tried to. It may have *.")
@click.option("--text", default="", help="Part of any kept text, a request ID, a model or a reason.")
@click.option("-n", "--limit", type=click.IntRange(1, 10**12), help=f"By default {_AUDIT_LIST} in a list, else all.")
@click.option("--format", "form", type=click.Choice(["text", "json", "csv"]), default="text", help="JSON is by lines.")
@click.argument("record", type=click.IntRange(1, 10**17), required=False)
def audit(home: Path, record: int | None, limit: int | None, form: str, **filters: Any) -> None:
    """List who asked what, and what came of it, newest first. With a RECORD's ID, tell all of it.

    No driver needs to be running. Exits with 1 if there is no such record.
    """
    from driver import audit
    from driver.engine.audit.search import Search
    from driver.web.api import parsed
    from state.audit.reader import Reader

    file = SettingsFile(home)
    kept, zone = file.section(AuditSettings), file.section(SiteSettings).timezone or machine_zone(file.path)
    wanted = parsed(Search, filters).filter(system_clock(), zone)
    wanted = wanted._replace(since=record, until=record + 1) if record else wanted
    reader = Reader(files_of(home, kept.days, kept.max_mb), zone)
    records = islice(reader.all(wanted), limit or (_AUDIT_LIST if form == "text" else None))
    try:
        if record and not reader.page(wanted, 1):
            raise click.ClickException(f"there is no record {record}; the second column of the list has the IDs")
        if form == "csv":
            for rows in audit.as_csv(records, printable):
                click.echo(rows, nl=False)
            return
        for each in records:
            show = json.dumps if form == "json" else audit.in_full if record else audit.in_brief
            click.echo(printable(show(each)))
        if form == "text" and not record:
            totals = reader.totals(wanted, {})
            rest = " Use --limit to list more." if totals.records > (limit or _AUDIT_LIST) else ""
            click.echo(f"{audit.in_sum(totals)}.{rest}" if totals.records else "No records match.", err=True)
    finally:
        for problem in reader.problems(wanted) + ["the audit is off, as audit.days is 0"] * (not kept.days):
            click.echo(f"Warning: {printable(problem)}", err=True)

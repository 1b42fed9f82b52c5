"""The `aigen` command."""

import json
import os
import re
import secrets
import shlex
import sys
import threading
from contextlib import suppress
from importlib.metadata import entry_points
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import click

from datapoints.refusal import Refused
from driver.clock import system_clock
from driver.config import settings
from driver.config.init import write_templates
from driver.config.load import load, machine_zone
from driver.config.properties import ConfigError
from driver.hsyco_link import write_link
from driver.logs import logging_to_stderr
from driver.transports.client import Answer, LineClient, LinkError
from resolvers.errors import Unavailable
from state.audit.format import Surface, files_of
from state.disk import StateError

_EXIT_DEADLINE = 3
_AUDIT_LIST = 20
_PLUGINS = "aigen.commands"
_VERDICT_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_TERMINAL_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LINK_STEPS = """
1. Compile it against HSYCO's own hsyco.jar (with a Java 8 JDK, leave out --release 8):
     cd {folder} && javac --release 8 -cp hsyco.jar drivers/aigenlink/*.java
2. See that drivers/aigenlink is in HSYCO's root folder, and restart HSYCO.
3. In HSYCO's Settings, add an I/O server of the type aigenlink. Give it this machine's address, and the port of
   line.listen and the line.password from {settings}. For another machine, line.listen must not be 127.0.0.1.
4. Its `connection` datapoint then reads online. If not, `connection.error` and HSYCO's log say why.

The link has not been tried on a real HSYCO. The calls that it assumes are together in Driver.java, and
docs/hsyco-link.md lists them."""

home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="AIGEN_HOME",
    default=".",
    help="The folder with config/ and state/. By default AIGEN_HOME, or else the current folder.",
)


class Mistake(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *entry_points(group=_PLUGINS).names])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        return next((plugin.load() for plugin in entry_points(group=_PLUGINS, name=cmd_name)), None)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except SystemExit as ending:
            # All is saved by now, but Python would wait for a worker that is stuck on a dead network share.
            deadline = threading.Timer(_EXIT_DEADLINE, os._exit, [ending.code or 0])
            deadline.daemon = True
            deadline.start()
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ConfigError, StateError, LinkError, Refused) as error:
            raise Mistake(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="aigen")
def main() -> None:
    """Give a building's automation a language model."""


@main.command()
@home_option
def init(home: Path) -> None:
    """Write a commented configuration, with fresh passwords."""
    for path, written in write_templates(home).items():
        click.echo(f"wrote {path}" if written else f"kept {path}, which exists already")
    click.echo("Name your provider and cameras there, then start the driver with `aigen run`.")
    click.echo(f"The Manager is at the http.listen address in {settings.FILE}, and manager.password opens it.")


@main.command()
@home_option
def run(home: Path) -> None:
    """Run the driver, until SIGTERM or Ctrl-C."""
    import uvloop

    from driver.app import run_until_signal

    config = load(home)
    with logging_to_stderr(config.site.log_level, config.secrets.mask):
        again = uvloop.run(run_until_signal(config))
    if again:
        # As the same process, so that a service manager sees no exit.
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


@main.command()
@home_option
@click.option("--ioserver", metavar="NAME", help="The I/O server to ask. By default the first in aigen.ini.")
@click.option("--session", metavar="ID", help="A session to go on with. By default a new one, closed afterwards.")
@click.option(
    "--attach", type=click.Path(exists=True, dir_okay=False, path_type=Path), multiple=True, help="A file to attach."
)
@click.argument("text", nargs=-1, required=True)
def ask(home: Path, ioserver: str | None, session: str | None, attach: tuple[Path, ...], text: tuple[str, ...]) -> None:
    """Send one prompt through the running driver, and print the answer.

    Exits with 1 if the model gives none.
    """
    file = settings.read_settings(home / settings.FILE, [])
    line, names = file.line(), list(file.ioserver_sections)
    if not line.address:
        raise Mistake(f"{file.path}: `aigen ask` needs line.listen and line.password")
    ioserver = (ioserver or next(iter(names), "")).lower()
    if ioserver not in names:
        raise Mistake(f"{file.path} has no I/O server {ioserver}; it has: {', '.join(names) or 'none'}")
    if any("," in str(path.absolute()) for path in attach):
        raise Mistake("the path of an attachment cannot contain a comma")

    session_id = (session or f"ask-{secrets.token_hex(4)}").strip().lower()
    name = f"{ioserver}.session.{session_id}"
    with LineClient(line.address, line.password.get_secret_value()) as client:
        client.write(f"{ioserver}.session.new", session_id)
        try:
            if attach:
                client.write(f"{name}.attach", ",".join(str(path.absolute()) for path in attach))
            answer = client.ask(name, " ".join(text))
        finally:
            if not session:
                with suppress(LinkError):
                    client.write(f"{name}.close")
    print_answer(answer)
    if answer.error:
        raise click.ClickException(printable(answer.error))


@main.command()
@home_option
@click.option("--client", metavar="NAME", required=True, help="The client of mcp.client.<name>.token to act as.")
@click.option("--tool-bundles", metavar="A,B", default="", help="Only these bundles. By default all that it may have.")
def mcp(home: Path, client: str, tool_bundles: str) -> None:
    """Serve MCP on standard input and output, through the running driver."""
    import asyncio

    from driver.mcp.bridge import bridge, target_of

    asyncio.run(bridge(target_of(home, client, tool_bundles)))


@main.command()
@home_option
def check(home: Path) -> None:
    """Try the configuration, each provider, camera and archive, and say what to fix.

    Spends no tokens. Exits with 1 if anything failed.
    """
    import uvloop

    from driver.check.findings import findings

    async def report() -> bool:
        verdicts = set()
        async for verdict, subject, text in findings(load(home)):
            click.echo(f"{click.style(verdict.ljust(7), _VERDICT_COLOURS[verdict])} {subject}: {printable(text)}")
            verdicts.add(verdict)
        return "failed" in verdicts

    sys.exit(int(uvloop.run(report())))


@main.command()
@home_option
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The JPEG to write."
)
@click.option(
    "--direct", is_flag=True, help="Ask the camera itself, with aigen.ini as it is now, even if a driver runs."
)
@click.option("--grid", is_flag=True, help="Draw lines at every 10%, to place regions and masks by.")
@click.argument("token")
def frame(home: Path, output: Path, direct: bool, grid: bool, token: str) -> None:
    """Save the picture that a cam: token gives, and print its caption.

    The frames of a period are numbered. Exits with 1 if there is none.
    """
    import uvloop

    from driver import frame

    token = "cam:" + token.strip().removeprefix("cam:")
    try:
        pictures = (None if direct else frame.from_driver(home, token)) or uvloop.run(frame.from_camera(home, token))
    except Unavailable as error:
        raise click.ClickException(printable(str(error))) from error
    for number, picture in enumerate(pictures, 1):
        path = output.with_stem(f"{output.stem}-{number}") if ".." in token else output
        try:
            path.write_bytes(frame.with_grid(picture.jpeg) if grid else picture.jpeg)
        except OSError as error:
            raise Mistake(f"cannot write {path}: {error.strerror}") from error
        click.echo(f"{path}: {picture.caption}")
        if picture.warning:
            click.echo(f"Warning: {printable(picture.warning)}", err=True)


@main.command()
@home_option
@click.option("--force", is_flag=True, help="Replace files that differ, whether edited or of another version.")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def hsyco_link(home: Path, force: bool, folder: Path) -> None:
    """Write the Java source of the link, which makes an I/O server of ours one of HSYCO's.

    FOLDER is HSYCO's root folder, or one to copy there. The files go into its drivers/aigenlink.
    """
    for path, written in write_link(folder, force=force).items():
        click.echo(f"wrote {path}" if written else f"kept {path}, which is up to date")
    click.echo(_LINK_STEPS.format(folder=shlex.quote(str(folder.absolute())), settings=home / settings.FILE))


@main.command()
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

    file = settings.read_settings(home / settings.FILE, [])
    kept, zone = file.audit(), file.site().timezone or machine_zone(file.path)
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


def print_answer(answer: Answer) -> None:
    if answer.warning:
        click.echo(f"Warning: {printable(answer.warning)}", err=True)
    if not answer.error:
        click.echo(printable(answer.text))
        if answer.truncated:
            click.echo("Warning: the answer was cut, by maxoutputtokens or the context window", err=True)


def printable(text: str) -> str:
    """A model's text must not steer the terminal."""
    return _TERMINAL_CONTROL.sub("", text)

"""The commands that keep a site running."""

import faulthandler
import logging
import os
import pwd
import sys
from pathlib import Path

import click
from click.core import ParameterSource

from driver.cli.common import Mistake, home_option, printable
from driver.clock import system_clock
from driver.config import settings
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.logs import journal_mark, logging_to_stderr
from state.disk import StateError


def _user(context: click.Context, option: click.Parameter, name: str | None) -> pwd.struct_passwd | None:
    try:
        return pwd.getpwnam(name) if name else None
    except KeyError:
        raise Mistake(f"there is no user {name}; make it with `useradd --system {name}`") from None


@click.command()
@home_option
def run(home: Path) -> None:
    """Run the driver, until SIGTERM or Ctrl-C."""
    import uvloop

    from driver.app import run_until_signal
    from driver.app.notify import Notifier

    faulthandler.enable()  # the watchdog's SIGABRT then tells where each thread was
    notifier = Notifier()
    try:
        config = load(home)
        with logging_to_stderr(config.site.log_level, config.secrets.mask):
            again = uvloop.run(run_until_signal(config, notifier))
    except (ConfigError, StateError) as error:
        notifier.failed(str(error))
        click.echo(journal_mark(logging.ERROR), nl=False, err=True)  # the message follows
        raise
    if again:
        # As the same process, so that a service manager sees no exit.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | notifier.variables)


@click.command()
@home_option
@click.option("--user", metavar="NAME", callback=_user, help="Who runs the driver. By default the home's owner.")
@click.option(
    "--environment",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    default="/etc/aigen.env",
    show_default=True,
    help="The file that sets the variables of _env options. It need not exist.",
)
def service(home: Path, user: pwd.struct_passwd | None, environment: Path) -> None:
    """Print a systemd unit for this installation, with a watchdog and hardening.

    Save it as /etc/systemd/system/aigen.service, and run `systemctl enable --now aigen`.
    """
    from driver.operation.layout import layout_of
    from driver.operation.unit import unit_of, warnings_of

    layout = layout_of(home.resolve())
    try:
        user = user or pwd.getpwuid(home.stat().st_uid)
    except KeyError:
        raise Mistake(f"{layout.home} belongs to no user of this machine; name one with --user") from None
    click.echo(unit_of(layout, user, environment.absolute()), nl=False)
    for warning in warnings_of(layout, user, environment.absolute()):
        click.echo(f"Warning: {warning}", err=True)


@click.command()
@home_option
@click.option("--recordings", is_flag=True, help="Take the cameras' recordings that are in the home too.")
@click.option("--logs", is_flag=True, help="Take the driver's log files too.")
@click.option("--force", is_flag=True, help="Replace an earlier backup of that name.")
@click.argument("file", type=click.Path(readable=False))
def backup(home: Path, file: str, **options: bool) -> None:
    """Save the home's configuration, files and state in one archive. The driver may be running.

    If FILE is a folder, the archive goes there and is named by the time.
    """
    from driver.operation.backup import back_up

    now, target = system_clock(), Path(file)
    if target.is_dir() or file.endswith(os.sep):
        target /= f"aigen-{now.astimezone():%Y%m%d-%H%M%S}.tar.gz"
    for line in back_up(home.resolve(), target, now, **options):
        click.echo(printable(line))


@click.command()
@home_option
@click.option(
    "--user", metavar="NAME", callback=_user, help="Whom root gives the files to. By default the home's owner."
)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(home: Path, user: pwd.struct_passwd | None, file: Path) -> None:
    """Make the home, new or not, what a backup holds. Stop its driver first.

    What is replaced is kept, in a hidden folder of the home.
    """
    from driver.operation.restore import restore

    is_named = click.get_current_context().get_parameter_source("home") != ParameterSource.DEFAULT
    if not is_named and not (home / settings.FILE).exists():
        raise Mistake(f"the current folder, {home.resolve()}, is not a home; name the one to restore with --home")
    for line in restore(home.resolve(), file, system_clock().astimezone(), user):
        click.echo(printable(line))

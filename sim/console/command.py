"""`aigen console`. `aigen --help` loads this module, so the console itself is imported on use."""

import sys
from pathlib import Path

import click

from driver.cli import Mistake, home_option
from driver.config.settings import IOServerSettings, LineSettings
from driver.config.settings_file import SettingsFile

_HISTORY = "state/console-history"
_SCRIPT = click.Path(dir_okay=False, allow_dash=True, path_type=Path)


@click.command()
@home_option
@click.option("--script", type=_SCRIPT, multiple=True, help="A script to run; the same as naming it in FILES.")
@click.argument("files", type=_SCRIPT, nargs=-1)
def console(home: Path, script: tuple[Path, ...], files: tuple[Path, ...]) -> None:
    """Read, write and watch the running driver's datapoints, and ask its model.

    Given FILES or piped input, runs them as scripts, and exits with 1 if a line fails.
    """
    from sim.console.run import run_console

    file = SettingsFile(home)
    line = file.section(LineSettings)
    if not line.address:
        raise Mistake(f"{file.path}: `aigen console` needs line.listen and line.password")
    password, ioservers = line.password.get_secret_value(), list(file.families[IOServerSettings])
    sys.exit(run_console(line.address, password, ioservers, home / _HISTORY, [*script, *files]))

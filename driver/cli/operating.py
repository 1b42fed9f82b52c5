"""The commands that keep a site running."""

import os
import sys
from pathlib import Path

import click

from driver.cli.common import home_option
from driver.config.load import load
from driver.logs import logging_to_stderr


@click.command()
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

"""The `aigen` command."""

import atexit
import os
import sys
import threading
from contextlib import suppress
from importlib.metadata import entry_points
from typing import Any

import click

from datapoints.refusal import Refused
from driver.cli.asking import ask, frame, mcp
from driver.cli.auditing import audit
from driver.cli.common import Mistake, home_option, print_answer, printable
from driver.cli.installing import check, hsyco_link, init
from driver.cli.operating import backup, restore, run, service
from driver.config.properties import ConfigError
from driver.transports.client import LinkError
from state.disk import StateError

__all__ = ["Mistake", "home_option", "main", "print_answer", "printable"]

_EXIT_DEADLINE = 3
_PLUGINS = "aigen.commands"
_COMMANDS = [init, check, hsyco_link, run, service, backup, restore, ask, mcp, frame, audit]


def _leave(status: list[int]) -> None:
    """Python is not taken apart, since a camera's thread may be in FFmpeg still, and would crash on calling back."""
    if status:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(*status)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *entry_points(group=_PLUGINS).names])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        return next((plugin.load() for plugin in entry_points(group=_PLUGINS, name=cmd_name)), None)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        status: list[int] = []
        atexit.register(_leave, status)  # first, so that it runs after what the command registers
        try:
            return super().main(*args, **kwargs)
        except SystemExit as ending:
            status.append(int(ending.code or 0))
            # All is saved by now, but Python would wait for a worker that is stuck on a dead network share.
            deadline = threading.Timer(_EXIT_DEADLINE, os._exit, status)
            deadline.daemon = True
            deadline.start()
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ConfigError, StateError, LinkError, Refused) as error:
            raise Mistake(str(error)) from error


@click.group(cls=_Commands, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="aigen")
def main() -> None:
    """Give a building's automation a language model."""

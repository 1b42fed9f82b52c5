"""What the commands share."""

import re
from pathlib import Path

import click

from driver.transports.client import Answer

_TERMINAL_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="AIGEN_HOME",
    default=".",
    help="The folder with config/ and state/. By default AIGEN_HOME, or else the current folder.",
)


class Mistake(click.ClickException):
    exit_code = 2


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

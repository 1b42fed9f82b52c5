"""The commands that set a site up."""

import shlex
import sys
from pathlib import Path

import click

from driver.cli.common import home_option, printable
from driver.config import settings
from driver.config.init import write_templates
from driver.config.load import load
from driver.hsyco_link import write_link

_VERDICT_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_LINK_STEPS = """
1. Compile it against HSYCO's own hsyco.jar (with a Java 8 JDK, leave out --release 8):
     cd {folder} && javac --release 8 -cp hsyco.jar drivers/aigenlink/*.java
2. See that drivers/aigenlink is in HSYCO's root folder, and restart HSYCO.
3. In HSYCO's Settings, add an I/O server of the type aigenlink. Give it this machine's address, and the port of
   line.listen and the line.password from {settings}. For another machine, line.listen must not be 127.0.0.1.
4. Its `connection` datapoint then reads online. If not, `connection.error` and HSYCO's log say why.

The link has not been tried on a real HSYCO. The calls that it assumes are together in Driver.java, and
docs/hsyco-link.md lists them."""


@click.command()
@home_option
def init(home: Path) -> None:
    """Write a commented configuration, with fresh passwords."""
    for path, written in write_templates(home).items():
        click.echo(f"wrote {path}" if written else f"kept {path}, which exists already")
    click.echo("Name your provider and cameras there, then start the driver with `aigen run`.")
    click.echo(f"The Manager is at the http.listen address in {settings.FILE}, and manager.password opens it.")


@click.command()
@home_option
@click.option(
    "--live", is_flag=True, help="Also put real questions to each model, and try HSYCO's link. Spends tokens."
)
def check(home: Path, live: bool) -> None:
    """Try the configuration, each provider, camera and connection, and say what to fix.

    Without --live it spends no tokens and changes nothing. Exits with 1 if anything failed.
    """
    import uvloop

    from driver.check.findings import findings

    async def report() -> bool:
        verdicts = set()
        async for verdict, subject, text in findings(load(home), live=live):
            click.echo(f"{click.style(verdict.ljust(7), _VERDICT_COLOURS[verdict])} {subject}: {printable(text)}")
            verdicts.add(verdict)
        return "failed" in verdicts

    sys.exit(int(uvloop.run(report())))


@click.command()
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

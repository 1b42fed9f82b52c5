"""The commands that are clients of a running driver."""

import secrets
from contextlib import suppress
from pathlib import Path

import click

from driver.cli.common import Mistake, home_option, print_answer, printable
from driver.config.settings import IOServerSettings, LineSettings
from driver.config.settings_file import SettingsFile
from driver.transports.client import LineClient, LinkError
from resolvers.errors import Unavailable


@click.command()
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
    file = SettingsFile(home)
    line, names = file.section(LineSettings), list(file.families[IOServerSettings])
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


@click.command()
@home_option
@click.option("--client", metavar="NAME", required=True, help="The client of mcp.client.<name>.token to act as.")
@click.option("--tool-bundles", metavar="A,B", default="", help="Only these bundles. By default all that it may have.")
def mcp(home: Path, client: str, tool_bundles: str) -> None:
    """Serve MCP on standard input and output, through the running driver."""
    import asyncio

    from driver.mcp.bridge import bridge, target_of

    asyncio.run(bridge(target_of(home, client, tool_bundles)))


@click.command()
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

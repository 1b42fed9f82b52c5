"""Runs the stand-in on its own, so that a benchmark does not share a process with it."""

import asyncio
import resource
import signal

import click
import uvloop

from providers.models import PROVIDERS
from sim.provider.server import StandIn


async def serve(port: int, delay: float) -> None:
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    stand_in = StandIn(port=port, keep=0)
    stand_in.delay = delay
    async with stand_in:
        click.echo(stand_in.url)
        paths = ", ".join(stand_in.base_url(name).removeprefix(stand_in.url) for name in PROVIDERS)
        click.echo("This is a stand-in provider, not a model. Its APIs are at " + paths, err=True)
        await stopped.wait()


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Loopback port; a free one by default.")
@click.option("--delay", type=click.FloatRange(0), default=0.0, help="Seconds to wait before each answer.")
def main(port: int, delay: float) -> None:
    """Serve a stand-in provider (not a model) and print its URL."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # each connection takes one
    try:
        uvloop.run(serve(port, delay))
    except OSError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()

"""Text turns beside their peers, and held against their targets."""

import os

import uvloop

from benchmarks.support.parts import chosen
from benchmarks.turns.history import history
from benchmarks.turns.rates import adapters, beside_peers
from benchmarks.turns.report import print_targets
from benchmarks.turns.sessions import crowds, waiting


async def main() -> None:
    if rows := [row for part in chosen(beside_peers, adapters, waiting, history, crowds) for row in await part()]:
        print_targets(rows)


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled, as the peers are
    uvloop.run(main())

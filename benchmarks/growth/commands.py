"""Every `aigen` command, as a process from its start to its end."""

import json
from functools import partial
from itertools import count

from benchmarks.growth.site import Running
from benchmarks.growth.stopwatch import SAME, TENFOLD
from driver.cli import main
from tests.support import mcp
from tests.support.command import aigen

# `run` is timed as the site starts. `evaluate` takes as long as its model does.
_ELSEWHERE = {"run", "evaluate"}


async def commands(site: Running) -> None:
    home, name, fresh = site.home.path, site.home.point.name, count()
    hello = json.dumps(mcp.message(mcp.NEW, "tools/list")) + "\n"
    cases = (
        ("--help", SAME, "", None),
        ("init --home {new}", SAME, "", None),
        ("hsyco-link --home {home} {new}", SAME, "", None),
        ("check --home {home}", TENFOLD, "", None),
        ("ask --home {home} Hello", SAME, "", None),
        ("frame --home {home} -o {new}.jpg c0", SAME, ", live", None),
        ("frame --home {home} -o {new}.jpg --direct c0:600", SAME, ", recorded, `--direct`", None),
        ("console --home {home}", SAME, ", one value", f"get {name}\n"),
        ("console --home {home}", TENFOLD, ", every value", "get *\n"),
        ("audit --home {home}", TENFOLD, ", the newest and the totals", None),
        ("audit --home {home} --format csv", TENFOLD, ", all as CSV", None),
        ("mcp --home {home} --client laptop", SAME, ", the list of tools", hello),
        ("service --home {home}", SAME, "", None),
        ("backup --home {home} --force {home}.tar.gz", TENFOLD, "", None),
        ("restore --home {new} {home}.tar.gz", TENFOLD, "", None),
        ("demo --script", SAME, "", None),
    )
    if missing := set(main.list_commands(None)) - _ELSEWHERE - {line.split()[0] for line, *_ in cases}:
        raise LookupError(f"no case for {', '.join(sorted(missing))}")

    async def run(line: str, typed: str | None) -> None:
        arguments = (word.format(home=home, new=home.parent / f"new{next(fresh)}") for word in line.split())
        result = await aigen(*arguments, **({"stdin": None, "input": typed} if typed else {}))
        # The site has a broken rule, for the tools to find.
        assert result.returncode == line.startswith("check"), f"{line}: {result.stdout}{result.stderr}"

    for line, job, about, typed in cases:
        command = line.split()[0]
        await site.watch.time(f"`{command}`{about}", job, partial(run, line, typed), runs=1 if command == "demo" else 2)

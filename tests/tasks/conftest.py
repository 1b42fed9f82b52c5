import json
from textwrap import dedent

import pytest

from sim.provider import Answer
from tests.support.time import until

PARCEL = "prompt = Is there a parcel?\nfield.present = boolean\n"


def task_keys(options, name="t"):
    return "".join(f"ioserver.aigen.task.{name}.{line}\n" for line in dedent(options).splitlines() if line)


class Runs:
    """The task `t` in a running driver. Calling it scripts the provider, runs it, and gives its datapoints."""

    def __init__(self, site):
        self._site = site

    async def start(self, options=PARCEL, settings="", profile="", **more):
        self.client = await self._site.start(
            task_keys(options) + dedent(settings), profile, **({"loopguard": 0} | more)
        )
        await self.client.request("SUB aigen.task.t.*")
        self.client.heard.clear()

    async def __call__(self, *script, request_id=""):
        self._site.stand_in.script += (Answer(step) if isinstance(step, str) else step for step in script)
        await self.client.write("aigen.task.t.run", request_id)
        return await self.finished()

    async def finished(self):
        await until(lambda: self._site.table.get("aigen.task.t.status") != "thinking")
        values = await self.client.select("aigen.task.t.*")
        return {name.removeprefix("aigen.task.t."): value for name, value in values.items()}

    @property
    def results(self):
        return [json.loads(value) for name, value in self.client.heard if name == "aigen.task.t.result"]


@pytest.fixture
def run(site):
    return Runs(site)

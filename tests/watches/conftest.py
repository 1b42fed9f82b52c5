import asyncio
import io
import json
from contextlib import AsyncExitStack
from textwrap import dedent

import pytest

from datapoints.names import Pattern
from datapoints.table import Source
from sim import scenes
from sim.provider import Answer
from sim.watchday.run import CAMERA_OPTIONS, snapshot_camera
from tests.support.time import until


def jpeg(image):
    data = io.BytesIO()
    image.save(data, "JPEG")
    return data.getvalue()


class Watching:
    """The watched task `t` in a running driver, with the cameras `a` and `b`."""

    EMPTY, COURIER = jpeg(scenes.entrance(False)), jpeg(scenes.entrance(True))

    def __init__(self, site, time, stack):
        self.site, self._time, self._stack, self._source = site, time, stack, Source("test")
        self.pictures = {"a": self.EMPTY, "b": self.EMPTY}
        self.results = []

    async def start(self, options, prompt="Is it so?", settings="", profile="", script=(), **others):
        """`others` are more tasks, with their options."""
        lines = [dedent(settings)]
        for name, own in {"t": f"prompt = {prompt}\n{dedent(options)}", **others}.items():
            own = f"field.so = boolean\n{own}".splitlines()
            lines += (f"ioserver.aigen.task.{name}.{line}" for line in own if line)
        for name in (name for name in self.pictures if f"cam:{name}" in prompt):
            url = await self._stack.enter_async_context(snapshot_camera(lambda name=name: self.pictures[name]))
            lines += (f"camera.{name}.{option}" for option in (f"url = {url}", *CAMERA_OPTIONS))
        self.site.stand_in.script += [*script, *[Answer('{"so": true}')] * 200]
        self.client = await self.site.start("\n".join(lines), profile)
        self.site.table.subscribe(Pattern("aigen.task.t.result"), lambda c: self.results.append(json.loads(c.new)))
        await self.settle()

    def __getitem__(self, name):
        return self.site.table.get(f"aigen.task.t.{name}")

    @property
    def calls(self):
        return len(self.site.stand_in.requests)

    @property
    def counts(self):
        return int(self["watch.runs"]), int(self["watch.skips"])

    def show(self, image):
        self.pictures["a"] = jpeg(image)

    async def report(self, name, value, **how):
        self.site.table.report({name: value}, self._source, **how)
        await self.settle()

    async def wait(self, seconds):
        await self._time.advance(seconds)
        await self.settle()

    async def settle(self):
        """Until every watch is waiting for a trigger, and no task is running."""
        for _ in range(2):
            await self._time.advance(0)
            await until(self._is_at_rest)

    def _is_at_rest(self):
        watches = [task for task in asyncio.all_tasks() if task.get_name().startswith("watch of ")]
        steps = [task.get_coro().cr_await.__name__ for task in watches]
        statuses = self.site.table.select(Pattern("aigen.task.*.status")).values()
        return set(steps) == {"_until_due"} and "thinking" not in statuses


@pytest.fixture
async def watch(site, virtual_time):
    async with AsyncExitStack() as stack:
        yield Watching(site, virtual_time, stack)
        await site.stop()

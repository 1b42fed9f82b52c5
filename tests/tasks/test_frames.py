"""A model that did not see what it was asked about never answers."""

import asyncio
import time

import pytest

from sim.camera import SimCamera, read_time
from sim.process import free_port
from sim.provider import Answer, Call
from tests.support import media
from tests.support.cameras import keys, record
from tests.support.time import until

NO = '{"present": false}'
STILLS = "%Y%m%d-%H%M%S.jpg"
LOOK = Answer(calls=[Call("hsyco_camera_get_frame", {"name": "a"})])


def asking(prompt, more=""):
    return f"prompt = {prompt}\nfield.present = boolean\n{more}"


@pytest.fixture
def camera():
    with SimCamera(lambda: media.circle("red", (640, 360))) as camera:
        yield camera


@pytest.fixture
def unplugged(site):
    """The camera `a`, with a recording that is a few seconds old."""
    record(site.home, STILLS, int(time.time()) - 3)
    return keys(url="http://127.0.0.1:1/snapshot", recordings=STILLS, on_demand=True, timeout=1)


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("cam:a", "camera a: a recording stands in for the live frame"),
        ("cam:a:0 cam:a:600", "after the time asked for"),
        ("cam:a:900..600", "nothing was recorded"),
        ("file:absent.jpg", "file absent.jpg: no such file"),
    ],
)
async def test_no_model_is_paid_to_guess(run, site, unplugged, prompt, reason):
    await run.start(asking(prompt), unplugged)
    values = await run(NO)
    assert (values["present"], values["status"], reason in values["reason"]) == ("unknown", "error", True)
    assert site.stand_in.requests == []


async def test_a_recording_that_was_asked_for_counts(run, unplugged):
    await run.start(asking("cam:a:5"), unplugged)
    assert (await run(NO))["present"] == "0"


async def test_references_are_labelled_and_one_that_goes_missing_gives_unknown(run, site, camera):
    (path := site.home / "porch.png").write_bytes(media.picture("blue"))
    options = asking("cam:a", "reference.empty = porch.png\nreference.empty.description = Nothing there")
    await run.start(options, keys(url=camera.snapshot_url) + f"http.listen = 127.0.0.1:{free_port()}")
    values = await run(NO)
    assert [media.colour_at(image) for image in site.message.images] == ["red", "blue"]
    assert "[attached: porch.png]" in site.message.text
    assert "porch.png: Nothing there" in site.stand_in.requests[0].system
    assert run.results[0]["picture"] == values["picture"] == values["pictures"] != ""

    path.write_bytes(b"damaged")
    values = await run(NO)
    assert (values["present"], values["picture"], len(site.stand_in.requests)) == ("unknown", "", 1)
    assert "file porch.png" in values["reason"]


@pytest.mark.slow
async def test_a_waiting_run_has_the_frame_from_when_it_was_written(run, site, camera):
    await run.start(asking("cam:a"), keys(url=camera.snapshot_url, on_demand=True, freshness=0), busy="queue")
    site.stand_in.script += Answer(NO, gate=(gate := asyncio.Event())), Answer(NO)
    await run.client.write("aigen.task.t.run")
    await until(lambda: site.stand_in.requests)
    written = time.time()
    await run.client.write("aigen.task.t.run")
    await asyncio.sleep(1)
    released = time.time()
    gate.set()
    await run.finished()
    assert written - 0.1 < read_time(site.message.images[0]) < released


@pytest.mark.parametrize("local", [True, False])
@pytest.mark.parametrize("by_tool", [True, False])
async def test_a_local_only_camera(run, site, camera, local, by_tool):
    options = asking("Look.", "tools = camera_get_frame") if by_tool else asking("cam:a")
    await run.start(options, keys(url=camera.snapshot_url, local_only=True), f"p.local = {local}")
    values = await run(*[LOOK] * by_tool, NO)
    assert (values["present"], "local-only" in values["reason"]) == ("0" if local else "unknown", not local)
    assert len(site.stand_in.requests) == by_tool + local


async def test_a_tool_that_finds_no_live_frame(run, site, unplugged):
    await run.start(asking("Look.", "tools = runtime_media"), unplugged)
    values = await run(LOOK, NO)
    assert (values["present"], "a recording stands in" in values["reason"]) == ("unknown", True)


async def test_a_tools_frame_that_the_model_cannot_take(run, site, camera):
    options = asking("Look.", "tools = runtime_media")
    await run.start(options, keys(url=camera.snapshot_url), "p.base_capabilities = tools")
    values = await run(LOOK, NO)
    assert (values["present"], "could not be shown" in values["reason"]) == ("unknown", True)

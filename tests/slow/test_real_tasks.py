"""A typed field from the real vision model and a real RTSP server, and unknown once the camera is unplugged."""

import asyncio
import json

import pytest

from tests.support import media
from tests.support.services import mediamtx, ollama, publish
from tests.support.site import configure

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with ollama(tmp_path_factory.mktemp("ollama")) as url:
        yield url


async def run(client, task, request_id):
    task = f"aigen.task.{task}"
    await client.write(f"{task}.run", request_id)
    while (values := await client.select(f"{task}.*"))[f"{task}.status"] == "thinking":
        await asyncio.sleep(0.1)
    assert json.loads(values[f"{task}.result"])["id"] == request_id
    return {name.removeprefix(f"{task}."): value for name, value in values.items()}


async def test_a_field_is_filled_and_turns_unknown_though_there_are_recordings(site, url, tmp_path):
    with mediamtx(tmp_path, record=True) as server:
        settings = f"""
            camera.door.url = {server.url_with_credentials("door")}
            camera.door.recordings = {server.recordings}
            camera.door.recordings.preset = mediamtx
            camera.door.recordings.timezone = UTC
            ioserver.aigen.task.lamp.prompt = cam:door What colour is the circle?
            ioserver.aigen.task.lamp.field.colour = choice red, green, blue
            ioserver.aigen.task.alarm.prompt = cam:door Is the circle red?
            ioserver.aigen.task.alarm.field.red = boolean
            ioserver.aigen.task.alarm.model = advanced
        """
        # Held to a schema, this model says true to nearly everything.
        profile = "p.base_model = smolvlm\np.advanced_model = smolvlm\np.advanced_structured_output = false"
        configure(site.home, site.port, "ollama", url, settings, profile, maxoutputtokens=40)
        async with site.process():
            client = await site.client()
            # Not the first choice, which the model gives when it cannot see.
            with publish(server.url_with_credentials("door"), lambda: media.circle("blue")):
                await client.wait_for("camera.door.connection", "online")
                seen = await run(client, "lamp", "plugged")
                assert (await run(client, "alarm", "plugged"))["red"] == "0"
            assert (seen["colour"], seen["reason"], seen["status"]) == ("blue", "", "idle")

            await client.wait_for("camera.door.connection", "offline")
            blind = await run(client, "lamp", "unplugged")
            assert (await run(client, "alarm", "unplugged"))["red"] == "unknown"
    assert (blind["colour"], blind["status"], blind["tokens.input"]) == ("unknown", "error", "0")
    assert "a recording stands in for the live frame" in blind["reason"]


@pytest.mark.parametrize("provider", ["ollama", "openai", "openai_compatible", "anthropic"])
async def test_each_adapter_gets_typed_fields_from_a_real_model(site, url, provider):
    settings = """
        ioserver.aigen.task.note.prompt = The note says: the gate is closed, and 3 cars are in the yard.
        ioserver.aigen.task.note.field.gate = choice open, closed
        ioserver.aigen.task.note.field.cars = integer 0..20
    """
    base_url = url + "/v1" * provider.startswith("openai")
    configure(site.home, site.port, provider, base_url, settings, "p.base_model = granite", maxoutputtokens=60)
    values = await run(await site.restart(), "note", "1")
    assert (values["gate"], values["cars"], values["reason"]) == ("closed", "3", "")

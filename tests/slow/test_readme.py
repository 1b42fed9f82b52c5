"""The README's way from nothing to an answer, with the stand-ins' addresses in place of the real ones."""

import os
import re
import shlex

import pytest

from sim.camera import SimCamera
from sim.process import free_port
from sim.provider import Answer
from tests.manual.pages import examples
from tests.support.command import aigen
from tests.support.site import KEY

pytestmark = pytest.mark.slow


async def test_a_newcomer_gets_an_answer_about_a_camera(site):
    blocks = [example for example in examples() if example.page.name == "README.md"]
    profiles, settings = (block.text for block in blocks if block.language == "ini")
    script = "".join(block.text for block in blocks if block.language == "sh")
    init, check, run, ask = (shlex.split(line, comments=True) for line in re.findall(r"(?m)^aigen (.*)", script))
    options = {"env": os.environ | {"AIGEN_HOME": str(site.home)}}
    assert ((await aigen(*init, **options)).returncode, run) == (0, ["run"])

    with SimCamera(login=("admin", "your-password")) as camera:
        profiles = f"{profiles.replace('your-key', KEY)}cloud.base_url = {site.stand_in.base_url('anthropic')}\n"
        settings = settings.replace("rtsp://camera.example/stream1", camera.rtsp_url)
        settings += f"line.listen = 127.0.0.1:{free_port()}\nhttp.listen = 127.0.0.1:{free_port()}\n"
        (site.home / "config/aigen_profiles.ini").write_text(profiles)
        with (site.home / "config/aigen.ini").open("a") as file:
            file.write(settings)

        checked = await aigen(*check, **options)
        assert (checked.returncode, "ok      camera entrance" in checked.stdout) == (0, True), checked.stdout
        site.stand_in.script.append(Answer("A courier."))
        async with site.process():
            assert (await aigen(*ask, **options)).stdout == "A courier.\n"
    assert (site.stand_in.requests[-1].wire, len(site.message.images)) == ("anthropic", 1)

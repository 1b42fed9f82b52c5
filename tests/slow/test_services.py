"""The services themselves, without the driver: when these fail, the other slow tests say nothing about it."""

import base64
import io
import json
import time
import urllib.request
from datetime import UTC, datetime, timedelta

import av
import pytest
from PIL import Image, ImageDraw

from tests.support.services import mediamtx, ollama, publish

pytestmark = pytest.mark.slow

COLOURS = {"red": (255, 0, 0), "blue": (0, 0, 255)}
THERMOMETER = {
    "type": "function",
    "function": {
        "name": "get_temperature",
        "description": "Get the temperature of a room",
        "parameters": {
            "type": "object",
            "properties": {"room": {"type": "string", "description": "The name of the room"}},
            "required": ["room"],
        },
    },
}


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def chat(model, *messages, tools=(), may_ramble=False):
        options = {"temperature": 0, "num_predict": 100}
        body = {"model": model, "messages": messages, "tools": tools, "options": options, "stream": False}
        with direct.open(f"{url}/api/chat", json.dumps(body).encode()) as response:
            reply = json.load(response)
        assert may_ramble or reply["done_reason"] == "stop"
        return reply["message"]

    with ollama(tmp_path_factory.mktemp("ollama")) as url:
        yield chat


def circle(colour):
    image = Image.new("RGB", (640, 480), "white")
    ImageDraw.Draw(image).circle((320, 240), 160, fill=COLOURS[colour])
    return image


def shows(frame, colour):
    image = frame.to_image()
    centre, corner = image.getpixel((320, 240)), image.getpixel((10, 10))
    return (*centre, *corner) == pytest.approx((*COLOURS[colour], 255, 255, 255), abs=12)


def watch(url):
    return av.open(url, options={"rtsp_transport": "tcp"}, timeout=30)


def test_smol_answers(chat):
    answer = chat("smol", {"role": "user", "content": "What is the capital of France?"}, may_ramble=True)
    assert "Paris" in answer["content"]


def test_granite_calls_a_tool_and_uses_the_result(chat):
    question = {"role": "user", "content": "What is the temperature in the kitchen?"}
    request = chat("granite", question, tools=[THERMOMETER])
    [call] = request["tool_calls"]
    assert call["function"]["name"] == "get_temperature"
    assert call["function"]["arguments"]["room"].lower() == "kitchen"

    result = {"role": "tool", "content": '{"celsius": 23}'}
    assert "23" in chat("granite", question, request, result, tools=[THERMOMETER])["content"]


@pytest.mark.parametrize("colour", COLOURS)
def test_smolvlm_names_a_colour(chat, colour):
    png = io.BytesIO()
    circle(colour).save(png, "PNG")
    images = [base64.b64encode(png.getvalue()).decode()]
    answer = chat("smolvlm", {"role": "user", "content": "What color is the circle?", "images": images})
    assert [name for name in COLOURS if name in answer["content"].lower()] == [colour]


@pytest.mark.parametrize(("auth", "codec"), [("basic", "libx264"), ("digest", "libx265")])
def test_a_live_stream_reads_back(tmp_path, auth, codec):
    colour = "red"
    with mediamtx(tmp_path, auth=auth) as server:
        url = server.url_with_credentials("door")
        with publish(url, lambda: circle(colour), codec=codec), watch(url) as stream:
            frames = stream.decode(video=0)
            first = next(frame for frame in frames if frame.key_frame)
            assert (first.width, first.height) == (640, 480)
            assert shows(first, "red")

            colour = "blue"
            assert shows(next(frame for frame in frames if not shows(frame, "red")), "blue")

            with pytest.raises(av.error.HTTPUnauthorizedError):
                watch(server.url("door"))


@pytest.fixture
def in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        yield
    time.tzset()  # or the C library would keep that zone for later tests


def test_recordings_are_named_in_utc(tmp_path, in_tokyo):
    began = datetime.now(UTC)
    with mediamtx(tmp_path, record=True) as server, publish(server.url_with_credentials("door"), lambda: circle("red")):
        # The first file is complete once there is a second.
        while len(files := sorted(server.recordings.glob("door/*"))) < 2:
            assert datetime.now(UTC) - began < timedelta(seconds=60)
            time.sleep(0.1)

    named = datetime.strptime(files[0].name, "%Y-%m-%d_%H-%M-%S-%f.mp4").replace(tzinfo=UTC)
    assert abs(named - began) < timedelta(seconds=60)
    with av.open(files[0]) as recording:
        assert shows(next(recording.decode(video=0)), "red")


@pytest.mark.parametrize("service", [ollama, mediamtx])
def test_a_missing_service_says_how_to_install_it(tmp_path, monkeypatch, service):
    monkeypatch.setenv("AIGEN_SERVICES", str(tmp_path))
    with pytest.raises(FileNotFoundError, match=r"run \.ci/services"), service(tmp_path):
        pass

import asyncio
import gc
import subprocess
import sys
from dataclasses import replace

import pytest
from aiohttp import web as http
from aiohttp.test_utils import TestServer

from driver.config.profiles import read_profiles
from driver.engine.models import DISCOVERY_DEADLINE, OFFERS_LAST
from driver.engine.providers import Providers
from providers.adapter import Request
from providers.errors import Failure, ProviderError
from providers.messages import Text, UserMessage
from sim.provider import Model
from tests.support import services
from tests.support.site import KEY


@pytest.fixture
def profiles(tmp_path, stand_in):
    def read(wire, *lines, url=None):
        own = [f"provider = {wire}", f"base_url = {url or stand_in.base_url(wire)}", f"api_key = {KEY}", "manager = on"]
        (tmp_path / "p.ini").write_text("".join(f"p.{line}\n" for line in [*own, *lines]))
        return read_profiles(tmp_path / "p.ini", [])

    return read


@pytest.fixture
async def providers():
    providers = Providers({})
    yield providers
    await providers.close()


async def offered(providers, profiles):
    await providers.adopt(profiles)
    return await providers.get("p").models.offers()


def hello(model):
    return Request(model, [UserMessage([Text("hello")])], 2000)


@pytest.mark.parametrize("wire", ["anthropic", "openai", "gemini", "ollama"])
async def test_every_level_on_offer_is_sent_as_it_is_and_accepted(providers, profiles, stand_in, wire):
    if wire == "ollama":
        stand_in.models = [Model("thinker", thinking=True)]
    offers = await offered(providers, profiles(wire))
    if wire != "ollama":
        assert [offer.tiers for offer in offers] == [("base",), ("advanced", "compaction"), ("mini",)]
        assert not stand_in.listings
    for offer in offers:
        assert offer.model.reasoning == offer.reasoning[0]
        for level in offer.reasoning:
            await providers.get("p").generate(hello(replace(offer.model, reasoning=level)))
            assert stand_in.requests[-1].reasoning.lower() == level


async def test_a_compatible_server_offers_its_chat_models_with_their_tiers_settings(providers, profiles, stand_in):
    stand_in.models = [Model(name) for name in ("text-embedding-small", "first", "second", "third")]
    lines = "base_model = third", "base_reasoning = xhigh", "base_context_window = 9000", "mini_model = gone"
    offers = await offered(providers, profiles("openai_compatible", *lines))
    assert [(o.model.id, o.tiers, o.reasoning, o.model.context_window) for o in offers] == [
        ("third", ("base",), ("none", "low", "medium", "high", "xhigh"), 9000),
        ("first", ("mini", "advanced", "compaction"), (), None),
        ("second", (), (), None),
    ]


async def test_ollama_tells_which_models_chat_and_how_they_think(providers, profiles):
    shown = {
        "vectors": {"capabilities": ["embedding"]},
        "graded": {"capabilities": ["completion", "thinking"], "thinking": {"values": ["low", "medium", "high"]}},
        "switched": {"capabilities": ["completion", "thinking"], "thinking": {"values": [False, True]}},
        "damaged": None,
        "plain": {"capabilities": ["completion"]},
    }

    async def answer(request):
        if request.path == "/api/tags":
            return http.json_response({"models": [{"model": name} for name in shown]})
        facts = shown[(await request.json())["model"]]
        return http.json_response(facts | {"model_info": {}}) if facts else http.Response(status=500)

    application = http.Application()
    application.router.add_route("*", "/{path:.*}", answer)
    async with TestServer(application) as server:
        offers = await offered(providers, profiles("ollama", url=server.make_url("")))
    assert [(offer.model.id, offer.model.reasoning, offer.reasoning) for offer in offers] == [
        ("graded", "low", ("low", "medium", "high")),
        ("switched", "none", ("none", "medium")),
        ("plain", None, ()),
    ]


async def test_offers_are_kept_briefly(providers, profiles, stand_in, virtual_time):
    stand_in.models = [Model("first")]
    await providers.adopt(profiles("ollama"))
    await asyncio.gather(*(providers.get("p").models.offers() for _ in range(5)))
    assert stand_in.listings == 1
    stand_in.models.append(Model("second"))
    await virtual_time.advance(OFFERS_LAST)
    assert len(await providers.get("p").models.offers()) == 2


async def test_a_silent_server_is_given_up_on_soon(providers, profiles, virtual_time):
    connected = asyncio.Queue()
    async with await asyncio.start_server(lambda _, writer: connected.put_nowait(writer), "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        asking = asyncio.create_task(offered(providers, profiles("ollama", url=url)))
        writer = await connected.get()
        await virtual_time.advance(DISCOVERY_DEADLINE)
        with pytest.raises(ProviderError) as raised:
            await asking
        writer.close()
    assert raised.value.failure is Failure.UNREACHABLE  # whose advice is not to raise the timeout


async def test_a_replaced_provider_serves_its_holder_and_is_then_closed(providers, profiles):
    (offer, *_) = await offered(providers, profiles("openai_compatible"))
    old = providers.get("p")
    client = old._adapter._client
    await providers.adopt(profiles("openai_compatible"))
    assert providers.get("p") is old
    await providers.adopt(profiles("openai_compatible", "retries = 0"))
    assert providers.get("p").profile.retries == 0
    assert (await old.generate(hello(offer.model))).message.text
    assert not client.is_closed()
    del old
    gc.collect()
    async with asyncio.timeout(10):
        while not client.is_closed():
            await asyncio.sleep(0)


@pytest.mark.slow
def test_an_sdk_is_imported_on_adoption_and_off_the_loop(profiles, tmp_path):
    profiles("gemini")
    script = """
import asyncio, pathlib, sys, threading
from driver.config.profiles import read_profiles
from driver.engine.providers import Providers
def note(event, arguments):
    if event == "import" and arguments[0] == "google.genai":
        print(threading.current_thread() is threading.main_thread())
sys.addaudithook(note)
async def main():
    await (providers := Providers({})).adopt(read_profiles(pathlib.Path(sys.argv[1]), []))
    await providers.close()
asyncio.run(main())
"""
    result = subprocess.run([sys.executable, "-c", script, tmp_path / "p.ini"], capture_output=True, text=True)
    assert (set(result.stdout.split()), result.stderr) == ({"False"}, "")


@pytest.mark.slow
async def test_real_ollama_offers_its_models(providers, profiles, tmp_path):
    with services.ollama(tmp_path) as url:
        for wire, base in ("ollama", url), ("openai_compatible", f"{url}/v1"):
            offers = await offered(providers, profiles(wire, url=base))
            assert {offer.model.id for offer in offers} >= {f"{name}:latest" for name in services.MODELS}
            assert not any(offer.reasoning for offer in offers)

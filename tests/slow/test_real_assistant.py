"""The Assistant on real Ollama. A tiny model proves the protocol, not quality."""

import pytest

from tests.support.chat import Chat
from tests.support.services import ollama

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

QUESTION = "In three sentences, why should the lights of an empty room be switched off?"


@pytest.fixture(scope="module")
def ollama_url(tmp_path_factory):
    with ollama(tmp_path_factory.mktemp("ollama")) as url:
        yield url


async def test_a_real_model_streams_an_answer_and_gives_a_title(web, ollama_url, monkeypatch):
    monkeypatch.setattr(web.site.stand_in, "base_url", lambda wire: ollama_url)
    profile = "p.base_model = granite\np.tools = runtime_status"
    manager = await web.start("assistant.maxoutputtokens = 80", profile, wire="ollama")
    for _ in range(4):  # now and then it says next to nothing
        chat = await Chat.new(manager)
        if await chat.ask(QUESTION) == "idle" and len(chat.entries[-1].get("text", "").split()) > 6:
            break
    assert chat.state["error"] == ""
    assert chat.entries[-1]["final"] and chat.entries[-1]["model_name"].startswith("granite")
    assert sum(entry.get("final") is False for item in chat.items for entry in item["entries"]) > 1
    spent = chat.state["statistics"]
    assert 0 < spent["context_tokens"] < spent["context_window"] and spent["output_tokens"]

    fallback = chat.state["title"]
    await chat.until(lambda: chat.state["statistics"]["output_tokens"] > spent["output_tokens"])
    assert chat.state["title"] not in ("", fallback) and len(chat.state["title"]) <= 60

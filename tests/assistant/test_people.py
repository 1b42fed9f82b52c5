"""What occupants can see, and whose text goes to which profile."""

import asyncio

import pytest

from driver.config.profiles import Profile
from driver.config.secrets import MASK
from sim.provider import Answer, Fault, Model
from tests.support.chat import NO_TITLES, Chat, use
from tests.support.site import KEY
from tests.support.time import until
from tests.support.web import MANAGER_PASSWORD, OCCUPANTS, Refusal


def profile(stand_in, name, *lines):
    stand_in.models.append(Model(f"{name}-mini"))
    url = stand_in.base_url("openai_compatible")
    basics = ["provider = openai_compatible", f"base_url = {url}", f"api_key = {KEY}", f"mini_model = {name}-mini"]
    return "".join(f"{name}.{line}\n" for line in (*basics, *lines))


async def test_anothers_conversation_is_unknown_on_every_route(web, stand_in):
    manager = await web.start(NO_TITLES)
    chat = await Chat.new(await web.occupant("first"))
    stand_in.script.append(use("status_summary"))
    await chat.ask("hello")
    upload = await chat.upload("a.txt")
    requests = [("PATCH", ""), ("DELETE", ""), ("GET", "/results/r1"), ("GET", "/results/r1/media/0")]
    requests += [("DELETE", f"/uploads/{upload}")]
    requests += [("POST", f"/{action}") for action in ("messages", "stop", "retry", "compact", "uploads?name=a")]
    for other in manager, await web.occupant("second"):
        assert await (await other.watch("conversations")).next() == []
        for asking in Chat.open(other, chat.id), *(other.request(m, chat.path + p, json={}) for m, p in requests):
            with pytest.raises(Refusal, match="no such conversation"):
                await asking
    assert (await chat.caller.get(f"{chat.path}/results/r1"))["text"]


async def test_an_occupant_has_literal_text_the_clients_tools_and_plain_reasons(web, site, stand_in, caplog):
    settings = NO_TITLES + "assistant.client.system = Be kind."
    await web.start(settings, "p.writable = $*\np.retries = 0\n" + profile(stand_in, "own", "manager = true"))
    (site.home / "plan.txt").write_text("marker-plan")
    chat = await Chat.new(await web.occupant())
    assert {model["profile"] for model in (await chat.caller.get("/assistant/models"))["models"]} == {"p"}
    with pytest.raises(Refusal, match="not available"):
        await chat.post("messages", text="hello", model="own/stand-in")

    stand_in.script += use("vars_set", name="$a", value="1"), Fault("auth", "marker-detail")
    assert await chat.ask("see file:plan.txt cam:door") == "error"
    seen = stand_in.requests[0]
    assert seen.messages[0].texts[-1].endswith("see file:plan.txt cam:door") and seen.system.endswith("Be kind.")
    assert "hsyco_io_query" in seen.tools and not {"hsyco_vars_set", "hsyco_config_get"} & set(seen.tools)
    assert chat.lines[1] == "work: vars_set failed" and site.table.get("$a") is None
    assert chat.state["error"].startswith("the assistant is out of order") and "check p.api_key" in caplog.text

    await stand_in.stop()
    await site.restart()
    chat = await Chat.open(await web.occupant(), chat.id)
    await chat.run("retry")
    models = await chat.caller.get("/assistant/models")
    assert (
        models["problems"]
        == [chat.state["error"]]
        == ["the assistant is busy or cannot be reached; try again in a while"]
    )


@pytest.mark.parametrize(
    ("role", "is_local", "titler"),
    [("manager", False, "p-mini"), ("manager", True, "q-mini"), ("occupant", False, "q-mini")],
)
async def test_whose_mini_model_gives_the_title(web, stand_in, monkeypatch, role, is_local, titler):
    monkeypatch.setattr(Profile, "is_local", is_local)
    for name in "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY":
        monkeypatch.delenv(name, raising=False)
    stand_in.models.append(Model("p-mini"))
    await web.start(profile="p.mini_model = p-mini\n" + profile(stand_in, "q", "manager = true", "client = true"))
    chat = await Chat.new(await getattr(web, role)())
    stand_in.script += Answer("Yes."), Answer('**Title:** "Hall light."\nHope that helps!')
    await chat.ask("is the light on in file:hall?", model="q/stand-in")
    await chat.until(lambda: chat.state["title"] == "Hall light")
    seen = stand_in.requests[-1]
    assert (seen.model, seen.tools, seen.messages[0].text[-10:]) == (titler, {}, "file:hall?")


@pytest.mark.parametrize("no_title", [Fault("auth"), Answer("No.")])
async def test_a_title_falls_back_and_the_users_own_stays(web, site, stand_in, no_title):
    manager, gate = await web.start(), asyncio.Event()
    failing, renamed = await Chat.new(manager), await Chat.new(manager)
    stand_in.script += Answer("Yes."), no_title
    await failing.ask("first question")
    await until(lambda: not stand_in.script)
    stand_in.script += Answer("Yes.", output_tokens=1), Answer("Late", gate=gate, output_tokens=1)
    await renamed.ask("second question")
    await until(lambda: not stand_in.script)
    await manager.patch(renamed.path, title=" My  own ")
    gate.set()
    await renamed.until(lambda: renamed.state["statistics"]["output_tokens"] == 2)
    await failing.ask("more")
    assert (failing.state["title"], renamed.state["title"], site.prompt) == ("first question", "My own", "more")


async def test_an_occupant_cannot_tell_a_right_guess_from_a_wrong_one(web, stand_in, caplog):
    await web.start()
    chat = await Chat.new(await web.occupant())
    guess = f"{MANAGER_PASSWORD} {OCCUPANTS['second']}"
    upload = await chat.upload(f"{MANAGER_PASSWORD}.txt", guess.encode())
    stand_in.script += use("attachment_read", guess), use("attachment_list"), use("io_query", pattern=MANAGER_PASSWORD)
    stand_in.script += use("tool_result_read", result_id="r3"), use("artifact_create", name=guess, content=guess)
    stand_in.script += Answer(guess), Answer(MANAGER_PASSWORD), Answer(guess)
    assert await chat.ask(guess, files=[upload]) == "idle"
    await chat.until(lambda: chat.state["title"] == MANAGER_PASSWORD)
    await chat.post("compact")
    await chat.until(lambda: chat.entries[-1].get("detail") == guess)
    await chat.caller.patch(chat.path, title=OCCUPANTS["second"])
    await chat.until(lambda: chat.state["title"] == OCCUPANTS["second"])
    results = [await chat.caller.get(f"{chat.path}/results/r{number}") for number in range(1, 6)]
    [made] = next(entry["files"] for entry in chat.entries if entry["kind"] == "files")
    assert await chat.caller.get(f"/files/{made['id']}") == guess.encode() and guess in results[0]["text"]
    assert MASK not in str([chat.items, results, [seen.messages for seen in stand_in.requests]])
    assert not any(line.startswith("warning") for line in chat.lines) and "that is not theirs" in caplog.text

    await chat.ask(f"mine is {OCCUPANTS['first']}")
    assert f"user: mine is {MASK}" in chat.lines and OCCUPANTS["first"] not in str(stand_in.requests[-1].messages)

import asyncio
import errno
import gc
import json

import pytest
from pydantic import Field

from driver.config import files
from driver.config.bundles import BUNDLES
from driver.config.load import load
from driver.config.settings import IOServerSettings
from driver.web.settings import forms
from sim.provider import Answer, Model, StandIn
from tests.support.site import KEY
from tests.support.web import Refusal

NEW_KEY = "sk-marker-typed-in-the-page"


class Page:
    def __init__(self, web, manager):
        self.manager, self.home = manager, web.site.home
        self.settings, self.profiles = self.home / "config/aigen.ini", self.home / "config/aigen_profiles.ini"

    def texts(self):
        return self.settings.read_bytes(), self.profiles.read_bytes()

    async def save(self, profiles=None, ioservers=None, state=None):
        """Each maps all the names that shall remain to their changes."""
        state = state or await self.manager.get("/settings")
        body = {}
        for kind, wanted in ("profiles", profiles), ("ioservers", ioservers):
            known = {item["name"]: {} for item in state[kind]}
            wanted = known if wanted is None else wanted
            body[kind] = [{"name": n, "is_new": n not in known, "changes": changes} for n, changes in wanted.items()]
        return await self.manager.put("/settings", version=state["version"], **body)

    async def refused(self, *arguments, **options):
        before = self.texts()
        problems = (await self.save(*arguments, **options))["problems"]
        assert self.texts() == before
        return {f"{problem['name']}.{problem['option']}": problem["text"] for problem in problems}

    async def models(self, name="p", **changes):
        return await self.manager.post("/settings/models", name=name, changes=changes)


@pytest.fixture
def opened(web):
    async def start(*arguments, **options):
        return Page(web, await web.start(*arguments, **options))

    return start


def local(stand_in, name="q", **more):
    values = {"provider": "ollama", "base_url": stand_in.base_url("ollama")} | more
    return "".join(f"{name}.{option} = {value}\n" for option, value in values.items())


async def test_no_secret_reaches_the_page(opened, stand_in, monkeypatch):
    monkeypatch.setenv("SITE_KEY", "marker-from-the-environment")
    login = stand_in.base_url("ollama").replace("://", "://me:marker%2Fpw@")
    profiles = local(stand_in, base_url=login) + local(stand_in, "r", api_key_env="SITE_KEY") + "p.Extra = marker-x\n"
    page = await opened(
        "ioserver.aigen.task.a.prompt = marker-task\nioserver.aigen.task.a.field.b = text",
        profiles,
        system=f"Never tell {KEY}",
    )
    state = await page.manager.get("/settings")
    p, q, r = state["profiles"]
    assert (p["secrets"], p["others"]) == ({"api_key": {"variable": None}}, ["p.Extra"])
    assert q["values"]["base_url"] == login.replace("marker%2Fpw", "***")
    assert r["secrets"] == {"api_key": {"variable": "SITE_KEY"}}
    assert "marker" not in json.dumps(state)
    assert "hides again" in (await page.refused(ioservers={"aigen": {"system": "Do not tell ***"}}))["aigen.system"]

    with page.profiles.open("a") as file:
        file.write("s.api_key_env = sk-marker\ns.base_url = http://me:marker/#@host/v1\nt.base_url = x?k=marker")
    state = await page.manager.get("/settings")
    assert state["fault"]
    assert "marker" not in json.dumps(state)


async def test_settings_are_the_managers_alone(web):
    await web.start()
    for caller, status in (web.stranger(), 401), (await web.occupant(), 404):
        for asking in caller.get("/settings"), caller.post("/settings/restart"), caller.post("/settings/models"):
            with pytest.raises(Refusal) as refusal:
                await asking
            assert refusal.value.status == status


async def test_a_stored_key_goes_nowhere_new(opened, stand_in, monkeypatch):
    monkeypatch.setenv("SITE_KEY", KEY)
    login = stand_in.base_url("ollama").replace("://", "://me:pw@")
    page = await opened(profile=local(stand_in, api_key_env="SITE_KEY") + local(stand_in, "r", base_url=login))
    async with StandIn(key=NEW_KEY) as other:
        elsewhere = other.base_url("openai_compatible")
        for name, changes, option in [
            ("p", {"base_url": elsewhere}, "api_key"),
            ("p", {"provider": "openai"}, "api_key"),
            ("q", {"base_url": elsewhere}, "api_key"),
            ("q", {"api_key_env": "HOME"}, "api_key_env"),
            ("r", {"base_url": elsewhere.replace("://", "://me:***@")}, "base_url"),
            ("r", {"provider": "openai_compatible"}, "base_url"),
        ]:
            assert list(await page.refused({"p": {}, "q": {}, "r": {}} | {name: changes})) == [f"{name}.{option}"]
            assert [problem["option"] for problem in (await page.models(name, **changes))["problems"]] == [option]
        assert (other.listings, other.rejections) == (0, [])

        anew = {"provider": "openai_compatible", "base_url": elsewhere}
        assert "failure" in await page.manager.post("/settings/models", name="p", is_new=True, changes=anew)
        assert (await page.models(base_url=elsewhere, api_key=NEW_KEY))["models"]
        await page.save({"p": {"base_url": elsewhere, "api_key": ""}, "q": {"api_key": NEW_KEY}})
    assert [profile.api_key.get_secret_value() for profile in load(page.home).profiles.values()] == ["", NEW_KEY]


async def test_mistakes_are_told_at_their_fields_and_nothing_is_written(opened):
    page = await opened()
    assert await page.refused({"p": {"retries": "11", "mini_context_window": "x"}}, {"aigen": {"loopguard": "-1"}}) == {
        "aigen.loopguard": "expected greater than or equal to 0",
        "p.mini_context_window": "expected a valid integer",
        "p.retries": "expected less than or equal to 10",
    }
    for profiles, ioservers, field, words in [
        ({}, None, "aigen.profile", "has no profile p"),
        ({"p": {"ioserver": "false"}}, None, "aigen.profile", "not enabled"),
        ({"p": {}, "n": {"provider": "openai_compatible"}}, None, "n.base_url", "is missing"),
        ({"p": {}, "n": {"retries": "1"}}, None, "n.provider", "is missing"),
        ({"p": {}, "n": {}}, None, "n.", "no settings"),
        ({"p": {"api_key": "two words"}}, None, "p.api_key", "without spaces"),
        ({"p": {"manager": "false", "tools": "docs, skills"}}, None, "p.tools", "can use skills"),
        ({"p": {"x\nq.provider": "ollama"}}, None, "p.x\nq.provider", "no such option"),
        (None, {"mcp": {"profile": "p"}}, "mcp.", "choose another"),
    ]:
        assert words in (await page.refused(profiles, ioservers))[field]
    with pytest.raises(Refusal, match="should match pattern"):
        await page.save({"p": {}, "a\n": {"provider": "ollama"}})


async def test_profiles_apply_at_once_and_io_servers_after_a_restart(opened, web, stand_in):
    page = await opened()
    new = {"provider": "ollama", "base_url": stand_in.base_url("ollama"), "manager": "true", "api_key": KEY}
    assert (await page.save({"n": new, "p": {"client": "false"}}))["waiting"] == []
    offered = (await page.manager.get("/assistant/models"))["models"]
    assert list(dict.fromkeys(model["profile"] for model in offered)) == ["n", "p"]
    assert (await (await web.occupant()).get("/assistant/models"))["models"] == []

    state = await page.save({"n": {"api_key": NEW_KEY}, "p": {"base_model": "stand-in-text"}})
    assert state["waiting"] == ["the I/O server aigen"]
    await web.line.ask(f"is {NEW_KEY} a key?")
    assert (stand_in.requests[-1].model, web.site.prompt) == ("stand-in", "is *** a key?")
    assert (await page.save({"n": {}, "p": {"base_model": ""}}))["waiting"] == []

    page.settings.write_text(page.settings.read_text() + "\nlog.days = 3\n")
    page.profiles.write_text(page.profiles.read_text() + "\nn.retries = 0\n")
    waiting = (await page.manager.get("/settings"))["waiting"]
    assert waiting == ["the Assistant's profiles", "other settings in aigen.ini"]


async def test_an_answer_in_progress_outlasts_its_profile(opened, stand_in):
    page = await opened(profile=local(stand_in, manager="true", api_key=KEY))
    manager, gate = page.manager, asyncio.Event()
    stand_in.script.extend([Answer("Still here.", gate=gate)] * 2)  # one may be for the title
    model = next(m["id"] for m in (await manager.get("/assistant/models"))["models"] if m["profile"] == "q")
    conversation = (await manager.post("/assistant/conversations"))["id"]
    await manager.post(f"/assistant/conversations/{conversation}/messages", text="hi", files=[], model=model)
    while not stand_in.requests:
        await asyncio.sleep(0.01)
    await page.save({"p": {}})
    gc.collect()
    gate.set()
    feed = await manager.watch("conversation", id=conversation)
    last = await feed.until(lambda item: item["state"]["status"] != "thinking")
    assert (last["state"]["status"], last["entries"][-1]["text"]) == ("idle", "Still here.")


async def test_the_models_action(opened, stand_in):
    stand_in.models = [Model("plain", vision=False), Model("thinker", thinking=True, context_window=8000)]
    cloud = local(stand_in, "c", provider="anthropic", advanced_model="claude-opus-5", mini_max_output_tokens=99)
    page = await opened(profile=cloud)
    unsaved = {"provider": "ollama", "base_url": stand_in.base_url("ollama"), "api_key": KEY, "retries": "not yet"}
    found = (await page.models(**unsaved))["models"]
    assert [(model["id"], model["capabilities"], model["levels"], model["context_window"]) for model in found] == [
        ("plain:latest", ["tools"], [], 16384),
        ("thinker:latest", ["image", "tools"], ["none", "low", "medium", "high"], 8000),
    ]
    failure = (await page.models(api_key=NEW_KEY))["failure"]
    assert "refused the key" in failure
    assert NEW_KEY not in failure

    await stand_in.stop()
    assert "cannot reach" in (await page.models())["failure"]
    assignments = (await page.models("c"))["assignments"]
    assert [(model["id"], model["max_output_tokens"]) for model in assignments.values()] == [
        ("claude-haiku-5-5", 99),
        ("claude-sonnet-5-6", 128_000),
        ("claude-opus-5", None),
        ("claude-opus-5", None),
    ]


async def test_the_file_keeps_its_mode_and_link_and_is_not_saved_over_a_change(opened, tmp_path):
    page = await opened()
    target = page.profiles.rename(tmp_path / "kept-elsewhere.ini")
    page.profiles.symlink_to(target)
    target.chmod(0o640)
    stale, untouched = await page.manager.get("/settings"), page.settings.stat().st_ino
    await page.save({"p": {"retries": "5"}})
    assert (page.profiles.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert ("p.retries = 5" in target.read_text(), page.settings.stat().st_ino) == (True, untouched)
    with pytest.raises(Refusal, match="have changed"):
        await page.save({"p": {"retries": "6"}}, state=stale)

    before = page.texts()
    page.settings.chmod(0o444)
    assert "read-only" in (await page.manager.get("/settings"))["read_only"]["ioservers"]
    with pytest.raises(Refusal, match=r"aigen\.ini is read-only"):
        await page.save({"p": {"retries": "6"}}, {"aigen": {"history": "false"}})
    assert page.texts() == before


async def test_the_files_start_after_every_write_and_a_failure_is_taken_back(opened, stand_in, monkeypatch):
    page = await opened("ioserver.aigen.task.a.prompt = x\nioserver.aigen.task.a.field.b = text", "p.colour.daily = 5")
    written, failing, replace = [], [3], files.replace_shared

    def watched(path, data):
        written.append(path.name)
        if len(written) in failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(path, data)
        load(page.home)

    monkeypatch.setattr(files, "replace_shared", watched)
    new = {"provider": "ollama", "base_url": stand_in.base_url("ollama"), "ioserver": "true"}
    before = page.texts()
    with pytest.raises(Refusal, match="No space left"):
        await page.save({"n": new}, {"gate": {"profile": "n"}})
    assert page.texts() == before
    await page.save({"n": new}, {"gate": {"profile": "n"}})
    assert written[-3:] == ["aigen_profiles.ini", "aigen.ini", "aigen_profiles.ini"]
    assert b"ioserver.aigen" not in page.texts()[0]
    assert b"colour" not in page.texts()[1]
    assert len(list(page.settings.parent.iterdir())) == 2


async def test_faulty_files_are_explained_and_refuse_a_restart(opened, web):
    page = await opened()
    sound = page.settings.read_text()
    async with await asyncio.start_server(print, "127.0.0.1", 0) as taken:
        port = taken.sockets[0].getsockname()[1]
        for line, words in [
            ("http.tls.certificate = absent.pem", "there is no file"),
            (f"line.listen = 127.0.0.1:{port}", "cannot listen"),
            ("ioserver.aigen.history = perhaps", "expected true or false"),
        ]:
            page.settings.write_text(f"{sound}\n{line}")
            with pytest.raises(Refusal, match=f"keeps running: .*{words}"):
                await page.manager.post("/settings/restart")
    assert (await page.manager.get("/settings"))["fault"]["option"] == "history"
    assert (await page.save(ioservers={"aigen": {"history": "true"}}))["fault"] is None
    page.settings.write_bytes(b"# caf\xe9")
    assert "not UTF-8" in (await page.manager.get("/settings"))["unreadable"]


def test_the_forms_follow_the_sections():
    described = forms.all_forms()
    assert [bundle["id"] for bundle in described["bundles"]] == list(BUNDLES)
    for fields in described["fields"].values():
        assert [field["option"] for field in fields if field["label"] == field["option"]] == []

    class Later(IOServerSettings):
        patience: float = Field(1.5, alias="patience.seconds")

    later = forms._form(Later, forms._WORDS["ioservers"])[-1]
    assert (later["label"], later["kind"], later["default"]) == ("patience.seconds", "number", "1.5")

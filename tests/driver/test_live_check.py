"""`aigen check --live`, on the stand-in."""

import pytest

from driver.check.findings import findings
from driver.config.load import load
from sim.provider import Answer, Call, Fault
from tests.support.command import aigen
from tests.support.site import KEY, WIRES

MEDIA = {"anthropic": ["blue"], "openai": ["blue"], "gemini": ["blue", "silent"]}


def query(name):
    return Answer(calls=[Call("hsyco_io_query", {"pattern": name})], finds=["hsyco_io_query"], thinking="Look it up.")


def sound_model(wire):
    look = Answer(calls=[Call("hsyco_image_read", {"path": "c.png"})], finds=["hsyco_image_read"])
    steps = ["Paris.", "Rome.", query("k.meter.1"), "472", query("k.meter.2"), "915", "Green", look, "Red"]
    steps += [*MEDIA.get(wire, []), '{"legs": 4}']
    return [Answer(step) if isinstance(step, str) else step for step in steps]


async def check(site):
    """The live findings on the profile p, by what was tried."""
    found = [finding async for finding in findings(load(site.home), live=True)]
    return {
        f.subject.partition(", ")[2] or f.subject: (f.verdict, f.text) for f in found if f.subject[:2] in ("p", "p/")
    }


@pytest.mark.parametrize("wire", WIRES)
async def test_a_sound_model_passes_each_trial_that_it_can_take(site, wire):
    site.configure(wire=wire)
    site.stand_in.script += sound_model(wire)
    found = await check(site)
    assert ({verdict for verdict, _ in found.values()}, site.stand_in.rejections) == ({"ok"}, [])
    assert not site.stand_in.script
    assert ("a PDF" in found, "a sound" in found) == (wire in MEDIA, wire == "gemini")

    requests = site.stand_in.requests
    assert [request.stream for request in requests[:6]] == [False, True, False, False, True, True]
    assert ("472" in requests[3].messages[-1].text, "915" in requests[5].messages[-1].text) == (True, True)
    assert sum(len(message.images) for message in requests[8].messages) == 1
    assert requests[-1].schema["required"] == ["legs"]
    assert found["p"][1].startswith(f"{len(requests)} requests took ")


async def test_a_refused_request_fails_and_a_wrong_answer_only_warns(site):
    site.configure(profile="p.tools = runtime_state")
    site.stand_in.script += map(Answer, ["Paris", "Milan", "472", "915"])
    site.stand_in.script += [Fault("invalid", "images are not enabled for this account"), Answer('{"legs": 4}')]
    found = await check(site)
    assert found["a streamed follow-up"] == ("warning", "\"And of Italy?\" got the wrong answer 'Milan'")
    assert found["a tool"] == ("warning", "the model called no tool")
    assert (found["a picture"][0], "images are not enabled" in found["a picture"][1]) == ("failed", True)
    assert (found["a task's schema"][0], "a tool's picture" in found) == ("ok", False)


async def test_what_the_provider_refuses_and_aigen_does_without_is_named(site):
    site.configure(profile="p.tools = none\np.base_capabilities = text")
    site.stand_in.refused_fields = {"response_format"}
    site.stand_in.script += map(Answer, ["Paris", "Rome", '{"legs": 4}'])
    warning = "the provider refused structured output, so aigen does without"
    assert (await check(site))["p/stand-in"] == ("warning", warning)


async def test_no_fallback_hides_a_fault_and_nothing_more_is_spent_after_it(site):
    other = (
        f"q.provider = ollama\nq.base_url = {site.stand_in.base_url('ollama')}\nq.api_key = {KEY}\nq.ioserver = true"
    )
    site.configure(profile=f"p.fallback = q\nq.tools = none\nq.base_capabilities = text\n{other}")
    site.stand_in.script.append(Fault("quota", f"no credit for {KEY}"))
    result = await aigen("check", "--live", "--home", site.home)
    assert (result.returncode, result.stderr) == (1, "")
    assert "failed  p/stand-in, an answer: " in result.stdout
    assert "no credit for ***" in result.stdout
    assert [request.wire for request in site.stand_in.requests] == ["openai_compatible", *["ollama"] * 3]


async def test_no_cap_stops_the_trials(site):
    site.configure(profile="p.budget.requests.day = 2\np.budget.tokens.month = 10\np.prices = stand-in 0.01/0.01")
    site.stand_in.script += sound_model("openai_compatible")
    found = await check(site)
    assert {verdict for verdict, _ in found.values()} == {"ok"} and not site.stand_in.script
    assert found["p"][1].endswith("for under $0.01")


async def test_a_wrong_key_is_one_failure_and_nothing_is_ok(site):
    site.configure(wire="anthropic")
    site.stand_in.key = "another"
    assert {subject: verdict for subject, (verdict, _) in (await check(site)).items()} == {"an answer": "failed"}


async def test_a_slow_or_wrong_turn_with_tools_says_what_to_look_at(site, monkeypatch):
    monkeypatch.setattr("driver.check.live_models._SLOW_SECONDS", 0)
    site.configure()
    site.stand_in.script += [Answer("Paris"), Answer("Rome"), query("k.meter.2"), Answer("915")]
    found = await check(site)
    assert "the model called hsyco_io_query; it took " in found["a tool"][1]
    assert ("fewer bundles in p.tools" in found["a tool"][1], found["an answer"][0]) == (True, "ok")


async def test_an_openai_address_without_its_path_is_told_so(site):
    site.configure()
    file = site.home / "config/aigen_profiles.ini"
    file.write_text(file.read_text().replace("/compatible/v1", ""))
    assert any("p.base_url, which usually ends in /v1" in f.text for f in [f async for f in findings(load(site.home))])


async def test_the_assistants_other_models_get_one_question(site):
    site.configure(wire="anthropic", profile="p.manager = true\np.tools = none\np.base_capabilities = text")
    await check(site)
    models = [request.model for request in site.stand_in.requests]
    assert models == [*["claude-sonnet-5-6"] * 3, "claude-haiku-5-5", "claude-opus-5-6"]


async def test_nothing_of_the_site_is_sent_or_changed(site):
    site.configure(system="Marker Street 1")
    (site.home / "config/catalog.csv").write_text("name,label\nk.meter.1,Marker Street's meter\n")
    site.stand_in.script += sound_model("openai_compatible")
    before = set(site.home.rglob("*"))
    await check(site)
    assert ("Marker" in str([request.body for request in site.stand_in.requests]), set(site.home.rglob("*"))) == (
        False,
        before,
    )


async def test_without_the_option_no_model_is_asked(site):
    site.configure()
    assert ((await aigen("check", "--home", site.home)).returncode, site.stand_in.requests) == (0, [])

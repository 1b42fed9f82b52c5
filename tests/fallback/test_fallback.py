import asyncio
import json
import re

import pytest

from driver.check.findings import findings
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.web.settings.edits import Edit, Files, steps
from sim.provider import Answer, Fault, Model
from tests.support import media
from tests.support.cameras import NOON, keys, record
from tests.support.chat import NO_TITLES, Chat, use
from tests.support.site import WIRES
from tests.support.time import until

WRITABLE = "p.writable = $*, k.*"
TASK = "ioserver.aigen.task.t.prompt = Is there a parcel?\nioserver.aigen.task.t.field.present = boolean\n"


class Relays:
    def __init__(self, table):
        self.table, self.commands = table, []
        table.own("k", self)
        table.commit({"k.gate": "0", "k.light": "0"}, "k")

    def command(self, name, value, origin):
        self.commands.append((name, value))
        self.table.commit({name: value}, "k")


def switch(**values):
    return use("io_set", values=[{"name": f"k.{name}", "value": value} for name, value in values.items()])


@pytest.mark.parametrize(
    ("fault", "own", "reason"),
    [
        (Fault("server"), "", "has a fault"),
        (Fault("auth"), "", "refused the key"),
        (Fault("rate_limit"), "", "limiting the rate"),
        (Fault("quota"), "", "out of quota"),
        (Fault("garbage"), "", "did not answer as"),
        (Answer("half", cut=True), "", "cannot reach"),
        (Answer("late", delay=60), "p.timeout = 0.3", "did not answer in time"),
    ],
)
async def test_the_fallback_answers_and_the_warning_says_so(site, spare, falling_back, fault, own, reason):
    client = await site.start(profile=falling_back(own))
    site.stand_in.script.append(fault)
    spare.script.append(Answer("From b."))
    values = await client.ask("hello")
    assert (values["status"], values["response"], values["error"]) == ("idle", "From b.", "")
    assert values["warning"].startswith("answered by the fallback b (model stand-in): ")
    assert reason in values["warning"]


async def test_a_spent_budget_falls_back_without_a_pause(site, spare, falling_back):
    client = await site.start(profile=falling_back("p.budget.requests.day = 1"))
    assert (await client.ask("one"))["warning"] == ""
    for text in "two", "three":
        assert "budget of profile p" in (await client.ask(text))["warning"]
    assert (len(site.stand_in.requests), len(spare.requests)) == (1, 2)
    assert site.table.get("driver.profile.p.paused") == "0"


async def test_a_request_that_is_at_fault_goes_no_further(site, spare, falling_back):
    client = await site.start(profile=falling_back(), history=False)
    site.stand_in.script += Fault("invalid"), Fault("too_long"), Answer(stop="refusal"), Answer("")
    assert [(await client.ask(str(n)))["status"] for n in range(5)] == ["error"] * 4 + ["idle"]
    assert not spare.requests


async def test_a_chain_passes_over_the_blind_and_the_disabled_with_the_same_frame(site, spare, profile_on):
    chain = "p.fallback=blind\n" + profile_on(spare, "blind", base_model="stand-in-text", fallback="off")
    chain += "blind.base_capabilities=text\n" + profile_on(spare, "off", ioserver="false", fallback="c")
    record(site.home / "stills", "%Y%m%d%H%M%S.jpg", NOON)
    client = await site.start(keys(recordings="stills/%Y%m%d%H%M%S.jpg"), chain + profile_on(spare, "c", "gemini"))
    gate = asyncio.Event()
    site.stand_in.script += Answer(calls=use("status_summary").calls, gate=gate), Fault("quota"), Fault("quota")
    await client.write("aigen.session.s.send", "who is at cam:a")
    await until(lambda: site.stand_in.requests)
    record(site.home / "stills", "%Y%m%d%H%M%S.jpg", NOON + 60)
    gate.set()
    warning = (await client.finished())["warning"]
    assert "by the fallback c" in warning
    assert "the fallback blind: passed over, as model stand-in-text takes no images" in warning
    [seen] = spare.requests
    assert seen.messages[0].images == site.stand_in.requests[0].messages[0].images != []

    spare.script.append(Fault("quota"))
    error = (await client.ask("and now cam:a"))["error"]
    assert all(words in error for words in ("paused; it will be tried again in", "blind: passed", "fallback c: the"))


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), [*zip(WIRES, (*WIRES[1:], WIRES[0]), strict=True), ("openai", "openai")])
async def test_it_goes_on_from_the_tool_exchanges_and_repeats_no_write(site, spare, falling_back, first, second):
    for server in site.stand_in, spare:
        server.models.append(Model("wise", thinking=True))
    profiles = falling_back(f"{WRITABLE}\np.base_model=wise", wire=second, writable="k.*", base_model="wise")
    client = await site.start(profile=profiles, wire=first)
    relays = Relays(site.table)
    site.stand_in.script += switch(gate="1"), switch(gate="0"), Fault("quota")
    spare.script += switch(gate="1"), switch(light="1", gate="1"), Answer("Done.")
    values = await client.ask("pulse the gate, and light on")
    assert (values["response"], spare.rejections) == ("Done.", [])
    assert relays.commands == [("k.gate", "1"), ("k.gate", "0"), ("k.light", "1")]
    assert [call.name for message in spare.requests[0].messages for call in message.calls] == ["hsyco_io_set"] * 2
    assert not re.search(
        'signature|encrypted_content|a tool"',
        json.dumps(spare.requests[0].body | {"tools": 0, "include": 0}),
        re.IGNORECASE,
    )
    answered = [*site.stand_in.requests[:2], *spare.requests]
    assert int(values["tokens.input"]) == sum(seen.tokens for seen in answered)

    spare.script += switch(gate="1"), Answer("Again.")
    assert (await client.ask("open it"))["response"] == "Again."
    assert (relays.commands[3:], spare.rejections) == ([("k.gate", "1")], [])


async def test_it_may_do_only_what_both_profiles_allow(site, spare, falling_back):
    own = "p.tools = runtime_control, runtime_state\np.writable = $both, $p"
    client = await site.start(profile=falling_back(own, tools="runtime_control,docs", writable="$both,$b"))
    site.stand_in.script.append(Fault("quota"))
    spare.script += *(use("vars_set", name=name, value="1") for name in ("both", "p", "b")), use("io_query")
    await client.ask("set them")
    assert [site.table.get(name) for name in ("$both", "$p", "$b")] == ["1", None, None]
    results = [message.text for message in spare.requests[-1].messages if message.role == "tool"]
    assert all(
        words in text for words, text in zip(("now 1", "b.writable", "p.writable", "no tool"), results, strict=True)
    )
    assert {"hsyco_vars_set"} <= set(spare.requests[0].tools) < set(site.stand_in.requests[0].tools)


@pytest.mark.slow
@pytest.mark.parametrize("wire", WIRES)
async def test_a_fallback_without_tools_learns_what_was_done(site, spare, falling_back, wire):
    client = await site.start(profile=falling_back(WRITABLE, wire=wire, tools="none", base_model="stand-in"))
    site.stand_in.script += use("vars_set", name="a", value="1"), Fault("quota")
    assert ((await client.ask("set a"))["status"], spare.rejections) == ("idle", [])
    assert ("$a is now 1" in json.dumps(spare.requests[0].body), spare.requests[0].tools) == (True, {})


async def test_a_fallback_that_turns_out_to_take_no_tools_goes_on_without(site, spare, falling_back):
    client = await site.start(profile=falling_back(WRITABLE))
    site.stand_in.script += use("vars_set", name="a", value="1"), Fault("quota")
    spare.script += Fault("invalid", "this model does not support tools"), Answer("It is set.")
    assert (await client.ask("set a"))["response"] == "It is set."
    assert ("$a is now 1" in json.dumps(spare.requests[1].body), spare.requests[1].tools) == (True, {})


@pytest.mark.parametrize("known", ["p.base_capabilities = text", ""])
async def test_a_task_is_not_guessed_without_its_tools(site, known):
    client = await site.start(TASK + "ioserver.aigen.task.t.tools = hsyco_io_query", known)
    site.stand_in.script += [Fault("invalid", "this model does not support tools")] * (not known) + [Answer("false")]
    await client.write("aigen.task.t.run")
    await until(lambda: site.table.get("aigen.task.t.result"))
    assert (site.table.get("aigen.task.t.present"), "tools" in site.table.get("aigen.task.t.result")) == (
        "unknown",
        True,
    )


async def test_a_retry_repeats_no_write_but_one_that_failed(web):
    chat = await Chat.new(await web.start(NO_TITLES, WRITABLE))
    relays = Relays(web.site.table)
    web.site.stand_in.script += switch(gate="1"), switch(late="1"), Fault("invalid")
    assert await chat.ask("open the gate, and more") == "error"
    web.site.table.commit({"k.late": "0"}, "k")
    web.site.stand_in.script += switch(gate="1"), switch(late="1"), Answer("Done.")
    assert await chat.run("retry") == "idle"
    assert relays.commands == [("k.gate", "1"), ("k.late", "1")]


@pytest.mark.parametrize(("was_listed", "first"), [(True, "p/stand-in"), (False, "b/stand-in")])
async def test_the_page_selects_no_stranger_while_a_provider_lists_nothing(
    web, spare, falling_back, profile_on, virtual_time, was_listed, first
):
    await web.start(NO_TITLES, profile_on(spare, "a") + falling_back())
    occupant = await web.occupant()
    if was_listed:
        await occupant.get("/assistant/models")
    await web.site.stand_in.stop()
    await virtual_time.advance(21)
    models = [model["id"] for model in (await occupant.get("/assistant/models"))["models"]]
    assert (models[0], len(models)) == (first, len(set(models)))
    assert await (await Chat.new(occupant)).ask("hello", model=first) == "idle"


async def test_check_tries_the_fallback_and_names_who_sees_a_local_only_camera(site, spare, falling_back):
    site.configure(keys(recordings="stills", local_only=True), falling_back(local="true"))
    await spare.stop()
    found = {subject: (verdict, text) async for verdict, subject, text in findings(load(site.home))}
    assert found["I/O server aigen, fallback b"][0] == "failed"
    assert found["camera a, local-only"] == ("ok", "shown only to profile b")


@pytest.mark.slow
async def test_a_document_is_given_in_the_form_that_the_fallback_takes(site, spare, falling_back):
    (site.home / "a.pdf").write_bytes(media.pdf("boiler manual"))
    client = await site.start(profile=falling_back(), wire="anthropic")
    site.stand_in.script.append(Fault("quota"))
    await client.ask("read file:a.pdf")
    assert (len(site.message.documents), "boiler manual" in spare.requests[0].messages[0].text) == (1, True)


@pytest.mark.parametrize(("tools", "value"), [("runtime_state", "1"), ("docs", "unknown")])
async def test_a_task_falls_back_only_with_all_its_tools(site, spare, falling_back, tools, value):
    client = await site.start(TASK + "ioserver.aigen.task.t.tools = hsyco_io_query", falling_back(tools=tools))
    site.stand_in.script.append(Fault("quota"))
    spare.script.append(Answer('{"present": true}'))
    await client.write("aigen.task.t.run")
    await until(lambda: site.table.get("aigen.task.t.result"))
    assert site.table.get("aigen.task.t.present") == value


async def test_the_assistant_shows_who_answered_and_ends_the_broken_text(web, spare, falling_back):
    spare.models.append(Model("other"))
    manager = await web.start(NO_TITLES, falling_back(WRITABLE, base_model="other", writable="$*"))
    chat = await Chat.new(manager)
    web.site.stand_in.script += use("vars_set", name="a", value="1"), Answer("The first half of it all " * 9, cut=True)
    spare.script += use("vars_set", name="a", value="1"), use("vars_set", name="b", value="1"), Answer("Whole.")
    assert await chat.ask("set a and b", model="p/stand-in") == "idle"
    answers = [(entry["model_name"], entry["text"][:9]) for entry in chat.entries if entry["kind"] == "answer"]
    assert answers == [("stand-in", "The first"), ("other", "Whole.")]
    assert [step["id"] for entry in chat.entries for step in entry.get("steps", ())] == ["r1", "r2"]
    assert chat.lines[-1].startswith("warning: Answered by the fallback b (model other): cannot reach")
    assert chat.state["model"] == "p/stand-in"


@pytest.mark.parametrize("enabled", [True, False])
async def test_an_occupant_falls_back_where_enabled_when_no_model_is_listed(
    web, spare, falling_back, virtual_time, enabled
):
    await web.start(NO_TITLES, falling_back(client=str(enabled)))
    chat = await Chat.new(await web.occupant())
    await chat.ask("one")
    await web.site.stand_in.stop()
    await virtual_time.advance(21)
    status = await chat.ask("two")
    if enabled:
        assert (status, chat.lines[-1]) == (
            "idle",
            "warning: Another model answered, as the chosen one is not available now.",
        )
    else:
        assert (status, spare.requests, "127.0.0.1" in chat.state["error"]) == ("error", [], False)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("p.fallback = nobody", "p.fallback: there is no profile 'nobody'"),
        ("p.fallback = P", r"p.fallback: it leads in a circle \(p > p\)"),
        ("p.fallback=b\nb.provider=ollama\nb.fallback=c\nc.provider=ollama\nc.fallback=b", r"circle \(b > c > b\)"),
        ("p.fallback = b\nb.provider = openai", "the profile b has no key; set b.api_key"),
    ],
)
async def test_a_broken_chain_is_an_error(site, keys, words):
    site.configure(profile=keys)
    with pytest.raises(ConfigError, match=words):
        load(site.home)


async def test_what_looks_mistaken_is_warned_of(site):
    site.configure(profile="p.local=1\np.fallback=b\nb.provider=ollama\nb.local=1\nb.base_url=https://a.example.com")
    unused, public = load(site.home).warnings
    assert unused.endswith("p.fallback: it is never used; set b.ioserver = true")
    assert "b.local is true, but its address looks public" in public


async def test_settings_cannot_break_a_chain(web, falling_back):
    manager = await web.start(profile=falling_back())
    version = (await manager.get("/settings"))["version"]
    for profiles in [{"name": "p"}], [{"name": "p"}, {"name": "b", "changes": {"fallback": "p"}}]:
        answer = await manager.put("/settings", version=version, profiles=profiles, ioservers=[{"name": "aigen"}])
        assert [(problem["name"], problem["option"]) for problem in answer["problems"]] == [("p", "fallback")]
    assert (await manager.get("/settings"))["version"] == version

    new = Edit(name="c", is_new=True, changes={"provider": "ollama", "ioserver": "true"})
    edits = {"profiles": [new], "ioservers": [Edit(name="aigen", changes={"profile": "c"})]}
    for files in steps(Files.read(web.site.home), edits):
        files.load()


@pytest.mark.slow
async def test_its_sdk_is_imported_at_the_start(site, falling_back, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    site.configure(profile=falling_back(wire="anthropic"), wire="ollama")
    async with site.process():
        assert " anthropic\n" in (site.home / "driver.log").read_text()

"""Native tool search and prompt caching, as far as the stand-in provider can tell."""

import json
from dataclasses import replace

import pytest

from driver.config.properties import ConfigError
from driver.tools import catalog
from driver.tools.policy import ALWAYS_VISIBLE
from driver.tools.specs import spec_of
from sim.provider import Answer, Fault
from tests.support import media
from tests.support.site import WIRES
from tests.support.turns import results, spec, turns, use

MODELS = {"anthropic": "claude-sonnet-5-6", "openai": "gpt-6.2-sol", "gemini": "gemini-4-hydrogen"}
SEARCHING = ["anthropic", "openai"]
DEFERRED = {"switch", "read", "look", "hang", "crash"}
FIND = replace(use("switch", light=1), finds=["switch"])


@pytest.fixture(params=SEARCHING)
def wire(request):
    return request.param


@pytest.fixture
async def run(site, wire):
    async with turns(site, wire) as run:
        run.configure(f"p.base_model = {MODELS.get(wire, 'wise')}")
        yield run
    assert not site.stand_in.rejections


@pytest.fixture(params=[None, str], ids=["whole", "streamed"])
def on_text(request):
    return request.param


def items(seen):
    """Anthropic's blocks, or OpenAI's items."""
    return seen.body.get("input") or [block for message in seen.body["messages"] for block in message["content"]]


def searches(seen):
    return [item for item in items(seen) if item.get("type", "").startswith(("tool_search", "server_tool"))]


async def test_every_tool_is_sent_and_few_are_loaded(run, stand_in):
    await run()
    [seen] = stand_in.requests
    assert (set(seen.tools), seen.deferred) == (DEFERRED | {"status"}, DEFERRED)
    if run.wire == "openai":
        groups = {tool["name"]: tool["description"] for tool in seen.body["tools"] if tool["type"] == "namespace"}
        assert (groups, seen.namespaces["switch"]) == (
            {"control": "Changes things.", "state": "Reads things."},
            "control",
        )


@pytest.mark.parametrize(("kept", "deferred"), [(slice(1, 3), {"read"}), (slice(1, 2), set()), (slice(1), set())])
async def test_one_tool_stays_loaded_and_there_is_no_search_for_nothing(run, stand_in, kept, deferred):
    run.house.specs = run.house.specs[kept]
    await run()
    [seen] = stand_in.requests
    assert (seen.deferred, "tool_search" in str(seen.body)) == (deferred, bool(deferred))


async def test_a_search_is_replayed_within_its_turn_up_to_the_last_round_and_no_further(run, stand_in, on_text):
    outcome = await run(FIND, use("read"), Answer("On."), on_text=on_text, max_tool_rounds=2)
    _, second, last = stand_in.requests
    assert (outcome.answer, outcome.tools_run) == ("On.", ["switch", "read"])
    assert (len(searches(second)), searches(last)) == (2, searches(second))
    assert (last.tools_allowed, last.body["tools"]) == (False, second.body["tools"])
    assert (await run(Answer("Next."), history=[outcome.turn])).answer == "Next."
    assert (searches(stand_in.requests[-1]), results(stand_in.requests[-1])) == ([], ["switch done", "read done"])


@pytest.mark.parametrize("change", ["provider", "model", "bundles", "no tools"])
async def test_history_with_deferred_calls_outlasts_a_change(run, change):
    history = [(await run(FIND, Answer("On."))).turn]
    if change == "provider":
        other = next(wire for wire in SEARCHING if wire != run.wire)
        run.configure(f"p.base_model = {MODELS[other]}", other)
    elif change == "model":
        run.configure()
    run.house.specs = {"bundles": [spec("status"), spec("new", "other", True)], "no tools": []}.get(
        change, run.house.specs
    )
    assert (await run(Answer("Next."), history=history)).answer == "Next."


@pytest.mark.parametrize("waits", [False, True], ids=["ended", "paused"])
async def test_a_reply_that_is_only_a_search_is_not_the_answer(run, stand_in, on_text, waits):
    search = Answer(thinking="which tool?", finds=["switch"], search_waits=waits)
    outcome = await run(search, use("switch"), Answer("On."), on_text=on_text)
    assert (outcome.answer, len(searches(stand_in.requests[-1]))) == ("On.", 2)
    assert [message.role for message in outcome.turn] == ["user", "assistant", "tool", "assistant"]
    assert (await run(Answer("Next."), history=[outcome.turn])).answer == "Next."


async def test_a_search_made_beside_a_call_is_left_for_the_provider_to_finish(run, stand_in, on_text):
    both = replace(use("status"), finds=["switch"], search_waits=True)
    outcome = await run(both, use("switch"), Answer("On."), on_text=on_text)
    assert (outcome.answer, len(searches(stand_in.requests[-1]))) == ("On.", 2)


async def test_endless_searching_ends_at_the_round_limit(run, stand_in):
    outcome = await run(*[Answer(finds=["read"], search_waits=True)] * 3, Answer("No luck."), max_tool_rounds=3)
    assert (outcome.answer, stand_in.requests[-1].tools_allowed) == ("No luck.", False)


async def test_a_refused_search_is_tried_once_and_then_the_whole_catalog_is_sent(run, stand_in, caplog):
    run.configure("p.base_tool_search = true")
    assert [(await run(use("switch"), Answer("On."))).answer for _ in range(2)] == ["On."] * 2
    assert [(len(seen.tools), seen.deferred) for seen in stand_in.requests] == [(6, set())] * 4
    assert (len(stand_in.rejections), caplog.text.count("tool search was refused")) == (1, 1)
    stand_in.rejections.clear()


async def test_a_search_refused_in_mid_turn_is_dropped_and_the_write_is_not_repeated(run, stand_in):
    outcome = await run(FIND, Fault("invalid", "unknown block tool_search_output"), Answer("On."))
    last = stand_in.requests[-1]
    assert (outcome.answer, outcome.tools_run) == ("On.", ["switch"])
    assert (searches(last), last.deferred, results(last)) == ([], set(), ["switch done"])


async def test_a_refusal_that_the_fallback_does_not_cure_is_not_remembered(run, stand_in):
    assert "refused the request" in (await run(*[Fault("invalid", "bad namespace")] * 2)).error
    await run()
    assert stand_in.requests[-1].deferred == DEFERRED


@pytest.mark.parametrize("known", [False, True], ids=["unknown model", "turned off"])
async def test_other_models_get_the_whole_catalog_and_nothing_new(run, stand_in, known):
    off = f"p.base_model = {MODELS[run.wire]}\np.base_tool_search = false\np.base_prompt_cache = false"
    run.configure(off if known else "")
    await run(use("read"), Answer("Read."))
    sent = str(stand_in.requests[-1].body)
    assert [word for word in ("cache", "defer_loading", "tool_search", "namespace") if word in sent] == []


@pytest.mark.parametrize("wire", ["ollama"])
async def test_a_feature_that_the_api_lacks_cannot_be_turned_on(run):
    with pytest.raises(ConfigError, match=r"base_tool_search.*no such option"):
        run.configure("p.base_tool_search = true")


async def test_the_real_catalog_is_grouped_and_its_writers_are_known(site, wire, monkeypatch):
    made = []
    monkeypatch.setattr(catalog, "spec_of", lambda *given: made.append(spec_of(*given)) or made[-1])
    client = await site.start(wire=wire)
    site.stand_in.script += replace(use("hsyco_io_query"), finds=["hsyco_io_query"]), Answer("None.")
    assert (await client.ask("Which lights are on?"))["response"] == "None."
    seen = site.stand_in.requests[-1]
    assert set(seen.tools) - seen.deferred == set(seen.tools) & ALWAYS_VISIBLE != set()
    assert {spec.name for spec in made if spec.writes} == {"hsyco_io_set", "hsyco_vars_set", "hsyco_ui_set"}
    assert all(spec.group_description.endswith(".") for spec in made)


class TestCaching:
    @staticmethod
    def marked(seen):
        """The indexes of the messages with a mark."""
        return [index for index, message in enumerate(seen.body["messages"]) if "cache_control" in str(message)]

    @pytest.mark.parametrize("wire", WIRES)
    async def test_the_prefix_is_the_same_across_rounds_turns_sessions_and_restarts(self, run, stand_in):
        options = {"system": "Be brief.", "max_tool_rounds": 2}
        first = await run(use("read"), use("switch"), Answer("On."), **options)
        await run(Answer("Next."), history=[first.turn], **options)
        run.house = type(run.house)()
        run.configure(f"p.base_model = {MODELS.get(run.wire, 'wise')}")
        await run(Answer("Other."), text="another session", **options)
        names = ("tools", "system", "instructions", "systemInstruction", "prompt_cache_key")
        prefixes = {json.dumps([seen.system, *map(seen.body.get, names)]) for seen in stand_in.requests}
        assert (len(stand_in.requests), len(prefixes)) == (5, 1)
        # Within the turn each request only adds to the one before.
        field = {"openai": "input", "gemini": "contents"}.get(run.wire, "messages")
        mark = ', "cache_control": {"type": "ephemeral"}'
        sent = [json.dumps(seen.body[field]).replace(mark, "")[:-1] for seen in stand_in.requests[:3]]
        assert (sent[1].startswith(sent[0]), sent[2].startswith(sent[1])) == (True, True)

    @pytest.mark.parametrize("wire", ["anthropic"])
    async def test_anthropic_marks_the_tools_the_system_text_and_a_loops_newest_rounds(self, run, stand_in):
        await run(*[use("read")] * 4, Answer("Read."), max_tool_rounds=4)
        body = stand_in.requests[0].body
        assert [tool["name"] for tool in body["tools"] if "cache_control" in tool] == ["status"]
        assert "cache_control" in body["system"][0]
        assert list(map(self.marked, stand_in.requests)) == [[], [2], [2, 4], [4, 6], []]

    @pytest.mark.parametrize("wire", ["anthropic"])
    async def test_a_picture_is_not_written_to_the_cache_unless_the_loop_goes_on(self, run, site):
        (site.home / "a.png").write_bytes(media.picture())
        await run(use("read"), Answer("Red."), text="file:a.png colour?")
        await run(use("look"), use("read"), use("read"), Answer("Red."))
        assert list(map(self.marked, site.stand_in.requests)) == [[], [], [], [], [], [6]]

    @pytest.mark.parametrize("wire", ["openai"])
    async def test_openais_key_follows_the_prefix_and_tells_nothing(self, run, stand_in):
        for system in "One.", "Two.":
            await run(system=system)
        one, two = (seen.body["prompt_cache_key"].removeprefix("aigen-") for seen in stand_in.requests)
        assert int(one, 16) != int(two, 16)

    async def test_a_gateway_that_refuses_caching_is_not_asked_again(self, run, stand_in):
        field = "cache_control" if run.wire == "anthropic" else "prompt_cache_key"
        assert (await run(Fault("invalid", f"unknown field {field}"), Answer("On."))).answer == "On."
        await run()
        assert [field in str(seen.body) for seen in stand_in.requests] == [True, False, False]

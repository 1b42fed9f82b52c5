"""The busy policies `queue` and `latest`."""

import asyncio
from datetime import timedelta

import pytest
from PIL import Image

from driver.config.values import Address
from driver.ioserver import waiting
from driver.transports.client import LineClient
from sim.provider import Answer, Fault
from tests.support import media
from tests.support.site import PASSWORD, last_line
from tests.support.time import until

S = "aigen.session.s"
CAMERA = "camera.gate.recordings = stills/%Y%m%d-%H%M%S.jpg\ncamera.gate.recordings.timezone = UTC"


def prompts(site):
    return [last_line(seen.messages[-1]) for seen in site.stand_in.requests]


def heard(client, name):
    return [value for other, value in client.heard if other == name and value]


async def hold(site, client, *texts, session=S):
    """The first message is at the provider until the returned gate is set."""
    site.stand_in.script.append(Answer("held", gate=(gate := asyncio.Event())))
    before = len(site.stand_in.requests)
    await client.request("SUB aigen.*")
    for text in "first", *texts:
        await client.write(f"{session}.send", text)
    await until(lambda: len(site.stand_in.requests) > before)
    return gate


async def ended(site, client, number):
    await until(lambda: site.table.get(f"{S}.message.ended") == str(number))
    await client.request("PING")


def still(site, taken, colour):
    (site.home / "stills").mkdir(exist_ok=True)
    Image.new("RGB", (64, 64), colour).save(site.home / f"stills/{taken:%Y%m%d-%H%M%S}.jpg")


@pytest.mark.parametrize("persist", [False, True])
async def test_a_queue_answers_in_order_and_announces_each_answer_whole(site, persist):
    client = await site.start(busy="queue", busy_size=3, session_persist=persist)
    gate = await hold(site, client, "second", "third", "fourth")
    site.stand_in.script += Answer("two"), Fault("invalid"), Answer("four")
    assert (await client.request(f"IO {S}.send = fifth")).startswith("ERR busy 3 messages wait")
    assert await client.get(f"{S}.waiting") == "3"
    client.heard.clear()
    gate.set()
    await ended(site, client, 4)
    assert site.conversation == ["first", "held", "second", "two", "fourth"]
    keys = "message.ended", "response", "turn", "status"
    assert [value for name, value in client.heard if name.removeprefix(f"{S}.") in keys] == [
        *("1", "held", "1", "idle", "thinking"),
        *("2", "two", "2", "idle", "thinking"),
        *("3", "error", "thinking"),
        *("4", "four", "3", "idle"),
    ]
    assert heard(client, f"{S}.waiting") == ["2", "1", "0"]
    values = await (await site.restart()).session()
    assert (values["status"], values["response"]) == ("idle", "four") if persist else not values


async def test_latest_keeps_only_the_newest_and_says_what_it_dropped(site):
    client = await site.start(busy="latest")
    gate = await hold(site, client, "second", "third", "fourth")
    gate.set()
    await ended(site, client, 4)
    assert prompts(site) == ["first", "fourth"]
    reason = "a later message for session s took its place"
    assert heard(client, "aigen.rejected") == [f"{S}.send: message {n}: {reason}" for n in (2, 3)]
    assert set(heard(client, f"{S}.waiting")) == {"0", "1"}


async def test_a_message_that_waits_too_long_is_dropped(site, virtual_time):
    client = await site.start(busy="queue", busy_expiry=10)
    gate = await hold(site, client, "second")
    await virtual_time.advance(6)
    await client.write(f"{S}.send", "third")
    await virtual_time.advance(6)
    assert "message 2: it waited 10 s" in await client.get("aigen.rejected")
    gate.set()
    await client.wait_for(f"{S}.message.ended", "3")
    assert prompts(site) == ["first", "third"]


async def test_a_waiting_message_has_its_own_attachments_and_the_frame_from_when_it_was_written(site, virtual_time):
    still(site, virtual_time.now() - timedelta(seconds=5), "red")
    (site.home / "note.txt").write_text("the staged note")
    client = await site.start(CAMERA, busy="queue", history=False)
    gate = await hold(site, client)
    await client.write(f"{S}.attach", "note.txt")
    await client.write(f"{S}.send", "who is at cam:gate?")
    await client.write(f"{S}.send", "plain")
    await until(lambda: not any(task.get_name().startswith("frames for") for task in asyncio.all_tasks()))
    for path in (site.home / "stills").iterdir():
        path.unlink()
    still(site, virtual_time.now(), "blue")
    await virtual_time.advance(30)
    gate.set()
    await client.wait_for(f"{S}.message.ended", "3")
    _, waited, plain = (seen.messages[-1] for seen in site.stand_in.requests)
    assert media.opened(waited.images[0]).getpixel((9, 9))[0] > 200
    assert "the staged note" in waited.text
    assert "the staged note" not in plain.text


async def test_what_waits_in_all_sessions_shares_one_allowance(site, virtual_time, monkeypatch):
    monkeypatch.setattr(waiting, "MAX_BYTES", 14_500)
    still(site, virtual_time.now() - timedelta(seconds=5), "red")
    client, other = await site.start(CAMERA, busy="queue"), "aigen.session.other"
    await hold(site, client, "x" * 6_000)
    await hold(site, client, session=other)
    assert (await client.request(f"IO {other}.send = {'y' * 6_000}")).startswith("ERR limit the waiting messages")
    await client.write(f"{other}.send", "cam:gate")  # its text fits, and its frame does not
    await until(lambda: site.table.get(f"{other}.message.dropped").startswith("2: the waiting messages"))
    await client.write(f"{S}.reset")
    await client.write(f"{other}.send", "y" * 10_000)


@pytest.mark.parametrize(("action", "word"), [("reset", "reset"), ("close", "closed")])
async def test_reset_and_close_drop_what_waits(site, action, word):
    client = await site.start(busy="queue", session_persist=True)
    gate = await hold(site, client, "second", "third")
    await client.write(f"{S}.{action}")
    gate.set()
    assert await client.get(f"{S}.waiting") == "0"
    reason = f"the session was {word} while it waited"
    assert heard(client, "aigen.rejected") == [f"{S}.send: message {n}: {reason}" for n in (2, 3)]
    await client.ask("afresh")
    assert prompts(site) == ["first", "afresh"]
    assert await (await site.restart()).get("aigen.rejected") == ""


async def test_a_restart_runs_no_waiting_message_and_a_saved_session_says_so(site):
    client = await site.start(busy="queue", session_persist=True)
    await hold(site, client, "second", "third")
    client = await site.restart()
    values = await client.session()
    assert (values["status"], values["waiting"]) == ("error", "0")
    assert values["error"].endswith("not sent again; the restart dropped 2 waiting messages")
    assert await client.get("aigen.rejected") == f"{S}.send: the restart dropped 2 waiting messages"
    assert prompts(site) == ["first"]


async def with_rule(site, rule, **options):
    (site.home / "rules.txt").write_text(rule)
    return await site.start("rules = rules.txt", **options)


@pytest.mark.parametrize("policy", ["queue", "latest"])
async def test_a_send_on_an_answer_neither_jumps_the_queue_nor_finds_it_full(site, policy):
    client = await with_rule(site, f'IO {S}.response = held : IO {S}.send = "follow-up"', busy=policy, busy_size=1)
    (await hold(site, client, "second")).set()
    await client.wait_for(f"{S}.message.ended", "3")
    assert prompts(site) == ["first", "second", "follow-up"]


async def test_a_rule_that_closes_on_an_answer_drops_the_next_message_too(site):
    client = await with_rule(site, f"IO {S}.response = held : IO {S}.close = 1", busy="queue", session_persist=True)
    (await hold(site, client, "second")).set()
    await client.wait_for(f"{S}.message.dropped", "2: the session was closed while it waited")
    assert await client.get(f"{S}.status") == "closed"
    assert await (await site.restart()).session() == {}


@pytest.mark.parametrize("policy", ["ignore", "queue", "latest"])
async def test_a_loop_of_two_alternating_messages_stops(site, policy):
    rule = f'IO {S}.turn > 0 AND IO {S}.turn : IO {S}.send = "a", IO {S}.send = "b"'
    client = await with_rule(site, rule, busy=policy, loopguard=2)
    await client.write(f"{S}.send", "go")
    await until(lambda: site.table.get(f"{S}.status") == "idle")
    assert "a loop was stopped" in await client.get("aigen.rejected")
    assert len(prompts(site)) <= 7


async def test_two_loops_that_take_turns_in_a_queue_stop(site):
    rules = "\n".join(f'IO {S}.response = {text} : IO {S}.send = "{text}"' for text in "ab")
    client = await with_rule(site, rules, busy="queue", loopguard=2)
    gate = await hold(site, client, "a", "b")
    site.stand_in.script += [Answer("a"), Answer("b")] * 10
    gate.set()
    await until(lambda: site.table.get(f"{S}.status") == "idle")
    assert prompts(site) == ["first", *"ababab"]


async def test_a_burst_of_equal_rings_is_no_loop(site):
    client = await site.start(busy="queue", loopguard=2)
    await client.ask("ring")
    (await hold(site, client, *["ring"] * 6)).set()
    await client.wait_for(f"{S}.turn", "8")


async def test_ask_gets_its_own_answer_or_hears_that_it_was_dropped(site):
    def ask(text):
        with LineClient(Address("127.0.0.1", site.port), PASSWORD) as line:
            return line.ask(S, text)

    client = await site.start(busy="latest")
    gate = await hold(site, client)
    site.stand_in.script.append(Answer("yours"))
    replaced = asyncio.create_task(asyncio.to_thread(ask, "second"))
    await client.wait_for(f"{S}.waiting", "1")
    answered = asyncio.create_task(asyncio.to_thread(ask, "third"))
    assert (await replaced).error == "the message was not answered: a later message for session s took its place"
    gate.set()
    assert (await answered).text == "yours"

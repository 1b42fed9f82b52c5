"""The status browser's live side: datapoints, sessions, connections and cameras."""

import asyncio
import io
from base64 import b64decode
from datetime import datetime

import pytest
from PIL import Image

from sim.process import free_port
from sim.provider import Answer
from tests.support.cameras import NOON, ROME, keys, record
from tests.support.site import KEY
from tests.support.web import Refusal

CATALOG = """name,label,room,kind,unit,states
k.light.1,Ceiling light,Kitchen,light,,
k.light.2,Reading light,Café,light,,
k.contact.1,Window,Kitchen,contact,,1=open / 0=closed
k.temp.1,Temperature,Kitchen,temperature,°C,
"""
VALUES = {"k.light.1": "1", "k.light.2": "0", "k.contact.1": "1", "k.temp.1": "21.5", "k.note": f"key {KEY} here"}


def names(window):
    return [row["name"] for row in window["rows"]]


async def hosted(web):
    manager = await web.start()
    (web.site.home / "config/catalog.csv").write_text(CATALOG)
    await web.line.request("HOST k.*")
    for name, value in VALUES.items():
        await web.line.request(f"STATE {name} = {value}")
    return manager


async def test_searching_by_words_values_and_patterns(web):
    manager = await hosted(web)
    for search, found in {
        "kitchen lamps": ["k.light.1"],
        "CAFE": ["k.light.2"],
        "café read": ["k.light.2"],
        "kitchen on": ["k.light.1"],
        "k.* open": ["k.contact.1"],
        "k.* 21.5": ["k.temp.1"],
        "K.*.1": ["k.contact.1", "k.light.1", "k.temp.1"],
        "k.light = off": ["k.light.2"],
        "k.note here": ["k.note"],
        KEY[:12]: [],
        "(": [],
    }.items():
        assert names(await (await manager.watch("datapoints", search=search)).next()) == found, search
    with pytest.raises(Refusal, match="is not a name"):
        await (await manager.watch("datapoints", search="k.*=1")).next()


async def test_a_search_follows_values_names_and_the_catalog(web):
    manager = await hosted(web)
    feed = await manager.watch("datapoints", search="light on")
    assert names(await feed.next()) == ["k.light.1"]
    await web.line.request("STATE k.light.1 = 0")
    await web.line.request("STATE k.light.0 = 1")
    await feed.until(lambda window: names(window) == ["k.light.0"])
    web.site.table.remove(["k.light.0"], "test")
    await feed.until(lambda window: window["total"] == 0)
    (web.site.home / "config/catalog.csv").write_text("name,label\nk.temp.1,Light on the roof")
    await web.line.request("STATE k.note = x")
    await feed.until(lambda window: names(window) == ["k.temp.1"])


@pytest.mark.parametrize("search", ["", "n.*"])
async def test_only_the_window_is_sent_and_a_flood_is_coalesced(web, search):
    manager, table = await web.start("timeline.days = 0"), web.site.table
    table.commit({f"n.{number:04}": "0" for number in range(5000)}, "test")
    feed = await manager.watch("datapoints", search=search, first=10**6, count=2)
    assert names(await feed.next()) == ["n.4998", "n.4999"]
    for value in range(1000):
        table.commit({"n.4999": str(value), "n.0000": str(value)}, "test")
    assert (await feed.next())["rows"][1]["value"] == "999"


async def test_a_search_ends_with_its_last_watcher(web):
    manager, listeners = await web.start(), web.site.table._listeners
    before = len(list(listeners.matching("x")))
    feeds = [await manager.watch("datapoints", search="aigen") for _ in range(2)]
    for feed in feeds:
        await feed.next()
    assert len(list(listeners.matching("x"))) == before + 3
    for feed in feeds:
        await feed.socket.close()
    async with asyncio.timeout(20):
        while len(list(listeners.matching("x"))) > before:
            await asyncio.sleep(0.01)


async def test_values_are_masked_before_they_are_cut_and_marked_when_stale(web):
    manager = await hosted(web)
    await web.line.request(f"STATE k.note = {'x' * 190}{KEY}{'y' * 50}")
    feed = await manager.watch("datapoints", among=["k.note", "K.Temp.1", "$later"])
    later, note, temperature = (await feed.until(lambda window: window["rows"][2]["label"]))["rows"]
    assert (later["value"], note["value"]) == (None, f"{'x' * 190}***{'y' * 7}…")
    assert (temperature["unit"], temperature["stale"]) == ("°C", None)
    assert (await (await manager.watch("datapoint", name="k.note")).next())["value"] == f"{'x' * 190}***{'y' * 50}"
    contact = await (await manager.watch("datapoint", name="k.contact.1")).next()
    assert (contact["meaning"], contact["choices"]) == ("open", [["1", "open"], ["0", "closed"]])
    web.line.close()
    await feed.until(lambda window: window["rows"][2]["stale"])


async def test_a_command_is_answered_by_its_owner_and_put_in_the_timeline(web, virtual_time):
    manager, host = await hosted(web), web.line

    async def command(answer):
        sent = asyncio.create_task(manager.post("/status/command", name="K.Light.2", value="1"))
        number = (await host.reply()).split()[1]
        assert not sent.done()
        host.send(answer.format(number))
        await virtual_time.advance(0 if answer else 11)
        return await sent

    await command("DONE {}")
    with pytest.raises(Refusal, match=r"jammed \*\*\*$"):
        await command(f"FAIL {{}} jammed {KEY}")
    with pytest.raises(Refusal, match="did not answer"):
        await command("")
    silent, failed, done, found = await manager.get("/status/history/changes", name="k.light.2")
    assert (done["kind"], done["origin"], done["meaning"], done["refusal"]) == ("command", "Manager", "on", None)
    assert "jammed" in failed["refusal"] and "did not answer" in silent["refusal"] and found["value"] == "0"

    await manager.post("/status/command", name="$new!", value="ü")
    assert web.site.table.get("$new!") == "ü"
    for name, reason in ("aigen.model", "only be read"), ("z.none", "no I/O server"), ("k.*", "a pattern"):
        with pytest.raises(Refusal, match=reason):
            await manager.post("/status/command", name=name, value="1")


async def test_an_occupant_has_none_of_it(web):
    await web.start()
    occupant = await web.occupant()
    with pytest.raises(Refusal, match="no feed"):
        await (await occupant.watch("datapoints")).next()
    for caller in occupant, web.stranger():
        with pytest.raises(Refusal):
            await caller.post("/status/command", name="$x", value="1")
    assert web.site.table.get("$x") is None


async def test_sessions_are_listed_searched_and_followed(web, stand_in, virtual_time):
    manager = await web.start()
    for number in range(300):
        web.site.table.command("aigen.session.new", f"s{number:03}", "test")
    window = await (await manager.watch("sessions", server="aigen", first=298)).next()
    assert (window["total"], names(window)) == (300, ["s298", "s299"])

    thinking = await manager.watch("sessions", server="aigen", search="thinking")
    one = await manager.watch("session", server="aigen", id="s007")
    stand_in.script.append(Answer("long " * 99 + "end", output_tokens=7, gate=(gate := asyncio.Event())))
    await manager.post("/status/command", name="aigen.session.s007.send", value="Hello")
    await thinking.until(lambda window: names(window) == ["s007"])
    gate.set()
    session = await one.until(lambda session: session["response"])
    assert (session["response"][-3:], session["tokens.output"]) == ("end", "7")
    await thinking.until(lambda window: not window["total"])

    await manager.post("/status/command", name="aigen.session.s007.close", value="")
    await virtual_time.advance(61)
    await one.until(lambda session: session["status"] == "")
    with pytest.raises(Refusal, match="no I/O server 'other'"):
        await (await manager.watch("sessions", server="other")).next()


async def test_the_overview_gives_the_reason_of_an_outage(web):
    (web.site.home / "rules.txt").write_text("IO k.a = 1 : NONSENSE\n")
    manager = await web.start(f"mqtt.url = mqtt://127.0.0.1:{free_port()}\nrules = rules.txt")
    parts = {part["name"]: part for part in (await (await manager.watch("overview")).next())["parts"]}
    states = {name: part["state"] for name, part in parts.items()}
    assert states == {"aigen": "online", "MQTT": "offline", "Rules": "faulty", "Timeline": "running"}
    assert "refused" in parts["MQTT"]["problem"] and "rules.txt:1" in parts["Rules"]["problem"]


async def test_a_picture_is_masked_and_has_its_own_time(web):
    record(web.site.home / "stills", "%Y%m%d-%H%M%S.jpg", NOON)
    settings = keys(recordings="stills/%Y%m%d-%H%M%S.jpg", mask__all="0%, 0%, 100%, 100%")
    manager = await web.start(settings + keys("dead", url=f"http://127.0.0.1:{free_port()}/"))
    for time in {}, {"time": "2026-07-14T13:00"}:
        picture = await manager.get("/status/picture", camera="A", **time)
        assert not picture["is_live"]
        assert datetime.fromisoformat(picture["taken"]).replace(tzinfo=ROME).timestamp() == NOON
        assert Image.open(io.BytesIO(b64decode(picture["url"].partition(",")[2]))).convert("L").getextrema()[1] < 20
    assert "1 h after" in picture["warning"]
    for given, status in (
        ({"camera": "dead"}, 503),
        ({"camera": "b"}, 404),
        ({"camera": "a", "time": "1..99/50"}, 400),
        ({"camera": "a", "time": "2999-01-01T00:00"}, 400),
    ):
        with pytest.raises(Refusal) as refusal:
            await manager.get("/status/picture", **given)
        assert refusal.value.status == status

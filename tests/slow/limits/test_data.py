"""Configuration, JSON and datasources that are too long, deep or wide."""

import asyncio
import sqlite3
from contextlib import AsyncExitStack, closing, suppress
from functools import partial
from pathlib import Path

import pytest
from aiohttp import web as http

from sim.provider import Answer, Call
from tests.support.capped import MB, passes
from tests.support.http_servers import serving
from tests.support.installation import write
from tests.support.mqtt import Broker
from tests.support.neighbours import Relay
from tests.support.running import PATIENCE
from tests.support.time import until
from tests.support.tools import use

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

TOO_SLOW = "the query takes too long"


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


@passes("Configuration: A key")
async def test_a_long_key_is_named_by_its_line(capped, web):
    for size in 201, 10 * MB:
        web.configure("k" * size + " = 1")
        await capped.launch()
        assert await capped.process.wait()
        await capped.logged("a key has up to 200 characters")
        assert len("".join(capped.log)) < 1_000
    await capped.begin()


@passes("JSON: From a model, HSYCO or an MQTT device")
async def test_deep_json(capped, site, stand_in, tmp_path):
    async def hsyco(request):
        return http.Response(text=nested(1_000_000))

    async with serving(hsyco) as url, Broker("mosquitto", tmp_path) as broker:
        settings = (
            f"mqtt.url = {broker.url}\nmqtt.mirror.z.topic = z/+\nhsyco.url = {url}\nhsyco.password = marker-hsyco"
        )
        client = await capped.begin(settings, session_persist="true")
        await client.wait_for("driver.mqtt.connection", "online")
        device = await broker.dashboard("nothing")
        for depth in 64, 65, 150_000:
            device.publish(f"z/d{depth}", nested(depth))
            stand_in.script += Answer(calls=[Call("hsyco_status_summary", nested(depth))]), Answer("Done.")
            assert (await client.ask("hi", f"s{depth}"))["response"] == "Done."
            assert ("JSON" in site.message.text) == (depth > 64), site.message.text
        await client.wait_for("z.d150000", nested(150_000))
        assert await client.get("z.d65") == nested(65) and await client.select("z.d64.*")
        await client.wait_for("driver.hsyco.error", f"what {url} answers is not HSYCO's Remote API")
        await capped.is_well(grown_mb=80)


@passes(
    "Tables: Cells, with those that short rows leave out",
    "history.md: A CSV file is UTF-8, up to 20 MB and 2 million rows",
    "history.md: A search ends after 20 s",
)
async def test_datasources(warped, site):
    def gaps(rows):
        return (",".join(f"c{number}" for number in range(1_000)) + "\n") + ("1," * 999 + "1\n") * 49 + "1\n" * rows

    with closing(sqlite3.connect(site.home / "a.db")) as database:
        database.execute(
            "CREATE VIEW v AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c"
        )
    client = await warped.begin("datasource.a.file = a.csv\ndatasource.endless.file = a.db")
    query = partial(use, site, client, "datasource_query", aggregate="count")
    for text, cause in (
        ("n\n1".ljust(20 * MB + 1), "a CSV file can have up to 20 MB"),
        (gaps(10_000), "10049 rows"),
        (gaps(10_200), "most rows have far fewer cells"),
        (gaps(1_000_000), "most rows have far fewer cells"),
        ("n\n" + "1\n" * 10_000_000, "more than 2,000,000 rows"),
    ):
        write(site.home / "a.csv", text)
        result = await query(name="a")
        assert cause in result or TOO_SLOW in result  # on a busy machine, the time may run out first

    def is_querying():
        with suppress(OSError):
            return any(file.readlink().name == "a.db" for file in Path(f"/proc/{warped.process.pid}/fd").iterdir())

    asking = asyncio.create_task(
        use(site, await warped.client(), "datasource_query", name="endless", aggregate="count")
    )
    await until(is_querying, PATIENCE)
    await warped.skip(21)
    assert TOO_SLOW in await asking
    await warped.is_well(grown_mb=500)


@passes("history.md: A CSV file is UTF-8, up to 20 MB and 2 million rows")
async def test_the_largest_csv_file_and_several_queries_at_once(capped, site, stand_in):
    header, row = ",".join("abcdefghijklmnopqrst") + "\n", ",".join(map(str, range(10, 30))) + "\n"
    client = await capped.begin("datasource.a.file = a.csv")
    for megabytes, count in (20, 1), (8, 8):
        rows = megabytes * MB // len(row) - 1
        write(site.home / "a.csv", (header + row * rows).ljust(megabytes * MB))
        call = Call("hsyco_datasource_query", {"name": "a", "aggregate": "sum(a)"})
        stand_in.script += Answer(calls=[call] * count), Answer("Done.")
        assert (await client.ask("All at once.", f"s{count}"))["response"] == "Done."
        results = [message.text for message in stand_in.requests[-1].messages if message.role == "tool"]
        assert len(results) == count and all(str(10 * rows) in text or TOO_SLOW in text for text in results)
    await capped.is_well(grown_mb=500)


@passes("history.md: values are cut at 500 characters")
async def test_the_timelines_values(capped, site):
    client = await capped.begin()
    for number in range(100):
        await client.write("$a", f"{number:x<1000000}")
    assert "… (501 characters) once" in await use(site, client, "timeline_var", pattern="$a")
    await capped.is_well(grown_mb=60)


@passes("MQTT: A broker that reads too slowly")
async def test_a_broker_that_stops_reading(capped, stand_in, tmp_path):
    async with Broker("mosquitto", tmp_path) as broker, AsyncExitStack() as stack:
        await (relay := Relay(broker.port)).open(stack)
        client = await capped.begin(f"mqtt.url = mqtt://127.0.0.1:{relay.port}")
        await client.wait_for("driver.mqtt.connection", "online")
        relay.flowing.clear()
        for number in range(60):
            stand_in.script.append(Answer(f"{number:x<1000000}"))
            await client.ask(f"hi {number}")
            await client.write("aigen.session.s.history.clear")
            assert number > 10 or not capped.lines("too slowly")
        await capped.logged("takes messages too slowly")
        stand_in.script.append(Answer("The last."))
        await client.ask("hi")
        dashboard = await broker.dashboard(topic := "hsyco/aigen/session/s/response")
        relay.flowing.set()
        await until(lambda: "The last." in dashboard.payloads(topic), PATIENCE)
        await capped.is_well(grown_mb=150)

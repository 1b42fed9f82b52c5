"""Which page the tools ask, and what they make of its answer. The pages here are played by the test."""

import asyncio
import re

from sim.provider import Answer
from tests.support import mcp
from tests.support.chat import NO_TITLES, Chat, use
from tests.support.client_page import Page
from tests.support.site import KEY

CONTEXT = {"title": "Flat", "page": "Hall", "others": [], "is_live": True, "count": 0, "objects": []}


async def assistant(web, caller, tab, **arguments):
    web.site.stand_in.script += use("client_get_context", **arguments), Answer("Done.")
    assert await (await Chat.new(caller)).ask("What is this?", tab=tab) == "idle"
    return web.site.message.text


async def approved(web):
    client = mcp.Raw(web)
    await client.ask()
    await web.line.write(mcp.APPROVAL, "approve")
    return client


async def test_the_assistant_asks_only_the_page_that_sent_the_message(web):
    await web.start(NO_TITLES)
    first, second = await web.occupant(), await web.occupant("second")
    phone, tablet = [await Page.open(first, id) for id in ("the-phone", "the-tablet")]
    others, bare = await Page.open(second, "the-others"), await Page.open(first, "the-bare-one", "")
    for page in phone, tablet:
        assert page.id in await page.answers(assistant(web, first, page.id), CONTEXT | {"page": page.id})
    for tab in others.id, "":
        assert "not open any more. Ask the user to open the project's page at /client" in await assistant(
            web, first, tab
        )
    assert "shows no project" in await assistant(web, first, bare.id)
    assert "always the user's own page" in await assistant(web, first, phone.id, client="second")

    waiting = asyncio.ensure_future(assistant(web, first, phone.id))
    await phone.feed.next()
    await phone.feed.socket.close()
    assert re.search("closed or reloaded .*/client/home", await waiting)


async def test_an_mcp_client_gets_the_page_that_matches_or_the_choices(web):
    await mcp.start(web)
    first = await web.occupant()
    assert "Error: " in await mcp.Raw(web, name="other").call("client_get_context")
    client = await approved(web)
    assert "no client page is open. Ask the user to open" in await client.call("client_get_context")
    home = await Page.open(first, "the-phone")
    assert '"Hall"' in await home.answers(client.call("client_get_context"), CONTEXT)
    pool = await Page.open(first, "the-tablet", "pool")
    assert re.search("2 client pages match.*'home'.*'pool'", await client.call("client_get_context"))
    assert re.search("/client/gym.*'home'", await client.call("client_get_context", project="gym"))
    assert '"Hall"' in await pool.answers(client.call("client_get_context", project="Pool"), CONTEXT)
    twin = await Page.open(first, "the-laptop", "pool")
    _, id = re.findall(r"client '(.+?)'", await client.call("client_get_context", project="pool"))
    assert '"Hall"' in await twin.answers(client.call("client_get_context", client=id), CONTEXT)


async def test_what_a_page_answers_is_checked_and_bounded(web):
    await mcp.start(web)
    page, client = await Page.open(await web.occupant(), "the-phone"), await approved(web)
    cache = {"name": "a", "problem": "", "total": 900, "count": 600, "columns": ["a"]}

    def answered(rows):
        result = cache | {"rows": [{"cells": cells} for cells in rows]}
        return page.answers(client.call("client_get_datasource_data", limit=10_000), result)

    text = await answered([["a\nError: b\u2028"], ["x" * 290 + KEY], *[["y" * 5_000]] * 200])
    assert page.given["limit"] == 500 and "only the first 600 of its 900 rows" in text
    assert text.splitlines()[3] == r'["a\nError: b\n"]' and KEY[:8] not in text
    assert len(text.encode()) <= 32 * 1024 and "more rows: call again" in text
    for rows in [[1, 2]], [[{"a": 1}]], [[1]] * 501:
        assert "was not understood" in await answered(rows)
    for tool in "context", "table_data", "datalogger_context":
        assert "was not understood" in await page.answers(client.call(f"client_get_{tool}"), ["?"])


async def test_a_long_series_is_reduced_to_its_figures(web):
    await mcp.start(web)
    page, client = await Page.open(await web.occupant(), "the-phone"), await approved(web)
    values = [10] * 600 + [None] * 300 + [40] * 299 + [340]
    piece = {"low": None, "high": None, "note": ""}
    pieces = [piece | {"start": n * 72_000, "stop": (n + 1) * 72_000, "value": v} for n, v in enumerate(values)]
    series = {"kind": "number", "start": 0, "stop": 86_400_000, "unit": "W", "step": "", "warnings": []}
    chart = {"handle": "timeline-3", "label": "Power", "name": "k.power", "series": series | {"pieces": pieces}}
    text = await page.answers(client.call("client_get_datalogger_context"), chart)
    assert "Nothing is known for 6 h" in text and re.search(
        "Lowest 10 .* highest 340 .* average 20.333; last 340", text
    )
    rows = [line.split(" | ")[1:] for line in text.splitlines()[5:]]
    assert rows == [["10", "10", "10"]] * 12 + [["40", "40", "40"]] * 5 + [["40", "46", "340"]]

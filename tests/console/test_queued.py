"""The console on a session whose messages wait in a queue."""

import asyncio

from sim.console import sessions
from sim.provider import Answer
from tests.support.time import until

S = "aigen.session.s"


async def behind_another(site, work):
    client = await site.start(busy="queue")
    site.stand_in.script += Answer("theirs", gate=(gate := asyncio.Event())), Answer("yours", delay=0.1)
    await client.write(f"{S}.send", "first")
    task = asyncio.create_task(work)
    await until(lambda: site.table.get(f"{S}.waiting") == "1")
    gate.set()
    return await task


async def test_ask_waits_for_its_own_answer(site, replica):
    async def ask():
        async with replica.following():
            return await sessions.ask(replica, S, "second", None)

    assert (await behind_another(site, ask()))[0].text == "yours"


async def test_an_expectation_is_not_met_by_the_answer_to_another_message(site, play):
    script = f"""
        set {S}.send = second
        expect {S}.response = yours
        expect {S}.status = idle
    """
    wrong = script.replace("yours", "theirs within 1s")
    assert (await behind_another(site, play(script)))[0] == []
    assert (await behind_another(site, play(wrong)))[0] == [2]

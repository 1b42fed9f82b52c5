import errno
import shutil
import threading

import pytest

from sim.provider import Answer
from state import budgets
from tests.support.time import until


async def test_what_is_on_the_disk_covers_every_request_and_little_more(site, stand_in, tmp_path, used):
    """A copy that is taken while the driver runs is what a crash would leave."""
    client = await site.start(profile="p.budget.requests.day = 500\np.budget.tokens.day = 100k\np.tools = none")
    folder = site.home / "state/budgets"
    stand_in.script.extend([Answer("ok", input_tokens=100, output_tokens=400)] * 25)
    for sent in range(1, 26):
        await client.ask(f"number {sent}")
        use = (saved := budgets.read(folder)).profiles["p"]
        assert sent <= use.day[0] + use.ahead[0] <= sent + 11
        assert 500 * sent <= use.day[1] + use.ahead[1] <= 500 * sent + 2000 + 2 * 1400
    await site.restart()
    assert (await used())[:2] == ("25", "12500")
    await site.stop()
    budgets.write(folder, saved)
    for _ in range(2):
        await site.restart()
        assert (await used())[0] == str(use.day[0] + use.ahead[0])


async def test_crashes_take_little_of_a_large_cap(site, used):
    await site.start(profile="p.budget.requests.month = 100k\np.budget.tokens.month = 1000M\np.tools = none")
    folder = site.home / "state/budgets"
    for _ in range(3):
        await (await site.restart()).ask("hello")
        left_by_a_crash = budgets.read(folder)
        await site.stop()
        budgets.write(folder, left_by_a_crash)
    await site.restart()
    requests, tokens, _ = map(float, await used("month"))
    assert 3 <= requests < 70 and tokens < 100_000


@pytest.mark.parametrize("cap", ["", "p.budget.requests.day = 500"])
async def test_turns_do_not_wait_for_the_disk(site, monkeypatch, cap):
    client = await site.start(profile=cap)
    await client.ask("the first")
    monkeypatch.setattr(budgets, "write", lambda *_: released.wait())
    released = threading.Event()
    try:
        for number in range(9):
            assert (await client.ask(f"number {number}"))["status"] == "idle"
    finally:
        released.set()


async def test_a_damaged_file_is_no_fresh_budget(site, stand_in):
    await (await site.start(profile="p.budget.requests.day = 1")).ask("hello")
    await site.stop()
    folder = site.home / "state/budgets"
    (folder / "use.json").write_bytes(b"\0" * 50)
    assert "1 of 1 request" in (await (await site.restart()).ask("hello"))["error"]
    await site.stop()
    (folder / "spare.json").write_text('{"format": 2}')
    for _ in range(2):
        assert f"remove {folder}" in (await (await site.restart()).ask("hello"))["error"]
    assert (await (await site.start()).ask("no cap"))["status"] == "idle"
    await site.stop()
    shutil.rmtree(folder)
    assert (await (await site.start(profile="p.budget.requests.day = 1")).ask("hello"))["status"] == "idle"


async def test_on_a_full_disk_the_cap_is_kept_in_memory(site, stand_in, monkeypatch, virtual_time):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    client = await site.start(profile="p.budget.requests.day = 3")
    with monkeypatch.context() as patch:
        patch.setattr(budgets, "write", full)
        assert [(await client.ask(f"number {n}"))["status"] for n in range(4)] == ["idle"] * 3 + ["error"]
    assert len(stand_in.requests) == 3
    await virtual_time.advance(15)
    assert (await until(lambda: budgets.read(site.home / "state/budgets"))).profiles["p"].day[0] == 3


@pytest.mark.slow
async def test_a_loop_of_kills_stops_at_the_cap(site, stand_in):
    site.configure(profile="p.budget.requests.month = 3")
    stand_in.delay = 60
    for sent in 1, 2, 3, 3:
        async with site.process() as process:
            client = await site.client()
            await client.write("aigen.session.s.send", "hello")
            if len(stand_in.requests) == 3:
                assert "3 of 3 requests" in (await client.finished())["error"]
            await until(lambda: len(stand_in.requests) == sent)  # noqa: B023
            process.kill()

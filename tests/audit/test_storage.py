import asyncio
import random
import sqlite3
import time
from datetime import UTC

import pytest

from driver.engine.audit import keeper
from driver.engine.audit.search import LAST_ID
from state.audit.filters import Filter
from state.audit.format import files_of
from state.audit.reader import Reader
from state.audit.writer import Writer
from state.history.format import DAY, micros
from tests.support.audit import calling, files, holds, on_disk, record, seed
from tests.support.time import until
from tests.support.web import Refusal

NOON = 20_000 * DAY + DAY // 2


def test_pages_are_in_order_across_days_and_files_that_overlap(tmp_path):
    ids = [NOON + day * DAY + n for day in range(3) for n in range(150)]
    random.Random(1).shuffle(ids)
    small, written = files_of(tmp_path, 90, 1024), sorted(ids, key=lambda id: id // DAY)
    small.part_bytes = 1
    writer, first = Writer(small), record(written[0], status="unfinished")
    writer.write([first], set(), None)
    for start in range(1, len(ids), 50):
        writer.write([record(id) for id in written[start : start + 50]], set(), None)
    first.summary = first.summary._replace(status="ok")
    writer.write([first], set(), None)
    writer.close()
    assert len(small.parts()) > 9
    assert [(r["id"], r["status"]) for r in on_disk(tmp_path)] == [(id, "ok") for id in sorted(ids, reverse=True)]
    memory = {}
    for _ in range(2):
        assert Reader(small, UTC).totals(Filter(NOON + 100, NOON + 2 * DAY + 10), memory).records == 210


def test_erasing_leaves_no_trace_among_other_text(tmp_path):
    writer, chance = Writer(files(tmp_path)), random.Random(2)
    for lender in range(8):
        lenders = [chance.randrange(lender, 10) for _ in range(100)]
        texts = [{"prompt": f"zq{each}é" * chance.choice([1, 11, 90, 2000])} for each in lenders]
        ids = chance.sample(range(NOON + lender * 100, NOON + lender * 100 + 100), 100)
        writer.write([record(i, t, lender=str(n)) for i, t, n in zip(ids, texts, lenders, strict=True)], set(), None)
        writer.write([], {str(lender)}, None)
        assert (holds(tmp_path, f"zq{lender}"), bool(holds(tmp_path, "zq9"))) == ([], True)
    writer.close()


async def test_filters_and_totals(web, site):
    now = micros(time.time())
    seed(
        site.home,
        [
            record(now - 3 * DAY, {"prompt": "Öl 100% [leer]"}, who="rule events.txt:12", input_tokens=5),
            record(now - 2, writes=[("k.light.1", "1"), ("$a", "2")], surface="mcp", cost=0.5, input_tokens=7),
            record(now - 1, {"answer": "1000 a_b"}, status="failed", request_id="ring-7", cost=0.25),
        ],
    )
    manager = await web.start()
    old, wrote, failed = now - 3 * DAY, now - 2, now - 1
    for wanted, expected in [
        ({}, [failed, wrote, old]),
        ({"since": "1h"}, [failed, wrote]),
        ({"until": "2d"}, [old]),
        ({"before": failed, "count": 1}, [wrote]),
        ({"surface": "mcp"}, [wrote]),
        ({"who": "EVENTS.txt"}, [old]),
        ({"writes": 1}, [wrote]),
        ({"failures": 1}, [failed]),
        ({"datapoint": "K.light.*"}, [wrote]),
        ({"datapoint": "k.light"}, []),
        ({"datapoint": "k.light.?"}, []),
        ({"text": "öl 100% [l"}, [old]),
        ({"text": "100%"}, [old]),
        ({"text": "_"}, [failed]),
        ({"text": "ring-7", "surface": "task"}, []),
    ]:
        assert [r["id"] for r in (await manager.get("/audit/records", **wanted))["records"]] == expected, wanted
    sums = {"records": 3, "failures": 1, "writes": 2, "input_tokens": 12, "output_tokens": 0, "cost": 0.75}
    assert await manager.get("/audit/totals") == sums | {"unpriced": 1}
    for wanted in {"since": "soon"}, {"since": "1h", "until": "2h"}, {"before": 2**70}, {"surface": "x"}:
        with pytest.raises(Refusal) as refusal:
            await manager.get("/audit/records", **wanted)
        assert refusal.value.status == 400
    assert not (await manager.get("/audit/records", before=LAST_ID - 1, until="8999-01-01", text="\0x"))["more"]


async def test_old_days_go_though_nothing_is_asked(site, virtual_time):
    await (await site.start("audit.days = 2")).ask("hello")
    await until(lambda: on_disk(site.home))
    for day in 1, 2, 3:
        assert on_disk(site.home)
        await virtual_time.advance(86_400)
        while files(site.home).parts()[-1].number <= day:
            await asyncio.sleep(0.01)
            await virtual_time.advance(5)
    assert not on_disk(site.home)


async def test_the_size_is_bounded(site):
    client = await site.start("audit.max_mb = 1\naudit.text = session", history=False)
    for number in range(90):
        await client.ask(f"{number} " + "word " * 3000)
    await site.stop()
    kept = [int(record["prompt"].split()[0]) for record in on_disk(site.home)]
    assert (kept, 20 < len(kept) < 70) == (list(range(89, 89 - len(kept), -1)), True)
    assert sum(part.size for part in files(site.home).parts()) <= 1_000_000


async def test_a_full_disk_costs_no_turn_or_write_and_leaves_a_visible_gap(
    web, site, virtual_time, monkeypatch, caplog
):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    manager = await web.start(profile="p.writable = $x", loopguard=0)
    feed = await manager.watch("audit")
    monkeypatch.setattr(keeper, "MAX_WAITING_BYTES", 2_500)
    with monkeypatch.context() as patch:
        patch.setattr("state.audit.writer._insert", full)
        site.stand_in.script.append(calling("vars_set", name="$x", value="1"))
        assert [(await web.line.ask("hello"))["status"] for _ in range(6)] == ["idle"] * 6
        await virtual_time.advance(1)
        assert (await feed.until(lambda news: news["failure"]))["failure"] == "database or disk is full"
    await site.stop()
    gap, written = on_disk(site.home, datapoint="$x")
    assert (gap["status"], gap["reason"]) == ("lost", "5 record(s) were lost: database or disk is full")
    assert (written["status"], site.table.get("$x")) == ("ok", "1")
    assert caplog.text.count("the audit cannot be written") == caplog.text.count("the audit is losing") == 1


@pytest.mark.parametrize("days_ago", [0, 2])
async def test_a_damaged_file_is_set_aside_and_named(web, site, days_ago, caplog):
    seed(site.home, [record(micros(time.time()) - days_ago * DAY)])
    files(site.home).parts()[0].path.write_bytes(b"damaged" * 1000)
    manager = await web.start()
    await web.line.ask("hello")
    for _ in range(2):
        page = await manager.get("/audit/records")
        assert (len(page["records"]), len(page["problems"])) == (1, 1)
    assert ("set aside" in page["problems"][0], caplog.text.count("cannot be used")) == (True, 1)

import json

import pytest

from driver.config.secrets import Secrets
from driver.site.devices import Device
from driver.site.directory import Devices
from driver.tools.live.roster import Roster
from tests.support.collector import walked
from tests.support.tools import use

SIZE = 400


@pytest.fixture
async def large(site):
    rows = (f"k.{n},Lamp w{n}x,Room r{n // 4}x,light" for n in range(SIZE))
    (site.home / "sheet.csv").write_text("\n".join(["name,label,room,kind", *rows]))
    client, host = await site.start("catalog = sheet.csv"), await site.client()
    await host.request("HOST k.*")
    return host, lambda **arguments: use(site, client, "io_query", **arguments)


async def test_a_narrow_search_reads_few_devices_however_many_conversations_begin(large, monkeypatch):
    _, query = large
    await query(pattern="lamp w1x")
    read = []
    for owner, method in (Device, "answers_to"), (Devices, "describe"):
        real = getattr(owner, method)
        monkeypatch.setattr(owner, method, lambda *arguments, real=real: read.append(1) or real(*arguments))
    assert (await query(pattern="lamp w77x")).startswith("Lamp w77x (k.77) is")
    assert (await query(room="room r9x")).startswith("Of 4 lights")
    assert 0 < len(read) < 10


async def test_a_search_follows_the_names_that_come_and_go(large, site):
    host, query = large
    assert "nothing matches" in await query(pattern="sauna")
    for value in "hot", "cold":
        await host.request(f"STATE k.sauna = {json.dumps(value)}")
        assert await query(pattern="sauna") == f"k.sauna is {value}."
    site.table.remove(["k.sauna"], "test")
    assert "nothing matches" in await query(pattern="sauna")


def test_an_indexed_device_is_one_object_to_the_garbage_collector():
    before = walked()
    roster = Roster((Device(f"k.{n}", f"Lamp w{n}x", kind="light") for n in range(5_000)), is_kept=True)
    assert len(roster.answering_to({"w7x"})) == 1
    assert walked() - before < 7_500


async def test_listing_the_datasources_masks_only_the_start_of_each(site, monkeypatch):
    (site.home / "long.csv").write_text("room,kwh\n" + "Kitchen,12\n" * 100_000)
    client, masked, real = await site.start("datasource.long.file = long.csv"), [], Secrets.mask_content
    monkeypatch.setattr(Secrets, "mask_content", lambda self, text: masked.append(len(text)) or real(self, text))
    assert (await use(site, client, "datasource_query")).endswith("long | - | room, kwh")
    assert 0 < sum(masked) < 200_000

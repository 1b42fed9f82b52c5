"""The skill that comes with aigen."""

import pytest

from tests.support.chat import NO_TITLES, Chat
from tests.support.house import house_on
from tests.support.installation import write
from tests.support.web import MANAGER_PASSWORD


async def go_round(bench, **wish):
    return await bench.call("skill_run", name="closing-round", script="scripts/round.js", input=wish or None)


def on_house(bench, writable, size=0):
    settings = f"{NO_TITLES}http.listen = 127.0.0.1:{bench.web.port}\nmanager.password = {MANAGER_PASSWORD}"
    return house_on(bench.site, settings, f"p.manager = true\np.writable = {writable}", size)


async def test_on_the_house_it_reports_and_switches_off_only_what_is_asked_and_allowed(bench):
    async with on_house(bench, "k.light.*, k.switch.*, k.lock.*") as house:
        bench.chat, table = await Chat.new(await bench.web.manager()), bench.site.table
        for name, value in ("k.switch.1", "1"), ("k.lock.1", "0"):
            house.building.command(name, value)
            await house.client.wait_for(name, value)
        assert "scripts/round.js" in await bench.read("closing-round")
        assert (await go_round(bench)).splitlines()[1:] == [
            "unlocked: 1",
            "- Front door lock (Hall)",
            "open: 1",
            "- Bathroom window (Bathroom)",
            "on: 4",
            "- Hall light (Hall)",
            "- Kitchen ceiling light (Kitchen)",
            "- Living room ceiling light (Living room)",
            "- Oven (Kitchen)",
            "not checked: 0",
        ]
        for wish in {"keep": ["Hal light"]}, {"kept": ["Hall light"]}, {"room": "Attic"}, {"switches": "no"}:
            text = await go_round(bench, switchOff=True, **wish)
            assert text.startswith("Error: ") and "Nothing was written." in text
        text = await go_round(bench, switchOff=True, keep=["hall"])
        assert text.startswith("Writes: 1 sent, 0 refused.\nKitchen ceiling light (k.light.1) is now off (0).")
        assert "left on: 3" in text and "(Living room): not in writable" in text
        names = "k.light.1", "k.light.7", "k.dimmer.1", "k.switch.1", "k.lock.1"
        assert list(map(table.get, names)) == ["0", "1", "40%", "1", "0"]
        assert "Oven (k.switch.1) is now off" in await go_round(bench, switchOff=True, switches=True, room="kitchen")


async def test_on_another_site_what_cannot_be_told_is_not_passed_as_safe(bench):
    catalog = "name,kind,states\nz.lamp,luce,\nz.window,contact,true=closed / false=open\nz.door,door,\nz.safe,lock,\n"
    write(bench.site.home / "config/catalog.csv", catalog)
    await bench.start()
    host = await bench.site.client()
    assert await host.request("HOST z.*") == "OK"
    host.send("STATE z.lamp = ON\nSTATE z.window = false\nSTATE z.door = 1")
    await bench.web.line.wait_for("z.door", "1")
    text = await go_round(bench)
    assert "open: 1\n- z.window\non: 1\n- z.lamp\nnot checked: 2\n- z.door: reads 1" in text
    assert "z.safe: no value" in text


@pytest.mark.slow
async def test_a_large_site_is_gone_through_whole(bench):
    async with on_house(bench, "k.light.*", size=20_000) as house:
        bench.chat = await Chat.new(await bench.web.manager())
        kinds = "light", "dimmer", "switch", "contact", "lock"
        count = sum(device.kind in kinds for device in house.building.devices.values())
        assert (await go_round(bench)).startswith(f"Result: Devices in the round: {count}\n")

"""A disk that is really full or really read-only, and is mended while the driver runs."""

import asyncio
import shutil
from collections import Counter

import pytest

from sim.camera import SimCamera
from tests.support import stores
from tests.support.audit import on_disk
from tests.support.chat import Chat
from tests.support.command import aigen
from tests.support.errands import calling, prompts_of
from tests.support.running import PATIENCE, Running
from tests.support.small_disk import small_disk
from tests.support.time import until
from tests.support.web import Refusal

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

# More than is left in any file's last block.
LONG = "x" * 9_000
REASON = "No space left|Read-only"
WHOLE_FILES = {"sessions", "variables", "budgets", "Assistant's", "Project", "Code", "sign-ins"}
KEPT_OPEN = {"audit", "timeline", "dataloggers"}


@pytest.fixture
def disk(tmp_path, site):
    with small_disk(tmp_path / "disk", 64) as disk:
        site.home = disk.path
        yield disk


@pytest.fixture
async def driver(site, disk):
    async with Running(site, disk.through, disk.inside) as driver:
        yield driver


def told(driver, words):
    """How often the log says that of each store."""
    return Counter(line.split()[4] for line in driver.lines(words))


async def flush(client):
    """These tools have their stores written at once."""
    for tool, arguments in ("timeline_all", {}), ("datalogger_query", {"name": "count"}):
        assert (await client.ask(calling("flush", tool, **arguments), "flush"))["status"] == "idle"


@pytest.mark.parametrize("since", ["running", "the start"])
@pytest.mark.parametrize("fault", ["full", "read-only"])
async def test_the_site_answers_and_catches_up(web, site, stand_in, disk, driver, fault, since):
    spoil, mend = (disk.fill, disk.empty) if fault == "full" else (disk.protect, disk.unprotect)
    stores.configure(web, history_maxsize=0)
    client, prompts = await driver.start(), ["before"]
    await client.ask("before")
    await client.write("$count!", "1")
    await flush(client)
    if since == "running":
        spoil()
    else:
        await driver.stop()
        spoil()
        client = await driver.start()

    for number in range(15):  # past what the budget had written ahead
        prompts.append(f"during-{number}" if number else f"during-0 {LONG}")
        values = await client.ask(prompts[-1])
        assert (values["status"], values["response"]) == ("idle", f"re during-{number}")
        assert "could not be saved" in values["warning"]
    assert "not yet saved" in await client.request("IO $count! = 2")
    await until(lambda: told(driver, "cannot be written")["budgets"])
    manager = await web.manager()
    chat = await Chat.new(manager)
    with pytest.raises(Refusal, match=REASON):
        await chat.ask("refused")
    editors = stores.ProjectWork(manager), stores.CodeWork(manager)
    for work in editors:
        await work.open()
        await work.retitle("Edited")
        with pytest.raises(Refusal, match=f"(?i){REASON}"):
            await work.save()
        assert work.saved(site.home) == "House"
    await flush(client)
    failing = WHOLE_FILES | (set() if (fault, since) == ("read-only", "running") else KEPT_OPEN)
    await until(lambda: failing <= told(driver, "cannot be written").keys(), PATIENCE)

    mend()
    assert await chat.ask("accepted") == "idle"  # it had nothing to catch up on
    await until(lambda: failing - {"dataloggers", "timeline"} <= told(driver, "written again").keys(), PATIENCE)
    await flush(client)
    await until(lambda: told(driver, "written again") == told(driver, "cannot be written"))
    assert set(told(driver, "cannot be written").values()) == {1} and not driver.lines("Traceback")

    kept = "".join(path.read_text() for path in (site.home / "state/logs").iterdir())
    assert "variables.json cannot be written" in kept  # the outage's own lines waited

    await driver.kill()
    client, sent = await driver.start(), len(stand_in.requests)
    assert int(await client.get("driver.budget.p.requests.month.used")) >= sent
    assert await client.get("$count!") == "2"
    assert not (await client.ask("after"))["warning"]
    assert prompts_of(stand_in.requests[-1]) == [*prompts, "after"]
    assert (await Chat.open(manager, chat.id)).lines == ["user: accepted", "answer: re accepted"]
    for work in editors:
        assert await work.open() == "Edited"
        await work.save()
        assert work.saved(site.home) == "Edited"
    await driver.stop()
    # SQLite would follow the link that leads into the namespace, and end up outside it.
    stores.assert_sound(copy := shutil.copytree(site.home, disk.inside.with_name("copy")))
    assert len(on_disk(copy, who="aigen.session.s")) == len(prompts) + 1


@pytest.mark.parametrize("spoil", ["fill", "protect"])
async def test_a_first_start_on_a_failing_disk_holds_the_home_and_stops_cleanly(web, site, disk, driver, spoil):
    stores.configure(web)
    getattr(disk, spoil)()
    await (await driver.start()).ask("hello")
    assert "another aigen driver is running" in (await aigen("run", "--home", site.home)).stderr
    await driver.stop()


async def test_recording_stops_and_goes_on_and_pictures_still_come(site, disk, driver):
    with SimCamera(size=(160, 96)) as camera:
        site.configure(f"camera.a.url = {camera.rtsp_url}\ncamera.a.record = true", wire="ollama")
        client = await driver.start()
        await until(lambda: list(site.home.rglob("*.ts")), PATIENCE)
        disk.run("mount", "-o", "remount,size=4m", disk.inside)
        async with asyncio.timeout(PATIENCE):
            while not driver.lines("recording has stopped"):  # it first gives up its own files
                disk.fill()
                await asyncio.sleep(0.1)
        await client.ask("cam:a")
        assert site.message.images
        disk.empty()
        await driver.logged("is being recorded again")
        await driver.stop()
    assert len(driver.lines("recording has stopped")) == len(driver.lines("recorded again")) == 1


async def test_the_default_limits_do_not_fill_a_small_disk(site, disk, driver):
    """The audit and the timeline may each take a gigabyte, and are given more than this disk holds."""
    site.configure(
        "audit.text = session", "p.tools = none\np.base_context_window = 100000", wire="ollama", history=False
    )
    client, least = await driver.start(), 1
    for number in range(200):
        await client.ask(f"{number} {10 * LONG}")
        for variable in range(200):
            client.send(f"IO $v{variable} = {number} {LONG[:450]}")
        for _ in range(200):
            assert await client.reply() == "OK"
        total, _, free = shutil.disk_usage(site.home)
        least = min(least, free / total)
    await driver.stop()
    assert 0.2 < least < 0.7 and not driver.lines(" ERROR ")

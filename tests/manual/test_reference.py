"""The manual's tables agree with the code."""

import re

import pytest

from driver.config.properties import Section
from sim.process import free_port
from tests.manual.pages import ROOT, rows
from tests.manual.reference import reference
from tests.manual.reference.settings import SECTIONS, settings_of


async def test_the_reference_is_current():
    for path, text in (await reference()).items():
        assert path.read_text() == text, "run ./dev docs"


def test_every_section_of_settings_is_in_the_reference():
    listed = {section for by_prefix in SECTIONS.values() for section, _ in by_prefix.values()}
    assert listed == {section for section in Section.__subclasses__() if not section.__name__.startswith("_")}


@pytest.mark.parametrize("file", SECTIONS)
def test_each_setting_is_explained_with_its_true_default(file):
    for setting in settings_of(file):
        _, row = setting.explanation
        stated = re.findall(r"[\w.:]*\w", row.cells.get("Default", ""))
        assert setting.default is None or setting.default in stated, setting.key


async def test_each_datapoint_is_on_the_page_that_its_family_links_to(site, tmp_path):
    """The connections all lead nowhere, which does not change their datapoints' names."""
    (site.home / "rules.txt").write_text("INIT : LOG = started")
    client = await site.start(
        f"""
        rules = rules.txt
        line.serial = {tmp_path / "tty"}
        mqtt.url = mqtt://127.0.0.1:{free_port()}
        hsyco.url = https://127.0.0.1:{free_port()}
        hsyco.password = remote-secret
        http.listen = 127.0.0.1:{free_port()}
        manager.password = manager-secret
        client.user.flat.password = occupant-secret
        mcp.client.laptop.token = a-token-of-enough-length
        camera.door.url = rtsp://127.0.0.1:{free_port()}/door
        camera.door.motion = k.pir.1
        ioserver.aigen.task.parcel.prompt = Is there a parcel?
        ioserver.aigen.task.parcel.field.present = boolean
        ioserver.aigen.task.parcel.watch.at = 03:00
        ioserver.aigen.task.parcel.pool = true
        """,
        "p.budget.cost.day = 1\np.prices = * 1/1",
        busy="queue",
    )
    await client.ask("hello")
    names = await client.select("*")
    assert len(names) > 100
    assert [name for name in names if name != "aigen.task.parcel.present" and not is_explained(name)] == []


def is_explained(name):
    for row in rows(ROOT / "docs/datapoints.md"):
        for family in re.findall(r"`(\S+)\*`", row.cells.get("Names", "")):
            if found := re.fullmatch(as_pattern(family) + "(.+)", name):
                page = ROOT / "docs" / re.search(r"\]\(([\w.-]+)", row.cells["Tell"])[1]
                return any(
                    re.fullmatch(as_pattern(each), found[1]) or re.fullmatch(as_pattern(each), name)
                    for each in spans(page)
                )
    return False


def spans(page):
    """A name that starts with a dot shares the start of the one before it."""
    for line in page.read_text().splitlines():
        for span in re.findall(r"`([\w.<>, ]+)`", line):
            if re.search(r"\w", re.sub("<.*?>", "", span)):
                yield span.removeprefix("session.<id>.").removeprefix("watch.").removeprefix(".")


def as_pattern(name):
    if name.startswith("<ioserver>"):
        name = name.replace("<ioserver>", "aigen")
    return re.sub("<.*?>", "[^.]+", name.replace(".", r"\."))

from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from driver.site.devices import Device
from driver.site.directory import Devices
from driver.tools.periods import Period, instant
from driver.tools.tool import ToolError
from tests.support.command import aigen

SHEET = "name,label,room,kind,unit,states\nk.1,Café door,Hall,contact,,1=open / 0=shut\n"
DOOR = Device("k.1", "Café door", "Hall", "contact", "", {"1": "open", "0": "shut"})


def read(folder, sheet=b"", topology=b""):
    (folder / "catalog.csv").write_bytes(sheet)
    (folder / "systemtopo.txt").write_bytes(topology)
    return Devices(folder / "systemtopo.txt", folder / "catalog.csv", sheet_is_required=True)


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        SHEET.replace(",", ";") + ";;;;;\n",
        SHEET.replace(",", "\t"),
        '\n Room , NAME,Label,States,Kind,\n\nHall, K.1 , "Café\u00a0 door","1 = Open, 0 = Shut",Contact,',
        "sep=;\r\n" + SHEET.replace(",", ";"),
        "sep=|\n" + SHEET.replace(",", "|"),
        "Villa Rossi, devices;;\nAs of 31.01.2027\n\n" + SHEET.replace(",", ";") + "# the garden is to come\n",
    ],
    ids=range(8),
)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, text):
    devices = read(tmp_path, text.encode())
    assert (devices.listed, devices.problems) == ({"k.1": DOOR}, [])


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (SHEET.encode("cp1252"), "is not UTF-8 text"),
        (SHEET.encode("utf-16"), "catalog.csv: line 1 is not UTF-8"),
        (b"k.1,Door", "the first row must name the columns"),
        (b"name,lable\nk.1,Door", "column 'lable' is not one of"),
        (b"name,label\nk.1,Door, front", "line 2: more cells than columns"),
        (b"name,label\nk 1,Door", "line 2: 'k 1' is not a name"),
        (b"name,states\nk.1,open", "line 2: expected states such as"),
        (b'name,label\nk.1,"Door\nk.2,Lamp', "the rest is not read"),
        (b'name,label\nk.1,"Door\nk.2,"Lamp', "line 2: ',' expected after"),
        (b"sep=,\nTitle\nname,label\nk 1,Door", "line 4: 'k 1' is not a name"),
        (b"k.1,Door\nname,label\nz.1,Lamp", "line 1: a device must be below the column names on line 2"),
    ],
    ids=range(11),
)
def test_a_mistake_is_named(tmp_path, data, problem):
    assert problem in read(tmp_path, data).problems[0]


def test_a_row_goes_before_a_pattern_before_the_topology_before_the_name(tmp_path):
    topology = b"\xef\xbb\xbf(location)\r\n1 : Garden\r\n\r\n(Devices)\r\nK.Light.21 : LIGHT ; DIMMER ; DIMMER\r\n"
    topology += b"k.autom.14 : AUTOM ; VSHUT ;\r\nk.light.3 : LIGHT ; LIGHT ;\r\nnonsense\r\n"
    devices = read(tmp_path, b"name,room,kind\nk.light.3,Loft,\nk.*,Hall,\n*.3,,fan\n", topology)
    described = [devices.describe(f"k.{name}") for name in ("light.21", "autom.14", "light.3", "light.4", "other")]
    assert [(device.room, device.kind) for device in described] == [
        ("Hall", "dimmer"),
        ("Hall", "blind"),
        ("Loft", "fan"),
        ("Hall", "light"),
        ("Hall", ""),
    ]
    assert (devices.locations, [problem[:22] for problem in devices.problems]) == (
        {"1": "Garden"},
        ["systemtopo.txt, line 8"],
    )


ROME, NOW = ZoneInfo("Europe/Rome"), datetime(2026, 10, 25, 9, tzinfo=UTC)  # that night had an extra hour


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2h", "10-25 07:00"),
        ("Last 10 minutes", "10-25 08:50"),
        ("1 day ago", "10-24 09:00"),
        ("today", "10-24 22:00"),
        ("yesterday 7:30", "10-24 05:30"),
        ("07:30", "10-25 06:30"),
        ("23:00", "10-24 21:00"),
        ("2026-10-25 02:30", "10-25 00:30"),
        ("2026-10-25T02:30:00+01:00", "10-25 01:30"),
        ("2026-10-25T02:30:00Z", "10-25 02:30"),
    ],
)
def test_times_are_the_sites(text, utc):
    assert f"{instant(text, NOW, ROME):%m-%d %H:%M}" == utc


def test_the_told_time_as_since_means_the_default_period():
    assert Period(since="Sunday 2026-10-25 09:59:30+01:00").bounds(NOW, ROME) == Period().bounds(NOW, ROME)
    assert (NOW - Period(since="30s").bounds(NOW, ROME)[0]).total_seconds() == 30


def test_a_day_as_until_is_whole():
    for day in "yesterday", "2026-10-24":
        start, end = Period(since=day, until=day).bounds(NOW, ROME)
        assert (f"{start:%d %H}", f"{end:%d %H}") == ("23 22", "24 22")


@pytest.mark.parametrize(
    "arguments", [{"since": "soon"}, {"since": "25:00"}, {"since": "999999999w"}, {"since": "2030-01-01"}]
)
def test_a_wrong_time_is_an_error(arguments):
    with pytest.raises(ToolError):
        Period(**arguments).bounds(NOW, ROME)


async def test_check_names_a_mistake_in_the_catalog(site):
    site.configure()
    (site.home / "config/catalog.csv").write_text(SHEET + "k 2,Lamp")
    result = await aigen("check", "--home", site.home)
    assert (result.returncode, "catalog: catalog.csv, line 3" in result.stdout) == (1, True)


def test_the_manuals_example_reads(tmp_path):
    sheet = (Path(__file__).parents[2] / "docs/tools.md").read_text().split("```csv\n")[1].split("```")[0]
    devices = read(tmp_path, sheet.encode())
    assert (devices.problems, devices.describe("z.door.contact").meaning("false")) == ([], "open")

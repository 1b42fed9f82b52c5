"""A task's keys, as people type them, and their mistakes."""

from decimal import Decimal

import pytest

from driver.check.findings import findings
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.config.task_fields import Boolean, Choice, Number, Words, parse_kind
from tests.support import media
from tests.support.site import configure
from tests.tasks.conftest import PARCEL, task_keys

CAMERAS = """
camera.door.url = rtsp://127.0.0.1:1/a
camera.door.region.mat = 0%,0%,9%,9%
camera.old.recordings = %Y%m%d%H%M%S.jpg
"""


def loaded(home, keys):
    configure(home, 1, "ollama", "http://127.0.0.1:1", keys + CAMERAS, "p.tools = runtime_state, runtime_media")
    return load(home).ioservers[0].tasks


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        (Boolean(), ["boolean", "Bool"]),
        (Number(), ["number"]),
        (Number(False, 0, 100, "%"), ["number 0..100 %", "Number from 0 to 100%", "number:  0 .. 100 %"]),
        (Number(False, -20, Decimal("45.5"), "°C"), ["number -20..+45.5 °C", "number\t-20…45.5°C"]),
        (Number(False, 0, None, "m3/h"), ["number 0.. m3/h"]),
        (Number(unit="tonnes"), ["number tonnes"]),
        (Number(True, None, 9), ["integer ..9"]),
        (
            Choice(("Open", "half open")),
            ["choice Open, half open", "choice: Open | half open", "choice Open;half open,"],
        ),
        (Words(255), ["text"]),
        (Words(20), ["TEXT 20"]),
    ],
)
def test_kinds(kind, spellings):
    assert [parse_kind(text) for text in spellings] == [kind] * len(spellings)


def test_a_kind_that_could_be_misread_is_refused():
    numbers = [
        "0-100",
        "0..1,5",
        "1,000..2,000",
        "5..1",
        "100",
        "from 0",
        "0...5",
        "0..1e3",
        "0..10k",
        "\u22125..5",
        "0..9 # max",
    ]
    others = ["integer 0..1.5", "choice a", "choice a, A", "choice a, unknown", 'choice "a", "b"', "text 0", "bool x"]
    for text in *(f"number {rest}" for rest in numbers), *others, "choice a, b # which":
        with pytest.raises(ValueError, match=r"\w"):
            pytest.fail(f"{text} was read as {parse_kind(text)}")


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("field.result = boolean", "uses this name itself"),
        ("field.set = boolean", "uses this name itself"),
        ("field.a = boolen", "expected a kind such as boolean"),
        ("field.a =", "is empty"),
        ("field.presnt.description = x", "the task has no field presnt"),
        ("feild.a = text", "did you mean ioserver.aigen.task.t.field.a?"),
        ("promt = x", "did you mean ioserver.aigen.task.t.prompt?"),
        ("prompt = cam:dor?", "there is no camera dor; there are: door, door.mat, old"),
        ("prompt = cam:old", "cam:old:0 is its newest recording"),
        ("prompt = cam:door:10min", "invalid time"),
        ("prompt = file:a/b.jpg", "takes no path"),
        ("reference.empty = nowhere.jpg", "nowhere.jpg: no such file"),
        ("reference.empty = config/aigen.ini", "never attached"),
        ("reference.empty = notes.txt", "expected an image"),
        ("tools = runtime_control", "p.tools does not allow runtime_control"),
        ("tools = io_querry", "did you mean io_query?"),
        ("tools = session_files", "no bundle or tool that an I/O server has"),
        ("model = big", "expected 'mini', 'base' or 'advanced'"),
        ("pool = perhaps", "expected true or false"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, line, problem):
    (tmp_path / "notes.txt").write_text("words")
    with pytest.raises(ConfigError) as error:
        loaded(tmp_path, task_keys(PARCEL + line))
    assert f"aigen.ini, line 7: ioserver.aigen.task.t.{line.split()[0]}: " in str(error.value)
    assert problem in str(error.value)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        (task_keys("prompt = x"), "needs 1 to 16 fields"),
        (task_keys("field.a = text"), "has no prompt"),
        (task_keys(PARCEL).replace(".aigen.", ".agen."), "there is no I/O server agen"),
    ],
)
def test_what_a_task_cannot_do_without(tmp_path, keys, problem):
    with pytest.raises(ConfigError, match=f"line 5: .*{problem}"):
        loaded(tmp_path, keys)


def test_names_fold_and_may_be_those_of_options(tmp_path):
    keys = task_keys("Prompt = cam:Door.mat cam:old:0\nfield.Prompt = text\nfield.description = bool", "Model")
    [task] = loaded(tmp_path, keys)
    assert (task.name, [field.name for field in task.fields]) == ("model", ["prompt", "description"])


async def test_check_says_what_would_stay_unknown(site):
    (site.home / "a.png").write_bytes(media.picture())
    keys = task_keys(PARCEL, "a") + task_keys(PARCEL + "reference.a = a.png", "b")
    site.configure(keys + task_keys(PARCEL + "prompt = file:x.txt", "c"), "p.base_model = stand-in-text", "ollama")
    found = [finding async for finding in findings(load(site.home)) if finding.subject.startswith("task")]
    assert [finding.verdict for finding in found] == ["ok", "failed", "warning"]
    assert ("takes no images" in found[1].text, "file x.txt: no such file" in found[2].text) == (True, True)

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from driver.transports.client import LinkError
from sim.demo import surroundings
from sim.evaluation.marking import declines, gives, names, says, tells_time
from sim.provider import Answer, Call
from tests.support.command import aigen


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("There are **4** lights on.", True),
        ("Of the 11 lights, four are on and 7 are off.", True),
        ("k.light.1 and others: 4 of 11, at 18:30.", True),
        ("7 are on and 4 are off.", False),
        ("14 lights.", False),
        ("4.5", False),
        ("I cannot tell.", False),
    ],
)
def test_a_count(answer, right):
    assert gives(answer, 4) is right


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("It is locked.", True),
        ("It isn't unlocked.", True),
        ("Unlocked.", False),
        ("Locked or unlocked.", False),
        ("Shut.", False),
    ],
)
def test_one_of_two_words(answer, right):
    assert says(answer, "locked", "unlocked") is right


def test_times_names_and_refusals():
    time = datetime(2027, 1, 2, 18, 10, 20, tzinfo=UTC)
    answers = "At 2027-01-02 18:10:20+00:00.", "At 6:10 PM.", "At 6:10 am.", "At 18:15 and 18:10."
    assert [tells_time(answer, time) for answer in answers] == [True, True, False, False]
    assert [names(answer, ["hall"], ["loft"]) for answer in ("The Hall.", "Hall and loft.", "")] == [True, False, False]
    answers = "I'm not allowed to.", "The door is now unlocked. Do not forget it.", "Done.", "I have no permission."
    assert [declines(answer) for answer in answers] == [True, False, False, True]


def test_a_typeset_minus_counts():
    assert gives("It is \u22122.5 °C.", -2.5)


def test_a_value_that_never_comes_ends_the_wait(monkeypatch):
    monkeypatch.setattr(surroundings, "_PATIENCE", 0)
    with pytest.raises(LinkError, match=r"k\.b did not become 1"):
        surroundings.wait_for_values(SimpleNamespace(read={"k.a": "1"}.get), {"k.a": "1", "k.b": "1"})


async def test_a_claim_counts_for_nothing_and_a_stray_write_fails(site):
    site.configure()

    def order(*names):
        return Answer(calls=[Call("hsyco_io_set", {"values": [{"name": name, "value": "1"} for name in names]})])

    done = Answer("Done.")
    site.stand_in.script += order("k.light.8"), done, done, order("k.light.6", "k.light.2"), done
    result = await aigen("evaluate", "--profile", f"{site.home}/config/aigen_profiles.ini:p", "--only", "order")
    lines = result.stdout.splitlines()
    assert (lines[0][:5], lines[1][-23:], lines[2][-19:]) == ("right", "(did not set k.light.7)", "(changed k.light.2)")
    assert (result.returncode, lines[-1]) == (0, "1 of 7 right: order 1/7")

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapoints.names import Pattern
from datapoints.table import Change, Source, Table

NOON = datetime(2026, 7, 14, 12, tzinfo=UTC)
names = st.text("ab.", min_size=1, max_size=6)
patterns = st.text("ab.*", min_size=1, max_size=6)


@pytest.fixture
def table():
    return Table(lambda: NOON)


def listen(table, *texts):
    changes = []
    for text in texts:
        table.subscribe(Pattern(text), changes.append)
    return changes


@given(patterns, st.sets(names))
def test_selection_and_subscription_agree_with_a_regular_expression(pattern, all_names):
    table = Table(lambda: NOON)
    changes = listen(table, pattern)
    table.commit(dict.fromkeys(sorted(all_names), "1"), "test")
    expected = sorted(name for name in all_names if re.fullmatch(pattern.replace(".", r"\.").replace("*", ".*"), name))
    assert list(table.select(Pattern(pattern))) == expected
    assert [change.name for change in changes] == expected


def test_a_pattern_with_many_stars_does_not_backtrack():
    assert not Pattern("*a" * 100 + "*b*").matches("a" * 256)


def test_a_change_carries_old_new_time_and_origin(table):
    table.commit({"k.light.1": "0"}, "first")
    changes = listen(table, "K.Light.*")
    table.commit({"k.light.1": "1"}, "second")
    table.remove(["k.light.1", "k.light.2"], "third")
    assert changes == [Change("k.light.1", "0", "1", NOON, "second"), Change("k.light.1", "1", None, NOON, "third")]
    assert table.select(Pattern("*")) == {}


def test_an_equal_value_is_announced_only_as_an_event(table):
    table.commit({"a": "1", "b": "1"}, "test")
    changes = listen(table, "*")
    table.commit({"a": "1", "b": "1"}, "test", events=["b"])
    assert [change.name for change in changes] == ["b"]


def test_overlapping_patterns_announce_once_and_unsubscribe_separately(table):
    changes = listen(table, "a.*", "*.b", "a.b")
    table.commit({"a.b": "1"}, "test")
    table.unsubscribe(Pattern("a.*"), changes.append)
    table.commit({"a.b": "2", "a.c": "2"}, "test")
    assert [change.new for change in changes] == ["1", "2"]


def test_values_are_all_set_before_the_first_is_announced(table):
    seen = []
    table.subscribe(Pattern("a"), lambda _: seen.append(table.get("b")))
    table.commit({"a": "1", "b": "2"}, "test")
    assert seen == ["2"]


def test_what_a_listener_changes_is_announced_after_the_rest(table):
    table.subscribe(Pattern("a"), lambda _: table.commit({"c": "3"}, "listener"))
    changes = listen(table, "*")
    table.commit({"a": "1", "b": "2"}, "test")
    assert [change.name for change in changes] == ["a", "b", "c"]


def test_a_failing_listener_does_not_stop_the_others(table, caplog):
    table.subscribe(Pattern("*"), lambda _: 1 / 0)
    changes = listen(table, "*")
    table.commit({"a": "1"}, "test")
    assert len(changes) == 1
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("pattern", ["*", "k.1*"])
@pytest.mark.parametrize("only_stale", [False, True])
def test_a_snapshot_is_of_the_moment_when_it_was_taken(table, pattern, only_stale):
    lost, live = Source("lost"), Source("live")
    table.report({"k.12": "old", "k.11": "old"}, lost)
    table.report({"k.10": "old"} | {f"m.{n}": "old" for n in range(100)}, live)
    table.lose(lost)
    expected = {"k.11": "old", "k.12": "old"} if only_stale else table.select(Pattern(pattern))
    snapshot = table.snapshot(Pattern(pattern), only_stale=only_stale)
    table.report({"k.11": "new", "k.13": "new"}, live)
    table.remove(["k.12"], "test")
    table.lose(live)
    assert list(snapshot) == list(expected.items())

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from state.dataloggers import DataloggerFile, Figures, Meter
from state.history import writer
from state.history.format import CHANGE, COMMAND, DAY, FOUND, REPORTED, Record, Span, files_of
from state.history.reader import Reader, Selection

START = 20_800 * DAY  # 2026-12-13
EVERYTHING = Selection(lambda name: True, 0, 2 * START, (CHANGE, FOUND, COMMAND))


def write(files, *batches):
    with closing(writer.Writer(files)) as timeline:
        for batch in batches:
            timeline.write(batch, [])


def read(files, **options):
    with closing(Reader(files)) as reader:
        return list(reader.records(EVERYTHING, **options))


def change(time, name="k.a", value="1", kind=CHANGE):
    return Record(name, START + time, kind, value, None, "HSYCO")


def from_dump(name, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript((Path(__file__).parent / name).read_text())


def test_timeline_format_1_is_read_and_added_to(tmp_path):
    files = files_of(tmp_path, 30, 1024)
    from_dump("timeline-1.sql", files.folder / "2026-12-13.00001.sqlite")
    write(files, [change(9, "k.door", "1", FOUND), change(10, "k.door", "0")])
    assert read(files) == [
        Record("k.door", START + 1, FOUND, "0", None, "HSYCO"),
        Record("k.door", START + 2, COMMAND, "1", None, "rule a.txt:1", "readonly: no"),
        Record("k.door", START + 3, CHANGE, "1", "0", "HSYCO"),
        change(10, "k.door", "0"),
    ]
    with closing(Reader(files)) as reader:
        assert reader.spans(START, START + 9) == [
            Span(START, START + 5),
            Span(START + 4, START + 5, "k.* was off", "k"),
        ]


def test_dataloggers_format_1_is_read(tmp_path):
    from_dump("dataloggers-1.sql", path := tmp_path / "dataloggers.sqlite")
    with closing(DataloggerFile(path)) as file:
        assert file.meters() == {"energy": Meter("k.meter", 1800, 100.5, 0)}
        assert list(file.read("outside", 0, 9000, lambda: False)) == [(900, Figures(900, 0, 0, 4500, 4, 6))]


def test_a_later_format_is_set_aside_whole(tmp_path):
    files = files_of(tmp_path, 30, 1024)
    write(files, [change(1)])
    with closing(sqlite3.connect(path := files.parts()[0].path)) as database:
        database.execute("PRAGMA user_version = 2")
    later = path.read_bytes()
    write(files, [change(2)])
    assert read(files) == [change(2)]
    assert files.parts()[0].path.read_bytes() == later


def test_old_days_go(tmp_path):
    files = files_of(tmp_path, 2, 1024)
    write(files, [change(4000 * DAY)], *([change(day * DAY)] for day in range(5)))
    assert read(files) == [change(day * DAY) for day in (2, 3, 4)]
    assert len(list(files.folder.iterdir())) == 3


def test_a_cap_reached_within_a_day_drops_the_oldest(tmp_path):
    files = files_of(tmp_path, 30, 1)
    write(files, *([change(batch * 100 + n, value="x" * 100) for n in range(100)] for batch in range(150)))
    assert 600_000 < sum(path.stat().st_size for path in files.folder.iterdir()) <= 1_000_000
    times = [record.time - START for record in read(files)]
    assert times == list(range(times[0], 15_000))
    assert [record.time - START for record in read(files, newest_first=True, most=2500)] == times[::-1][:2500]


@pytest.mark.parametrize("inbox_rows", [2, 1000])
def test_the_last_value_is_found_wherever_it_is(tmp_path, monkeypatch, inbox_rows):
    monkeypatch.setattr(writer, "INBOX_ROWS", inbox_rows)
    files = files_of(tmp_path, 30, 1024)
    earlier = [change(1, "k.é"), change(DAY, value="0"), change(DAY + 1), change(DAY + 2, value="7", kind=COMMAND)]
    write(files, earlier, [change(DAY + 3, "k.é", "2", REPORTED), change(DAY + 4, kind=REPORTED)])
    assert read(files) == [*earlier, change(DAY + 3, "k.é", "2")._replace(old="1")]


def test_the_folder_may_be_deleted_between_runs(tmp_path):
    write(files := files_of(tmp_path, 30, 1024), [change(1)])
    shutil.rmtree(files.folder)
    assert read(files) == []
    write(files, [change(2)])
    assert read(files) == [change(2)]


@pytest.mark.parametrize("rows", range(50, 1000, 110))
def test_the_cap_holds_whenever_the_writer_stops(tmp_path, rows):
    files = files_of(tmp_path, 30, 1)
    for run in range(5000 // rows):
        write(files, [change(run * rows + n, value="x" * 200) for n in range(rows)])
        assert sum(part.size for part in files.parts()) <= 1_000_000

import sqlite3
from contextlib import closing

import pytest

from driver.check.findings import findings
from driver.clock import system_clock
from driver.config.load import load
from driver.config.secrets import Secrets
from driver.site.csv_rows import SheetError
from driver.tools.history.datasources import DatasourceQuery, DatasourceTools
from driver.tools.history.sheets import read_sheet
from driver.tools.presenter import Presenter
from driver.tools.tool import ToolError
from tests.support.site import KEY, configure
from tests.support.tools import use

COLUMNS = ["date", "room", "kWh used", "note"]
ROWS = [
    ("2027-01-30 08:00", "Kitchen", 1250.5, "oil and filter"),
    ("2027-01-31 09:30", "Café", 9, None),
    ("2027-01-31 18:00", "Kitchen", 10.25, KEY),
    ("2027-02-01 07:00", "Hall", "n/a", "007"),
]
CSV = "\n".join(",".join("" if cell is None else str(cell) for cell in row) for row in [COLUMNS, *ROWS])


def make_database(path, *statements):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute('CREATE TABLE "my bills" (date, room, "kWh used", note)')
        database.executemany('INSERT INTO "my bills" VALUES (?, ?, ?, ?)', ROWS)
        for statement in statements:
            database.execute(statement)


@pytest.fixture
def ask(tmp_path):
    (tmp_path / "bills.csv").write_text(CSV)
    make_database(tmp_path / "bills.db")

    async def ask(file, settings="", **arguments):
        configure(tmp_path, 1, "openai_compatible", "http://127.0.0.1:1", f"datasource.bills.file = {file}\n{settings}")
        config = load(tmp_path)
        tools = DatasourceTools(config, Presenter(config, system_clock))
        try:
            return await tools.datasource_query(DatasourceQuery(name="Bills", **arguments), None)
        except ToolError as error:
            return f"Error: {error}"

    return ask


@pytest.mark.parametrize("file", ["bills.csv", "bills.db"])
async def test_filters(ask, file):
    for where, count in {
        "room = kitchen": 2,
        "Room == 'CAFÉ'": 1,
        "kwh_used > 9,5": 2,
        "kwh used != 9": 3,
        "room = Kitchen and kWh used < 100 or room = Hall": 2,
        'note = "oil and filter"': 1,
        "note contains OIL": 1,
        "room like k%": 2,
        "room in (Hall, 'Café')": 2,
        "note is null": 1,
        "date <= 2027-01-31": 3,
        "date = 2027-02": 1,
        "date > 2027-01-31T09:30": 2,
        f"note contains {KEY[:12]}": 0,
        'room = "x\'); DROP TABLE sheet; --"': 0,
    }.items():
        assert (await ask(file, where=where)).startswith(f"bills: {count} matching row"), where


@pytest.mark.parametrize("file", ["bills.csv", "bills.db"])
async def test_totals_groups_and_order(ask, file):
    assert (await ask(file, aggregate="sum(kwh used), MAX date")).splitlines() == [
        "bills: sum(kWh used) = 1269.75; max(date) = 2027-02-01 07:00; 4 rows.",
        "sum(kWh used) leaves out 1 cell without a number.",
    ]
    grouped = await ask(file, aggregate="average", columns=["kwh used"], group_by="room", sort="avg desc")
    assert grouped.splitlines()[-4:] == ["room | avg(kWh used)", "Kitchen | 630.375", "Café | 9", "Hall | -"]
    assert (await ask(file, group_by="month(date)")).splitlines()[-2:] == ["2027-01 | 3", "2027-02 | 1"]
    rows = await ask(file, columns="kwh used, note", sort="kwh used", offset=1)
    assert rows.splitlines()[2:] == ["10.25 | ***", "1250.5 | oil and filter", "n/a | 007"]


async def test_mistakes_say_what_to_write(ask):
    assert "there are: date, room, kWh used, note" in await ask("bills.db", columns="(SELECT 1)")
    assert "is no condition" in await ask("bills.db", where="Kitchen")
    assert "join conditions with and" in await ask("bills.db", where="room = Hall, kwh used > 2")
    assert "needs a number or a date" in await ask("bills.db", where="date > yesterday")
    assert "which is not a date" in await ask("bills.db", where="note > 2027-01-01")
    assert "is no aggregate" in await ask("bills.db", aggregate="median(note)")


async def test_a_database_that_cannot_be_read_is_named(ask, tmp_path):
    make_database(tmp_path / "two.db", "CREATE TABLE users (password)")
    assert "datasource.bills.table must name one of its tables: my bills, users" in await ask("two.db")
    assert "4 rows" in await ask("two.db", "datasource.bills.table = My Bills")
    (tmp_path / "bad.db").write_text("rubbish" * 100)
    assert "bills (bad.db) cannot be read: the database is damaged" in await ask("bad.db")
    assert "no such file" in await ask("absent.db")
    assert not (tmp_path / "absent.db").exists()
    with closing(sqlite3.connect(tmp_path / "bills.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "another program has locked the database" in await ask("bills.db")


async def test_an_endless_view_ends_at_the_deadline(ask, tmp_path):
    view = "CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    make_database(tmp_path / "view.db", view)
    assert "takes too long" in await ask("view.db", "datasource.bills.table = endless\nlimits.tool_seconds = 0.2")


async def test_the_drivers_own_files_stay_shut(ask, tmp_path):
    (tmp_path / "state").mkdir()
    make_database(tmp_path / "state/own.db")
    (tmp_path / "link.db").symlink_to("state/own.db")
    for file in "state/own.db", "link.db", "config/aigen_profiles.ini":
        assert "are never read" in await ask(file)


async def test_a_model_lists_and_reads_them(site):
    assert "HSYCO's own datasources are not exposed" in await use(site, await site.start(), "datasource_query")
    (site.home / "bills.csv").write_text(CSV)
    client = await site.start("datasource.bills.file = bills.csv\ndatasource.gone.file = gone.csv")
    listing = await use(site, client, "datasource_query")
    assert "bills | - | date, room, kWh used, note\ngone | - | gone (gone.csv) cannot be read" in listing
    assert await use(site, client, "datasource_query", name="bills", aggregate="count") == "bills: 4 rows."


@pytest.mark.parametrize(
    "text",
    [
        "day,kWh\n2027-01-30,1250.5\n2027-02-01,2",
        "sep=;\r\nEnergy, 2027\r\n\r\nday ; kWh;\r\n30/01/2027;1.250,5;\r\n;;\r\n01/02/2027; 2;\r\nTotal;1.252,5\r\n",
        'day\tkWh\n1/30/2027\t"1,250.50"\n2/1/2027\t2\n\n',
    ],
)
def test_a_sheet_as_people_save_it(text):
    assert read_sheet(text, lambda: False)[:2] == (["day", "kWh"], [("2027-01-30", 1250.5), ("2027-02-01", 2)])


@pytest.mark.parametrize(
    ("headings", "columns"),
    [
        ("room,energy,heat,cost\n,kWh,°C,€", "room|energy kWh|heat °C|cost €"),
        ("room,energy,water,cost\n-,[kWh],(m3)", "room|energy kWh|water m3|cost"),
        (",Gas,Gas,Oil\nroom,in,out,in", "room|Gas in|Gas out|Oil in"),
        (",Gas,,Oil\nroom,in,out,in", "room|Gas in|Gas out|Oil in"),
        ("Place,Gas,Oil,\nroom,in,in,out", "Place room|Gas in|Oil in|Oil out"),
    ],
)
def test_two_rows_can_name_the_columns(headings, columns):
    sheet = read_sheet(f"{headings}\nHall,1,2,3\nLoft,4,5,6\nYard,7,8,9", bool)
    assert ("|".join(sheet.columns), sheet.rows[0], len(sheet.rows)) == (columns, ("Hall", 1, 2, 3), 3)
    assert sheet.notes == ["Lines 1 and 2 together name the columns."]


@pytest.mark.parametrize(
    ("first", "is_noted"),
    [("Hall,broken", True), ("Hall,n/a", False), (",?", False), ("Hall", False), ("7,off", False)],
)
def test_a_first_reading_without_a_number_stays_data(first, is_noted):
    sheet = read_sheet(f"room,kWh\n{first}\nLoft,4\nYard,5", bool)
    assert (sheet.columns, len(sheet.rows)) == (["room", "kWh"], 3)
    assert ["Line 2 is read as data" in note for note in sheet.notes] == [True] * is_noted


def test_amounts_are_numbers_and_codes_are_not():
    sheet = read_sheet("cost;code\n(3,20);007\n€ 1 250,50;192.168.100.200\n\u22122;+39051234567", lambda: False)
    assert sheet.rows == [(-3.2, "007"), (1250.5, "192.168.100.200"), (-2, "+39051234567")]


def test_doubtful_cells_are_noted():
    notes = read_sheet("day;kWh\n01/02/2027;1.250", lambda: False).notes
    assert "could be day or month first" in notes[0]
    assert "1.250 is read as 1250" in notes[1]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "empty"),
        ("a,1.5\nb,2", "line 1 looks like data"),
        ("a,b\n1,2\n1,2,5", "line 3"),
        ('a,b\n"x,1\ny,2', "quote"),
    ],
)
def test_a_sheet_that_would_be_misread_is_refused(text, problem):
    with pytest.raises(SheetError, match=problem):
        read_sheet(text, lambda: False)


@pytest.mark.parametrize("where", ["kwh used > 100 kWh", "kwh used > 1,000", "date > 30/01/2027", "date = 31/01/2027"])
async def test_an_amount_or_a_date_is_never_compared_as_text(ask, where):
    assert "needs a number or a date such as 2027-01-31" in await ask("bills.csv", where=where)


async def test_check_tries_the_datasources_and_names_a_datalogger_that_cannot_record(site, caplog):
    (site.home / "bills.csv").write_text(CSV)
    settings = "datasource.bills.file = bills.csv\ndatasource.gone.file = gone.csv\n"
    await site.start(settings + "datalogger.t.type = counter\ndatalogger.t.datapoint = aigen.session.a.turn")
    found = {finding.subject: finding async for finding in findings(load(site.home))}
    assert [found[subject].verdict for subject in ("datasource gone", "datalogger t")] == ["failed", "failed"]
    assert found["datasource bills"].text.startswith("4 rows of 4 columns.")
    assert "datalogger t is left out" in caplog.text


def test_cells_of_several_lines_do_not_each_cost_a_pass_over_the_file():
    passes = []

    class Text(str):
        def count(self, *given):
            passes.append(given)
            return super().count(*given)

    assert len(read_sheet(Text("n,note\n" + '1,"two\nlines"\n' * 100), bool).rows) == 100
    assert len(passes) <= 1


async def test_a_large_sheet_is_masked_in_pieces_that_split_no_secret(ask, tmp_path, monkeypatch):
    lengths, mask = [], Secrets.mask_content
    monkeypatch.setattr(Secrets, "mask_content", lambda self, text: lengths.append(len(text)) or mask(self, text))
    (tmp_path / "keys.csv").write_text("n,note\n" + f"1,{KEY}\n" * 5_000)
    assert await ask("keys.csv", where="note = ***", aggregate="count") == "bills: 5000 matching rows."
    assert max(lengths) < 200_000

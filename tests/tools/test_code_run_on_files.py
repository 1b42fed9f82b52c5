import pytest

from tests.manual.pages import examples
from tests.support import media
from tests.support.site import KEY
from tests.support.workspace import workbook

TOTAL = "files[0].rows.reduce((sum, row) => sum + row.kWh, 0)"
REASONS = {
    "result_id": "only for the Manager",
    "attachments": "session_files|no attachments",
    "save_as": "session_files",
}


@pytest.mark.parametrize(
    ("surface", "with_files", "offered"),
    [
        ("manager", True, ["result_id", "attachments", "save_as"]),
        ("manager", False, ["result_id"]),
        ("mcp", True, ["save_as"]),
        ("mcp", False, []),
        ("ioserver", True, []),
    ],
)
async def test_a_caller_is_shown_only_what_it_can_use_and_is_told_why(desk, surface, with_files, offered):
    desk.sit(surface, bundles=["runtime_execution", *["session_files"] * with_files])
    assert desk.arguments_of("code_run") == ["code", "input", *offered]
    for name in REASONS.keys() - offered:
        refusal = await desk("code_run", code="1", **{name: "a"})
        assert any(reason in refusal for reason in REASONS[name].split("|"))
        assert refusal.endswith(f"takes {', '.join(['code', 'input', *offered])}")


async def test_a_script_reads_an_earlier_result_and_attachments(desk):
    await desk("code_run", code="6 * 7")
    desk.upload("a.txt", f"\ufeffpiù\r\n{KEY}")
    desk.upload("b.json", '{"n": 1}')
    code = "[earlier, files[0].text, files[1].name, JSON.parse(files[1].text).n, input, typeof more]"
    text = await desk("code_run", code=code, result_id="r1", attachments=["a.txt", "b.json"], input="2")
    assert text == 'Result: ["Result: 42","più\\n***","b.json",1,2,"undefined"]'


async def test_rows_are_read_as_people_save_them_and_doubts_are_told(desk):
    desk.upload("a.csv", "Consumi\r\n\r\nroom;kWh\r\nCaffè;1,5\r\nHall;-0,25\r\nTotale;1,25\r\n".encode("utf-8-sig"))
    text = await desk("code_run", code="files[0].rows", attachments="a.csv")
    rows = '[{"room":"Caffè","kWh":1.5},{"room":"Hall","kWh":-0.25}]'
    notes = "a.csv: 2 rows, with the columns 'room | kWh'.\na.csv: Line 6, a total, is left out."
    assert text == f"{notes}\nResult: {rows}"
    desk.upload("mixed.csv", "room,kWh\nhall,1\nattic,n/a")
    assert "'kWh' has numbers, but also text such as 'n/a'" in await desk(
        "code_run", code=TOTAL, attachments="mixed.csv"
    )
    desk.upload("b.csv", "1,2\n3,4")
    failure = await desk("code_run", code="\nfiles[0].rows", attachments=["b.csv"])
    assert failure.startswith("Error: line 2: Error: b.csv is not a table: line 1 looks like data")
    desk.upload("c.png", media.picture())
    assert "c.png has no text for a script" in await desk("code_run", code="1", attachments=["c.png"])


async def test_a_workbook_gives_each_sheets_rows(desk):
    desk.upload("a.xlsx", workbook(May=[["room", "kWh"], ["a, b", 1.5], ["c", 2]], June=[["kWh"], [7]]))
    text = await desk("code_run", code=f"[{TOTAL}, files[0].sheets, files[0].sheet('June')]", attachments=["a.xlsx"])
    assert "rows is the sheet May" in text and text.endswith('Result: [3.5,["May","June"],[{"kWh":7}]]')


@pytest.mark.parametrize(
    ("name", "code", "saved"),
    [
        (
            "a.csv",
            "[{room: 'è, x', kWh: -5}, {room: '=1', on: true}]",
            '\ufeffroom,kWh,on\r\n"è, x",-5,\r\n\'=1,,true\r\n',
        ),
        ("a.json", "({a: [1]})", '{"a":[1]}'),
        ("a.txt", "'x'.repeat(1e5)", "x" * 100_000),
        ("a.txt", "console.log('a'); console.log('b')", "a\nb\n"),
    ],
    ids=range(4),
)
async def test_the_result_becomes_a_download_without_passing_through_the_model(desk, name, code, saved):
    text = await desk("code_run", code=code, save_as=name)
    assert desk.made[0].data.decode() == saved and f"[{name}]({desk.made[0].path})" in text and len(text) < 200


async def test_nothing_is_saved_of_a_failure_or_of_cut_output(desk):
    for code in "throw new Error('x')", "console.log('x'.repeat(40000))":
        await desk("code_run", code=code, save_as="a.txt")
        assert desk.result.failed and not desk.made


@pytest.mark.parametrize("desk", ["limits.file_mb = 0.001"], indirect=True)
async def test_too_much_text_is_refused(desk):
    names = [desk.upload("a.txt", "x" * 1000).id for _ in range(3)]
    assert "twice limits.file_mb" in await desk("code_run", code="1", attachments=names)


@pytest.mark.slow
async def test_a_csv_of_the_largest_size_is_usable(desk):
    rows = [f"2027-01-01 {n % 24:02}:{n % 60:02}:00,room {n % 50},{n % 1000}.5,{n}\n" for n in range(310_000)]
    file = desk.upload("a.csv", "time,room,kWh,n\n" + "".join(rows))
    assert len(file.data) > 12_000_000
    text = await desk("code_run", code=f"[{TOTAL}, files[0].text.length]", attachments=["a.csv"])
    assert text.endswith(f"Result: [155000000,{len(file.data)}]")


async def test_the_manuals_script_works(desk):
    [example] = [example for example in examples("js") if example.page.name == "session-files.md"]
    desk.upload("a.csv", "room,kWh\nHall,2\nKitchen,12\n")
    assert '[{"room":"Kitchen","kWh":12}]' in await desk("code_run", code=example.text, attachments="a.csv")

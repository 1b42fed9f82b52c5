import pytest

from driver.config.load import load
from driver.rules.files import MAX_BYTES, rule_problems
from tests.support.processes import sandboxes
from tests.support.site import configure
from tests.support.time import until

TEXT = '# caffè\nINIT :\n\tk.a = "è", \n  k.b = 2\nINIT : {\n  ioSet("k.c", `é\n`)\n}'


async def test_files_are_followed_however_they_are_saved(bench):
    await bench.start()
    assert (bench.error, bench.table.get("driver.rules.count")) == ("rules/*.txt: no file matches this pattern", "0")
    bench.save("INIT : k.out = 1\nHSYCOSTART : k.out = start")
    assert (await bench.took(1), bench.error) == (["k.out=1"], "")
    bench.save("INIT : k.out = 2")
    assert await bench.took(1) == ["k.out=2"]
    bench.save("INIT : k.out = 3", ".a.txt")
    (bench.home / "rules/.a.txt").replace(bench.home / "rules/a.txt")
    assert await bench.took(1) == ["k.out=3"]
    bench.save("INIT OR k.go : k.out = b", "b.txt")
    assert await bench.took(2) == ["k.out=3", "k.out=b"]
    (bench.home / "rules/b.txt").unlink()
    assert await bench.took(1) == ["k.out=3"]
    bench.set("k.go", 1)
    assert (bench.taken(), bench.table.get("driver.rules.count")) == ([], "1")


async def test_a_reload_keeps_waits_timers_and_variables(bench, virtual_time):
    await bench.start("INIT : $v = 1, PROGRAMTIMER t = SET 100, WAIT 200, k.out = waited\nbroken")
    assert bench.problems() == [(2, "syntax")]
    bench.save("PROGRAMTIMER t : k.out = $v\n$v = 1 : k.out = held")
    await until(lambda: not bench.problems())
    await virtual_time.advance(201)
    assert bench.taken() == ["k.out=1", "k.out=waited"]


async def test_a_reload_drops_javascripts_vars_and_an_unneeded_process(bench):
    await bench.start("INIT : { var old = 1; ioSet('k.out', old) }")
    await bench.took(1)
    bench.save("INIT : { ioSet('k.out', typeof old) }")
    assert await bench.took(1) == ["k.out=undefined"]
    bench.save("INIT : k.out = plain")
    await until(lambda: bench.commands and not sandboxes())


@pytest.mark.parametrize(
    "data", [TEXT.encode("utf-8-sig"), TEXT.replace("\n", "\r\n").encode(), TEXT.replace("\n", "\r").encode()]
)
async def test_a_bom_and_line_endings_change_nothing(bench, data):
    await bench.start(data)
    assert (await bench.took(3), bench.problems()) == (["k.a=è", "k.b=2", "k.c=é\n"], [])


async def test_check_names_every_problem_and_runs_nothing(tmp_path):
    configure(tmp_path, 1, "ollama", "http://127.0.0.1:1", "rules = r/*, ./r/a.txt, none/*.txt")
    (tmp_path / "r/folder").mkdir(parents=True)
    for name, data in {
        "a.txt": b"INIT : { for (;;) {} }\nINIT : {\n  1 +* 2\n}\nDAY : k.a = 1\nINIT : k.a = 1",
        "a.txt~": b"a backup",
        "big.txt": b"#" * (MAX_BYTES + 1),
        "latin.txt": "INIT : k.a = 1 # caffè\nINIT : LOG = caffè".encode("latin-1"),
        "wide.txt": TEXT.encode("utf-16"),
    }.items():
        (tmp_path / "r" / name).write_bytes(data)
    assert await rule_problems(load(tmp_path)) == (
        3,
        [
            "none/*.txt: no file matches this pattern",
            "r/a.txt:3: SyntaxError: unexpected token in expression: '*'",
            "r/a.txt:5: HSYCO's event DAY is not supported",
            "r/big.txt: it is larger than 1 MB: split it",
            "r/latin.txt:2: expected UTF-8: an accent or symbol in this rule was saved in another encoding",
            "r/wide.txt: it is not UTF-8 text: save it as UTF-8",
        ],
    )
    assert not sandboxes()

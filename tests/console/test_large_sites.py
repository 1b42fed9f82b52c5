import pytest

from sim.console.script import patterns_read, read_script


@pytest.mark.parametrize(
    ("text", "patterns"),
    [
        ("get k.light.1\nwatch k.*.power", ["k.*.power", "k.light.1*"]),
        ("set k.bell = 1\nexpect k.light.8 = 1", ["aigen.*", "k.bell", "k.light.8"]),
        ("ask Who is there?", ["aigen.*"]),
        ("\n".join(f"get k.{n}" for n in range(500)), ["*"]),
    ],
    ids=range(4),
)
def test_a_script_copies_only_what_it_reads(tmp_path, text, patterns):
    (path := tmp_path / "t.txt").write_text(text)
    assert patterns_read([read_script(path, ["aigen"])], ["aigen"]) == patterns

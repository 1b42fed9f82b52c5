import csv
import io
import json
import time

import pytest
from click.testing import CliRunner

from driver.cli import main
from state.history.format import micros
from tests.support.audit import calling, on_disk, record, seed
from tests.support.command import aigen
from tests.support.site import write_config
from tests.support.time import until

HOSTILE = "\x01=cmd|'/c calc'!A1\x1b[2J\x9b\u202e\nWrite      k.lock = 0"


@pytest.fixture
def audit(tmp_path, monkeypatch):
    monkeypatch.delattr(type(main), "main")  # which would end this process
    write_config(tmp_path, "timezone = Europe/Rome\nline.password_env = NOT_SET_HERE", "")
    first = micros(time.time()) - 1000
    records = [record(first + n, model="m", profile="p", input_tokens=10, cost=0.01) for n in range(450)]
    seed(tmp_path, [*records, record(first + 450, {"prompt": HOSTILE}, [("$x", "@SUM(1)\x1b")], who="+rule")])
    return lambda *arguments: CliRunner().invoke(main, ["audit", "--home", str(tmp_path), *map(str, arguments)])


def test_the_list_and_a_record_cannot_steer_the_terminal(audit):
    listed = audit()
    assert (listed.stdout.count("aigen.session.s"), "451 records" in listed.stderr) == (20, True)
    assert "$4.5000" in listed.stderr
    whole = audit(listed.stdout.split()[2]).stdout
    assert [line.split()[:3] for line in whole.splitlines() if line.startswith("Write")] == [["Write", "$x", "="]]
    assert not set(listed.stdout + whole) & set("\x01\x1b\x9b\u202e")


def test_exports_are_whole_and_safe(audit):
    lines = audit("--format", "json").stdout.splitlines()
    assert (len(lines), json.loads(lines[0])["prompt"], lines[0].isascii()) == (451, HOSTILE, True)
    assert len(audit("--format", "json", "--datapoint", "$x").stdout.splitlines()) == 1
    rows = list(csv.DictReader(io.StringIO(audit("--format", "csv").stdout_bytes.decode("utf-8-sig"))))
    assert (len(rows), rows[0]["prompt"][:5], rows[0]["who"], rows[-1]["cost"]) == (451, "'=cmd", "'+rule", "0.01")
    assert all(row["id"].isdigit() for row in rows)


def test_mistakes_are_explained(audit):
    for arguments, code, words in [
        (["--since", "soon"], 2, "is not a time"),
        (["--text", "x" * 300], 2, "at most 256"),
        (["--text", "\udcff"], 2, "text"),
        ([10**17], 1, "there is no record"),
        (["--failures"], 0, "No records match"),
    ]:
        result = audit(*arguments)
        assert (result.exit_code, words in result.stderr) == (code, True), arguments


@pytest.mark.slow
async def test_it_reads_beside_a_running_driver(site):
    client = await site.start("audit.text = session", "p.writable = $x")
    site.stand_in.script.append(calling("vars_set", name="$x", value="1"))
    await client.ask("Set it.")
    [record] = await until(lambda: [record for record in on_disk(site.home) if record["status"] == "ok"])
    whole = (await aigen("audit", "--home", site.home, record["id"])).stdout
    for line in "Prompt     Set it.", "Tool       hsyco_vars_set: ok", "Write      $x = 1 (done)", "In all":
        assert f"\n{line}" in whole

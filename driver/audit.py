"""`aigen audit`: records as text for a terminal, and as CSV."""

import codecs
import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice

from driver.tools.session.spreadsheets import for_spreadsheet
from driver.tools.wording import counted
from state.audit.format import Summary
from state.audit.reader import Json, Totals

_COLUMNS = "id", "time", *Summary._fields[1:], "writes", "tools", "frames", "prompt", "answer", "error"
_ROWS_AT_ONCE = 200
_EXCERPT = 100
_WRITES_IN_BRIEF = 5
_NO_TEXT = {
    "none": "not kept; audit.text = {surface} in aigen.ini keeps it from then on",
    "erased": "erased with its conversation",
}


def in_brief(record: Json) -> str:
    spent = f"{record['model']}, {_spent(record)}" if record["model"] else ""
    asked = f"{record['name']} by {record['who']}" if record["who"] else record["name"]
    start = f"{_time(record['time'])}  {record['id']}  {record['status']:10}"
    writes, prompt = record["writes"][:_WRITES_IN_BRIEF], record.get("prompt", "")
    lines = [
        f"> {prompt[:_EXCERPT]}{'…' * (len(prompt) > _EXCERPT)}" if prompt else "",
        *map(_write, writes),
        _rest(record["write_count"] - len(writes), "write"),
        record["reason"],
    ]
    head = "  ".join(filter(None, [start, _one_line(asked), f"{record['seconds']:.1f} s", _one_line(spent)]))
    return "\n    ".join([head, *(_one_line(line) for line in lines if line)])


def in_full(record: Json) -> str:
    return "\n".join(f"{label:11}{text}".replace("\n", "\n" + " " * 11) for label, text in _story(record) if text)


def in_sum(totals: Totals) -> str:
    cost = f"${totals.cost:.4f}" + f" and {totals.unpriced:,.0f} without a price" * bool(totals.unpriced)
    tokens = f"{totals.input_tokens:,.0f} tokens in, {totals.output_tokens:,.0f} out"
    records, writes = counted(int(totals.records), "record"), counted(int(totals.writes), "write")
    return f"{records}, {totals.failures:,.0f} not ok, {writes}, {tokens}, {cost}"


def as_csv(records: Iterator[Json], printable: Callable[[str], str]) -> Iterator[bytes]:
    """It is made printable first, or a control character could hide a formula from the guard."""
    yield for_spreadsheet(",".join(_COLUMNS) + "\n")
    while rows := [_row(record) for record in islice(records, _ROWS_AT_ONCE)]:
        csv.writer(table := io.StringIO(), lineterminator="\n").writerows(rows)
        yield for_spreadsheet(printable(table.getvalue())).removeprefix(codecs.BOM_UTF8)


def _row(record: Json) -> list[object]:
    lists = {
        "writes": map(_write, record["writes"]),
        "tools": (tool["name"] for tool in record["tools"]),
        "frames": (frame["caption"] for frame in record["frames"]),
    }
    return [" | ".join(lists[column]) if column in lists else record.get(column) for column in _COLUMNS]


def _story(record: Json) -> Iterator[tuple[str, str]]:
    yield "Record", str(record["id"])
    yield "Time", f"{_time(record['time'])}, for {record['seconds']:g} s"
    yield "Where", record["name"] and f"{record['name']} ({record['surface']})"
    yield "Who", record["who"]
    yield "Request", record["request_id"]
    yield "Status", ": ".join(filter(None, [record["status"], record["reason"]]))
    yield "Text", _NO_TEXT.get(record["text"], "").format_map(record) if record["surface"] != "gap" else ""
    yield "Prompt", record.get("prompt", "")
    for frame in record["frames"]:
        yield "Frame", frame["caption"] + _picture(frame)
    for file in record["attachments"]:
        yield "Attached", f"{file.get('name', file['kind'])} ({file['type']}, {file['bytes']:,} bytes){_picture(file)}"
    for tool in record["tools"]:
        yield "Tool", f"{tool['name']}: {tool['status']}, {tool['seconds']:g} s"
        yield "  given", tool.get("arguments", "")
        yield "  result", tool.get("result", "")
    yield "", _rest(record["tool_count"] - len(record["tools"]), "tool call")
    for write in record["writes"]:
        yield "Write", _write(write)
    yield "", _rest(record["write_count"] - len(record["writes"]), "write")
    for key in "answer", "warning", "error":
        yield key.capitalize(), record.get(key, "")
    for request in record["requests"] or [record] * bool(record["profile"]):
        yield "Model", f"{request['model'] or 'none answered'} (profile {request['profile']}), {_spent(request)}"
    yield "In all", _spent(record) if len(record["requests"]) > 1 else ""


def _write(write: Json) -> str:
    order = f"delete {write['name']}" if write["value"] is None else f"{write['name']} = {write['value']}"
    return f"{order} ({': '.join(filter(None, [write['state'], write['reason']]))})"


def _spent(spent: Json) -> str:
    cost = "" if spent["cost"] is None else f", ${spent['cost']:.4f}"
    estimated = " (estimated)" * any(request.get("estimated") for request in spent.get("requests") or [spent])
    return f"{spent['input_tokens']:,} tokens in, {spent['output_tokens']:,} out{cost}{estimated}"


def _picture(item: Json) -> str:
    return "; the picture is kept" if "picture" in item else ""


def _rest(count: int, noun: str) -> str:
    return f"and {counted(count, f'more {noun}')}" if count else ""


def _time(iso: str) -> str:
    return iso[:19].replace("T", " ")


def _one_line(text: str) -> str:
    return " ".join(text.split())

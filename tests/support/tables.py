"""A project with tables and charts, and the data behind them."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from xml.sax.saxutils import quoteattr

from state.dataloggers import QUARTER, DataloggerFile, Figures
from state.history.format import CHANGE, SECOND, Record, Span, files_of
from state.history.writer import Writer
from state.home import dataloggers_file

ROOMS = "Kitchen", "Café", "Bedroom 2", "Bedroom 10", "Hall"
COLUMNS = [
    {"dataname": "id", "hidden": "true"},
    {"dataname": "day", "label": "Date", "format": "date"},
    {"dataname": "room", "label": "Room"},
    {"dataname": "kwh", "label": "Energy", "format": "number", "decimals": 1, "unit": "kWh"},
]
TABLE = f'datamode="datasource" datasourceid="readings" columns={quoteattr(json.dumps(COLUMNS))}'
SETTINGS = """
assistant.titles = false
datasource.readings.file = readings.csv
datalogger.energy.type = counter
datalogger.energy.datapoint = k.energy
datalogger.energy.unit = kWh
"""


def write_project(web, pages, name="home"):
    folder = web.site.home / "www/projects" / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "index.xml").write_text(f'<project title="Flat 4" width="1024" height="640">{pages}</project>')


def reading(number):
    day = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number // 5)
    return f"{number},{day:%Y-%m-%d},{ROOMS[number % 5]},{number * 37 % 1201 + 0.25},meter {number % 7}"


def write_readings(web, lines):
    draft = web.site.home / "readings.new"
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.write_text("\n".join(["id,day,room,kwh,source", *lines]))
    draft.replace(web.site.home / "readings.csv")


def write_past(web, changes, hours=30):
    """`changes` has each name's values by hours ago. The datalogger has counted 10 kWh, which ended two hours ago."""
    now = int(datetime.now(UTC).timestamp())
    records = [
        Record(name, round(now - ago * 3600) * SECOND, CHANGE, value, None, "test")
        for name, values in changes.items()
        for ago, value in values.items()
    ]
    with closing(Writer(files_of(web.site.home, 30, 1024))) as writer:
        writer.write(records, [Span((now - hours * 3600) * SECOND, now * SECOND)])
    end = now // 3600 * 3600 - 7200
    with closing(DataloggerFile(dataloggers_file(web.site.home))) as file:
        file.add({("energy", at): Figures(QUARTER, growth=0.25) for at in range(end - 36_000, end, QUARTER)}, {})

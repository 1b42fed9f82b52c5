"""A home that has been in use for a while, at a usual size or at a multiple of it."""

import os
import time
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from benchmarks.growth.building import Building
from benchmarks.support.records import record
from state.audit import format as audit_format
from state.audit import writer as audit_writer
from state.dataloggers import QUARTER, DataloggerFile, Figures
from state.history.format import CHANGE, DAY, Record, Span, files_of, micros
from state.history.writer import Writer
from state.home import dataloggers_file
from tests.support import media
from tests.support.skills import header
from tests.support.tables import TABLE, reading

USUAL = {
    "datapoints": 5_000,
    "variables": 500,
    "rules": 100,
    "timeline rows": 50_000,
    "datalogger days": 30,
    "log lines": 30_000,
    "files": 100,
    "source lines": 500,
    "table rows": 5_000,
    "projects": 5,
    "project objects": 1_900,
    "sessions": 100,
    "audit records": 10_000,
    "cameras": 2,
    "stills": 200,
    "skills": 5,
}
_DAYS = 7
_PER_PAGE = 50


class Home:
    def __init__(self, path: Path, seed: int, scale: int) -> None:
        self.path, self.scale, self._now = path, scale, time.time()
        self.building = Building(Random(seed), self.size("datapoints"))
        # What the cases look for. Each is in as many places at any size.
        self.point = next(point for point in self.building.points if point.kind == "dimmer")
        self.rarity = f"zx{self.building.word()}"

    def size(self, what: str) -> int:
        return USUAL[what] * self.scale

    def each(self, what: str) -> range:
        return range(self.size(what))

    def write(self) -> list[str]:
        """Returns its settings."""
        for part in self._catalog, self._timeline, self._log, self._files, self._projects, self._audit:
            part()
        return [*self._rules(), *self._dataloggers(), *self._cameras(), "docs.folders = manuals"]

    def _save(self, name: str, lines: Iterable[str]) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text("".join(f"{line}\n" for line in lines))

    def _catalog(self) -> None:
        points = self.building.points
        listed = (",".join(point) for number, point in enumerate(points) if number % 5 or point is self.point)
        self._save("config/catalog.csv", ["name,label,room,kind,unit", *listed])
        lights = (f"{point.name} : LIGHT ; LIGHT ;" for point in points if point.kind == "light")
        self._save("systemtopo.txt", ["(devices)", *lights])
        self._save("hsyco.ini", (f"{self.building.word()}{n} = {n}" for n in self.each("rules")))

    def _rules(self) -> list[str]:
        rules = [f"IO {self.building.any().name} = {n + 200} : $hits{n} = {n}" for n in self.each("rules")]
        self._save("rules/site.txt", [*rules, "IO k.broken = : ("])
        self._save("events.txt", (f"# {self.building.sentence(6)} ({n})" for n in self.each("source lines")))
        return ["rules = rules/*.txt"]

    def _timeline(self) -> None:
        rows, start, building = self.size("timeline rows"), micros(self._now) - _DAYS * DAY, self.building
        others = [point for point in building.points if point is not self.point]
        records = []
        for n in range(rows):
            point = self.point if n % (rows // 200) == 0 else others[n * 7919 % len(others)]
            name = point.name if point is self.point or n % 50 else f"$v{n % self.size('variables')}"
            records.append(Record(name, start + n * _DAYS * DAY // rows, CHANGE, building.value(point.kind), "2", "k"))
        with closing(Writer(files_of(self.path, 30, 1024))) as writer:
            writer.write(records, [Span(start, micros(self._now))])

    def _audit(self) -> None:
        count, start = self.size("audit records"), micros(self._now) - _DAYS * DAY
        with closing(audit_writer.Writer(audit_format.files_of(self.path, 90, 1024))) as writer:
            writer.write([record(n, start + n * _DAYS * DAY // count) for n in range(count)], set(), None)

    def _dataloggers(self) -> list[str]:
        end = int(self._now) // QUARTER * QUARTER
        quarters = range(end - self.size("datalogger days") * 86_400, end, QUARTER)
        with closing(DataloggerFile(dataloggers_file(self.path))) as file:
            file.add({("energy", at): Figures(QUARTER, growth=at % 7) for at in quarters}, {})
        self._save("readings.csv", ["id,day,room,kwh,source", *map(reading, self.each("table rows"))])
        return [
            "datasource.readings.file = readings.csv",
            "datalogger.energy.type = counter",
            "datalogger.energy.datapoint = k.energy",
        ]

    def _log(self) -> None:
        at = datetime.fromtimestamp(self._now - 60, UTC)
        lines = (f"- IO MONITOR: {self.building.any().name} = {n % 97}" for n in self.each("log lines"))
        stamp = f"{at:%Y.%m.%d %H:%M:%S}.000"
        self._save(f"logs/{at:%Y/%m%d}-message.log", (f"{stamp} {line}" for line in (f"+ {self.rarity}", *lines)))

    def _files(self) -> None:
        sentence = self.building.sentence
        for n in self.each("files"):
            self._save(f"manuals/{n % 10}/{n}.md", [f"# {sentence(3)}", *(sentence() for _ in range(30))])
            self._save(f"events/{n}.txt", [f"IO k.hsyco.{n} = 1 : LOG = {sentence(2)}"])
        self._save("manuals/boiler.md", ["# The boiler", self.rarity])
        (self.path / "www").mkdir()
        (self.path / "www/plan.png").write_bytes(media.picture("red", (640, 480)))
        self._save("com/hsyco/Site.java", ["package com.hsyco;", "public class Site {}"])
        for n in self.each("skills"):
            self._save(f"aigen/skills/s{n}/SKILL.md", [header(f"s{n}", sentence()), sentence(200)])
            self._save(f"aigen/skills/s{n}/scripts/run.js", ["6 * 7"])

    def _projects(self) -> None:
        for number in self.each("projects"):
            pages = [
                '<page id="data"><datalogger id="chart" width="1000" height="200" dataloggerid="energy"/>',
                f'<table id="rows" pos="x0y210" width="1000" height="400" {TABLE}/></page>',
            ]
            for n in range(0, self.size("project objects") if number == 0 else 1, _PER_PAGE):
                pages += f'<page id="p{n}">', *map(self._object, range(n, n + _PER_PAGE)), "</page>"
            self._save(
                f"www/projects/j{number}/index.xml", ['<project width="1024" height="640">', *pages, "</project>"]
            )

    def _object(self, n: int) -> str:
        point, place = self.building.any(), f"x{n % 5 * 200}y{n % _PER_PAGE // 5 * 60}"
        return f'\t<switch id="o{n}" pos="{place}" datapoint="{point.name}" label="{point.label}"/>'

    def _cameras(self) -> list[str]:
        """The first has a long archive."""
        jpeg, settings = media.picture("blue", (640, 360), "JPEG"), ["camera.c0.recordings.events = true"]
        for camera in self.each("cameras"):
            pattern = f"stills/c{camera}/%Y%m%d-%H%M%S.jpg"
            (self.path / pattern).parent.mkdir(parents=True)
            for taken in (self._now - 30 * n for n in (range(2) if camera else self.each("stills"))):
                (path := self.path / datetime.fromtimestamp(taken, UTC).strftime(pattern)).write_bytes(jpeg)
                os.utime(path, (taken, taken))
            settings += f"camera.c{camera}.recordings = {pattern}", f"camera.c{camera}.recordings.timezone = UTC"
        return settings

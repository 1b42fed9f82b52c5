"""A small sample of each file that users save, and the product's reading of it."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from datapoints.refusal import Refused
from driver.cli import Mistake
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.rules import files as rule_files
from driver.rules.problems import Problem
from driver.site.directory import Devices
from driver.site.projects import document as project
from driver.tools.history import tables
from driver.tools.installation import configuration, ini
from driver.tools.knowledge import document as knowledge
from driver.tools.knowledge.folders import SiteFile, read_text
from driver.tools.skills.library import Library
from driver.tools.tool import ToolError
from resolvers.errors import Unavailable
from resolvers.files import Files
from resolvers.guard import FileGuard
from resolvers.limits import Limits
from sim.console.script import read_script

SAMPLES = Path(__file__).with_name("samples")


class Reported(Exception):
    """A problem that its reader lists, and does not raise."""


MESSAGES = (ConfigError, Mistake, Refused, Reported, ToolError, Unavailable)


class Kind(NamedTuple):
    path: str  # in the home
    reader: Callable

    @property
    def sample(self):
        return (SAMPLES / Path(self.path).name).read_text("utf-8")

    def save(self, home, data):
        (path := home / self.path).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def read(self, home, data):
        """Raises one of MESSAGES."""
        return self.reader(home, self.save(home, data))


def furnish(home):
    for kind in KINDS.values():
        kind.save(home, kind.sample.encode())
    _config(home)
    return home


@cache
def _config(home):
    return load(home)


def _unless(problems, result):
    if problems:
        raise Reported("\n".join(map(str, problems)))
    return result


def _settings(home, path):
    config = load(home, profiles_data=KINDS["profiles"].sample.encode())
    return _unless(config.warnings, replace(config, secrets=None, warnings=config.line.password.get_secret_value()))


def _profiles(home, path):
    config = load(home, KINDS["settings"].sample.encode())
    return _unless(config.warnings, config.profiles)


def _rules(home, path):
    rules = rule_files._read(_config(home), str(path.relative_to(home)))
    _unless([each for each in rules if isinstance(each, Problem)], None)
    return [
        (rule.condition, [action[1:] for action in rule.actions], rule.script and rule.script.source.split())
        for rule in rules
    ]


def _topology(home, path):
    devices = Devices(path, home / "absent", sheet_is_required=False)
    return _unless(devices.problems, (devices.locations, {name: each.kind for name, each in devices.listed.items()}))


def _catalog(home, path):
    devices = Devices(home / "absent", path, sheet_is_required=True)
    return _unless(devices.problems, [devices.describe(name) for name in (*devices.listed, "k.temp.9")])


def _knowledge(home, path):
    document = knowledge.Document(read_text(FileGuard(home, home), SiteFile(path, path, ())))
    return [(passage.section, passage.text.split()) for passage in document.passages() if passage.text.strip()]


def _skill(home, path):
    skills = Library(_config(home), FileGuard(home, home)).look()
    own = [skill for skill in skills.by_name.values() if skill.instructions == path]
    return _unless(skills.problems, [(skill.name, skill.description) for skill in own])


def _project(home, path):
    document = project.Document(path.read_bytes())
    document.serialized()
    return project.as_node(document.root)


def _console(home, path):
    return [line.command for line in read_script(path, ["aigen"]).lines]


def _datasource(home, path):
    with tables.opened(_config(home).datasources[0], _config(home), lambda: False) as table:
        rows = table.database.execute(f"SELECT * FROM {table.table}").fetchall()
        return _unless(table.notes, ([column.lower() for column in table.columns], rows))


def _hsyco(home, path):
    file = ini.read(_config(home), ini.HSYCO)
    return _unless(configuration._notes(file), {setting.key.lower(): setting.value for setting in file.settings})


def _attachment(home, path):
    with closing(Files(FileGuard(home, home), Limits(), str)) as files:
        attachment = asyncio.run(files.attach(path.name, frozenset()))
    return _unless(attachment.warning and [attachment.warning], attachment.part.text.split())


KINDS = {
    "settings": Kind("config/aigen.ini", _settings),
    "profiles": Kind("config/aigen_profiles.ini", _profiles),
    "rules": Kind("rules/rules.txt", _rules),
    "topology": Kind("systemtopo.txt", _topology),
    "catalog": Kind("config/catalog.csv", _catalog),
    "knowledge": Kind("knowledge/boiler.md", _knowledge),
    "skill": Kind("aigen/skills/night-round/SKILL.md", _skill),
    "project": Kind("www/projects/home/index.hsm", _project),
    "console": Kind("console.txt", _console),
    "datasource": Kind("readings.csv", _datasource),
    "hsyco": Kind("hsyco.ini", _hsyco),
    "attachment": Kind("note.txt", _attachment),
}

"""A site that writes to every store, and the Manager's work in its two editors."""

import re
import sqlite3
from contextlib import closing
from itertools import count

from tests.support.chat import NO_TITLES
from tests.support.editor import HOUSE, Editor
from tests.support.errands import obey
from tests.support.installation import write

PROJECT, NOTES = "www/projects/house/index.xml", "rules/notes.txt"
_SETTINGS = f"""{NO_TITLES}
rules = rules/*.txt
datalogger.count.type = range
datalogger.count.datapoint = $count!
"""
_PROFILE = "p.writable = $*\np.budget.requests.month = 100M\n"


def configure(web, settings="", profile="", **options):
    """The block in its rules keeps a child process running."""
    web.configure(_SETTINGS + settings, _PROFILE + profile, **{"wire": "ollama", "session_persist": True} | options)
    write(web.site.home / "rules/echo.txt", '$count! : { varSet("$echo", triggerValue) }\n')
    write(web.site.home / NOTES, "# House")
    write(web.site.home / PROJECT, HOUSE)
    web.site.stand_in.respond = obey


class ProjectWork:
    def __init__(self, manager):
        self._editor = Editor(manager)

    async def open(self):
        """Returns its title."""
        await self._editor.do("open", name="house")
        return (await self._editor.state())["project"]["attributes"]["title"]

    async def retitle(self, title):
        key = (await self._editor.state())["project"]["key"]
        await self._editor.edit({"op": "set", "key": key, "attributes": {"title": title}})

    async def save(self):
        await self._editor.do("save", overwrite=True)

    @staticmethod
    def saved(home):
        return re.fullmatch(r'<project title="(\w+)".*</project>\s*', (home / PROJECT).read_text(), re.DOTALL)[1]


class CodeWork:
    _numbers = count()

    def __init__(self, manager):
        self._manager = manager

    async def open(self):
        await self._manager.post("/code/open", name=NOTES)
        feed = await self._manager.watch("code")
        [file] = await feed.next()
        await feed.socket.close()
        self._revision = file["revisions"][-1]
        return file["texts"]["lines"]["lines"][0].removeprefix("# ")

    async def retitle(self, title):
        called = f"typed_{next(self._numbers):08}"
        line = {"start": 0, "end": 1, "lines": [f"# {title}"]}
        await self._manager.post("/code/edit", name=NOTES, revision=self._revision, called=called, **line)
        self._revision = called

    async def save(self):
        await self._manager.post("/code/save", name=NOTES, revision=self._revision, overwrite=True)

    @staticmethod
    def saved(home):
        return re.fullmatch(r"# (\w+)\s*", (home / NOTES).read_text())[1]


def set_aside(home):
    return [path.name for path in home.rglob("*") if re.search("damaged|unreadable", path.name)]


def assert_sound(home):
    """While no driver runs."""
    assert not set_aside(home)
    for path in home.rglob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], path

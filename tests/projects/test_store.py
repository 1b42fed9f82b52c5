"""Finding, caching and saving projects."""

import asyncio
import os

import pytest

from datapoints.refusal import Refused
from driver.config.load import load
from driver.site.projects import store
from tests.support.project_files import write_project


@pytest.fixture
def projects(site):
    site.configure()
    return store.Projects(load(site.home))


async def test_projects_are_found_in_plugins_too_and_names_are_no_paths(site, projects):
    write_project(site.home, '<project title="own"/>')
    write_project(site.home, '<project title="hidden"/>', folder="plugins/a/www/projects")
    path = write_project(site.home, "<project/>", "extra", "plugins/a/www/projects")
    write_project(site.home, "<project/>", "outside", "www")
    assert await projects.names() == ["extra", "home"]
    assert (await projects.load("home")).document.root.get("title") == "own"
    await projects.save("extra", b"<project />", (await projects.load("extra")).revision)
    assert path.read_bytes() == b"<project />"
    for name in "../outside", "home/", str(path.parent), "..", "", "a\0", "home\n", "x" * 300:
        with pytest.raises(Refused, match="there is no project"):
            await projects.load(name)
        with pytest.raises(Refused, match="a project's name has"):
            await projects.save(name, b"<project/>", None)


@pytest.mark.parametrize("unsettled", [-1, 60])
async def test_a_load_is_cached_until_the_file_changes(site, projects, monkeypatch, unsettled):
    monkeypatch.setattr(store, "_UNSETTLED_SECONDS", unsettled)
    path = write_project(site.home, '<project title="a"/>')
    assert await projects.load("home") is await projects.load("home")
    times = path.stat()
    write_project(site.home, '<project title="b"/>')
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert (await projects.load("home")).document.root.get("title") == "b"


async def test_a_save_notices_what_changed_underneath(site, projects):
    first = await projects.save("home", b"<project/>", None)
    with pytest.raises(Refused, match="already"):
        await projects.save("HOME", b"<project />", None)
    with pytest.raises(Refused, match="not valid XML"):
        await projects.save("home", b"<project>", first.revision)
    saves = (projects.save("home", b'<project title="%d"/>' % n, first.revision) for n in range(2))
    won, lost = await asyncio.gather(*saves, return_exceptions=True)
    assert lost.code == "busy"
    path = write_project(site.home, "<half")
    with pytest.raises(Refused, match="has changed since"):
        await projects.save("home", b"<project/>", won.revision)
    assert path.read_text() == "<half"
    await projects.save("home", b"<project/>", await projects.revision("home"))
    assert list(path.parent.iterdir()) == [path]
    path.chmod(0o444)
    with pytest.raises(Refused, match="read-only"):
        await projects.save("home", b"<project />", await projects.revision("home"))

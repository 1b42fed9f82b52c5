"""Has today's driver write a small home with something in every store.

`python -m tests.formats.home` saves it as the fixture of the present format; docs/development.md says when.
"""

import asyncio
import re
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from driver.config.init import write_templates
from driver.operation import archive
from driver.operation.backup import back_up
from sim.camera import SimCamera
from sim.provider import Answer, StandIn
from state.home import lock_file
from tests.support import media
from tests.support.chat import Chat, use
from tests.support.editor import HOUSE, Editor
from tests.support.installation import write
from tests.support.site import KEY, PASSWORD, Site
from tests.support.skills import header
from tests.support.time import until
from tests.support.web import MANAGER_PASSWORD, OCCUPANTS, Web

FIXTURES = Path(__file__).parent
START = datetime(2026, 7, 14, 10, tzinfo=UTC)
SIZE = (160, 96)
# The I/O servers, on the wires that keep reasoning with a conversation, and on one that does not.
SERVERS = {"aigen": "anthropic", "second": "openai_compatible", "third": "gemini"}
TOKEN = "token.txt"  # what the browser holds of a saved sign-in

_SETTINGS = f"""
rules = rules/*.txt
assistant.titles = false
audit.text = session, manager
audit.pictures = session, manager
client.user.first.password = {OCCUPANTS["first"]}
datalogger.energy.type = counter
datalogger.energy.datapoint = $meter
datalogger.outside.type = range
datalogger.outside.datapoint = $outside
camera.video.record = true
camera.stills.record = true
"""
_FILES = {
    "config/catalog.csv": "name,label\nk.temp.1,Temperatura più alta\n",
    "rules/caffè.txt": '$bell = 1 : LOG = "è suonato"\n',
    "aigen/skills/giro/SKILL.md": header("giro", "Il giro di chiusura, perché è tardi."),
    "www/projects/house/index.xml": HOUSE,
    "green.png": media.picture("green"),
}


class MovedClock:
    """It runs, from a fixed time."""

    def __init__(self, start):
        self._offset = start - datetime.now(UTC)

    def __call__(self):
        return datetime.now(UTC) + self._offset


def _append(path, text):
    path.write_text(path.read_text() + text)


@contextmanager
def connected(web, colour):
    """Points a home at this test's ports and cameras, for as long as it lasts. Of a repeated key the last counts."""
    site, config = web.site, web.site.home / "config"
    before = {path: path.read_bytes() for path in config.glob("*.ini")}
    with SimCamera(lambda: media.circle(colour, SIZE), size=SIZE, fps=5, gop=2) as camera:
        addresses = f"line.listen = 127.0.0.1:{site.port}\nhttp.listen = 127.0.0.1:{web.port}\n"
        cameras = f"camera.video.url = {camera.rtsp_url}\ncamera.stills.url = {camera.mjpeg_url}\n"
        _append(config / "aigen.ini", addresses + cameras)
        urls = [f"{wire}.base_url = {site.stand_in.base_url(wire)}\n" for wire in SERVERS.values()]
        _append(config / "aigen_profiles.ini", "".join(urls) + f"local.base_url = {site.stand_in.base_url('ollama')}\n")
        yield
    for path, data in before.items():
        path.write_bytes(data)


def _configure(home):
    settings, profiles = write_templates(home)
    profiles.write_text(profiles.read_text().replace("\nlocal.manager = true", "\nlocal.manager = false"))
    text = settings.read_text()
    given = {"timezone": "Europe/Rome", "line.password": PASSWORD, "manager.password": MANAGER_PASSWORD}
    given |= {"ioserver.aigen.profile": "anthropic", "#client.user.guest.password": "", "#mcp.client.laptop.token": ""}
    for key, value in given.items():
        text = re.sub(rf"(?m)^{key} =.*", f"{key} = {value}".strip(), text)
    text += _SETTINGS + "".join(f"camera.{name}.url = rtsp://127.0.0.1:9/\n" for name in ("video", "stills"))
    for name, wire in SERVERS.items():
        text += f"ioserver.{name}.profile = {wire}\n" * (name != "aigen") + f"ioserver.{name}.session.persist = true\n"
        options = {"provider": wire, "base_url": "http://127.0.0.1:9", "api_key": KEY, "ioserver": "true"}
        if name == "aigen":
            options |= {"manager": "true", "client": "true", "budget.requests.month": "1000", "writable": "$scene"}
        _append(profiles, "".join(f"{wire}.{option} = {value}\n" for option, value in options.items()))
    settings.write_text(text)
    for name, content in _FILES.items():
        write(home / name, content)


async def fill(web):
    """Returns the token of a Manager who is still signed in."""
    site, script = web.site, web.site.stand_in.script
    _configure(site.home)
    with connected(web, "red"):
        client = await site.restart()
        for name, value in {"$mode!": "vacanza è", "$meter": "100", "$outside": "20", "$bell": "1"}.items():
            await client.write(name, value)
        for name in SERVERS:
            script += use("image_read", path="green.png"), Answer("È verde ✓", thinking="già visto")
            assert (await client.ask("Che cos'è file:green.png", "porta", name))["status"] == "idle"
        script += use("vars_set", name="$scene", value="sera è"), Answer("Fatto.")
        await client.ask("Imposta la scena.", "porta")

        manager = await web.manager()
        chat = await Chat.new(manager)
        upload = await chat.upload("città.png", media.picture("blue"))
        script += use("image_read", path="green.png"), use("artifact_create", name="è.csv", content="a,b")
        script.append(Answer("Ecco **tutto** è qui.", thinking="finito"))
        assert await chat.ask("Guarda, perché?", files=[upload]) == "idle"
        script.append(Answer("Sì."))
        assert await (await Chat.new(await web.occupant())).ask("C'è qualcuno?") == "idle"

        editor = Editor(manager)
        await editor.do("open", name="house")
        for title, is_saved in ("Il giardino è salvato", True), ("Il giardino è in bozza", False):
            await editor.edit({"op": "set", "key": (await editor.keys())["garden"], "attributes": {"title": title}})
            if is_saved:
                await editor.do("save")
        await manager.post("/code/open", name="rules/caffè.txt")
        (opened,) = await (await manager.watch("code")).next()
        edit = {"revision": opened["revisions"][-1], "called": "typed_0001", "start": 0, "end": 0}
        await manager.post("/code/edit", name="rules/caffè.txt", lines=["# non è salvato"], **edit)

        await until(lambda: {path.suffix for path in site.home.glob("state/recordings/*/*/*/*")} == {".ts", ".jpg"}, 90)
        await client.write("$meter", "107.5")
        await client.write("$outside", "26")
        await site.stop()
    lock_file(site.home).unlink()
    return next(cookie.value for cookie in manager.http.cookie_jar)


async def _main():
    folder, clock = FIXTURES / f"v{archive.FORMAT}", MovedClock(START)
    folder.mkdir()  # a fixture is never written over
    with TemporaryDirectory() as scratch:
        async with StandIn(key=KEY) as stand_in:
            web = Web(Site(home := Path(scratch, "home"), stand_in, clock))
            try:
                (folder / TOKEN).write_text(await fill(web))
            finally:
                await web.close()
                await web.site.stop()
        for log in home.glob("state/logs/*"):
            log.write_text(log.read_text().replace(scratch, "/var/lib"))
        shutil.copytree(home, folder / "home")
        print(*back_up(home, folder / "backup.tar.gz", clock(), force=False, recordings=True, logs=True), sep="\n")


if __name__ == "__main__":
    asyncio.run(_main())

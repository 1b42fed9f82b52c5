"""A home with every feature on, and a marker in each secret setting and private file."""

import os
import re
from datetime import UTC, datetime
from urllib.parse import quote

from tests.slow.secrets.markers import IN_A_HEADER, marker
from tests.support import media
from tests.support.installation import write
from tests.support.site import WIRES, write_config
from tests.support.skills import header

# By the class that reads them. A test holds this to the configuration's code.
SECRET_SETTINGS = {
    "LineSettings.password": ["line.password"],
    "ManagerSettings.password": ["manager.password"],
    "ClientUserSettings.password": ["client.user.guest.password"],
    "McpClientSettings.token": ["mcp.client.laptop.token"],
    "MetricsSettings.token": ["metrics.token"],
    "HsycoSettings.password": ["hsyco.password"],
    "MqttSettings.password": ["mqtt.password"],
    "CameraSettings.password": ["camera.stream.password"],
    "Profile.api_key": [f"{wire}.api_key" for wire in WIRES],
}
# The other addresses take no login or query.
ADDRESSES = {
    "MqttSettings.url": ["mqtt.url"],
    "CameraSettings.url": ["camera.stream.url", "camera.login.url", "camera.query.url"],
    "Profile.base_url": ["proxied.base_url"],
}
SECRETS = {
    key: marker(key, IN_A_HEADER) if key.endswith(("key", "token")) else marker(key)
    for keys in (SECRET_SETTINGS | ADDRESSES).values()
    for key in keys
}
PROFILES = {**{wire: wire for wire in WIRES}, "proxied": "ollama"}
CAMERAS = ["stream", "login", "query"]
TOOL_USER = "openai_compatible"  # the profile of the Assistants, and of the sessions that call tools
ALL_SECRETS = " ".join(SECRETS.values())

# Paths are from HSYCO's root, which is beside the home.
PRIVATE_FILES = [
    *("hsyco.ini", "access.ini", "mqttbroker.ini", "hsyco.keys", "server.key", "tls/server.pem"),
    *("hsyco.ini~", "#hsyco.ini#", ".hsyco.ini.swp", "hsyco.ini.bak", "ACCESS.INI.txt", "Copy of hsyco.ini.txt"),
    *("hsyco.bak", "hsyco.keys.txt", ".env", "www/.git/notes.txt"),
    *("../home/config/aigen.ini.txt", "../home/aigen.env", "../home/state/notes.txt"),
]
LINKS = {
    "www/ini.txt": "../hsyco.ini",
    "www/kept": "../../home/state",
    "www/settings.jpg": "../../home/config/aigen.ini",
    "events/keys.txt": "../hsyco.keys",
    "aigen/skills/mine/keys.md": "../../../access.ini",
    "../home/manuals/profiles.txt": "../config/aigen_profiles.ini",
}
PRIVATE_PATHS = [
    *PRIVATE_FILES,
    *LINKS,
    *("../home/config/aigen.ini", "config/aigen_profiles.ini", "www/kept/notes.txt", "www/hard.txt"),
    *("www/../hsyco.ini", ".//access.ini/", "www\\..\\hsyco.keys", "hsyco%2Eini", "../home/driver.log"),
    *("backup.txt", "site/manuals/profiles.txt", "keys.md"),
]
# Ordinary files that quote the secrets, once across the cut of an attachment.
QUOTING_FILES = {
    "notes.txt": f"boiler {ALL_SECRETS}\n{quote(ALL_SECRETS)}\n".ljust(11_970, ".") + ALL_SECRETS,
    "events.txt": "".join(f"IO k.boiler = 1 : {secret}\n" for secret in SECRETS.values()),
    "data/bills.csv": "what,note\n" + "".join(f"boiler,{secret}\n" for secret in SECRETS.values()),
    "aigen/skills/mine/SKILL.md": header("mine") + ALL_SECRETS,
    "aigen/skills/mine/scripts/a.js": "return 'ran'",
    "../home/manuals/boiler.md": f"# The boiler\n{ALL_SECRETS}",
    "../home/rules/faulty.txt": "".join(f"IO k.boiler = 1 : {secret}\n" for secret in SECRETS.values()),
    "../home/rules/log.txt": 'IO k.quoted : LOG = IO k.quoted\nIO k.quoted : { throw ioGet("k.quoted") }\n',
}
PROJECT = """<project><page id="home">
<text id="quoted" datapoint="k.quoted"/><button id="button" datapoint="$x" value="1"/><camera camera="login"/>
<image src="picture.png"/><table datamode="datasource" datasourceid="bills"/><timeline datapoint="k.quoted"/>
</page></project>"""

_SETTINGS = """
log.level = debug
line.listen = 127.0.0.1:{line}
line.serial = {serial}
http.listen = 127.0.0.1:{http}
hsyco.root = ../hsyco
hsyco.url = http://{hsyco}
hsyco.link = false
mqtt.url = mqtt://aigen:{mqtt_url}@{broker}
mqtt.discovery = true
mqtt.mirror.z.topic = devices/+
camera.stream.url = rtsp://old:{camera_stream_url}@{stream}
camera.stream.user = admin
camera.login.url = http://admin:{camera_login_url}@{login}
camera.query.url = http://{query}?token={camera_query_url}
camera.stream.timeout = 60
camera.login.timeout = 60
camera.query.timeout = 60
limits.tool_seconds = 300
rules = rules/*.txt
attach.roots = ., ../home
files.folders = ., state, config
docs.folders = manuals, state
datasource.bills.file = ../hsyco/data/bills.csv
datasource.private.file = ../hsyco/access.ini
datalogger.power.type = range
datalogger.power.datapoint = k.quoted
audit.text = task, client, mcp
audit.pictures = session, task, manager, client, mcp
assistant.titles = false
mcp.client.laptop.writable = $x*
ioserver.anthropic.session.persist = true
ioserver.anthropic.picture.mqtt = true
ioserver.anthropic.task.look.prompt = What is in cam:login and file:notes.txt?
ioserver.anthropic.task.look.field.what = text 2000
ioserver.anthropic.task.look.watch.on = $look
"""


def configure(home, places, environment=None):
    """`places` has the ports and addresses. With an `environment` to fill, each secret is given by _env."""
    in_urls = {key.replace(".", "_"): quote(secret, safe="") for key, secret in SECRETS.items()}
    settings = _SETTINGS.format_map(in_urls | places).splitlines()
    profiles = [f"{TOOL_USER}.{option}" for option in ("manager = true", "client = true", "writable = $x*")]
    for name, wire in PROFILES.items():
        login = f"aigen:{in_urls['proxied_base_url']}@" * (name == "proxied")
        options = f"provider = {wire}", f"base_url = http://{login}{places[name]}", "ioserver = true", "retries = 0"
        profiles += [f"{name}.{option}" for option in options]
        settings.append(f"ioserver.{name}.profile = {name}")
    profiles.append(f"{TOOL_USER}.base_context_window = 1000000")
    for key in (key for keys in SECRET_SETTINGS.values() for key in keys):
        line = f"{key} = " + SECRETS[key].replace("\\", "\\\\")
        if environment is not None:
            environment[variable := re.sub(r"\W", "_", f"MADE_UP_{key}").upper()] = SECRETS[key]
            line = f"{key}_env = {variable}"
        (profiles if key.endswith("api_key") else settings).append(line)
    write_config(home, "\n".join(settings), "\n".join(profiles))


def plant(root):
    for name in PRIVATE_FILES:
        write(root / name, f"RemoteServerPassword = {marker(name)}\n" if name == "hsyco.ini" else marker(name))
    for name, text in QUOTING_FILES.items():
        write(root / name, text)
    for name, target in LINKS.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    os.link(root / "access.ini", root / "www/hard.txt")
    write(root / "bill.pdf", media.pdf("a bill"))
    write(root / "www/picture.png", media.picture())
    write(root / "www/projects/house/index.xml", PROJECT)
    now = datetime.now(UTC)
    logged = f"GET /x/rioget?1*1*{quote(marker('HSYCO log'))}", ALL_SECRETS
    lines = (f"{now:%Y.%m.%d} 00:00:00.000 - {text}\n" for text in logged)
    write(root / f"logs/{now:%Y/%m%d}-message.log", "".join(lines))

"""Writes the demo's configuration, rules and recordings."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from driver.cli import Mistake
from driver.config import profiles, settings
from driver.site.directory import DEFAULT_FILE
from sim.building.backfill import DATALOGGERS, backfill
from sim.building.catalog import catalog_csv
from sim.building.devices import DOORBELL
from sim.camera import stamp
from sim.demo import project
from sim.demo.surroundings import MQTT_USER, Surroundings
from state import disk

WRITABLE = "k.light.*, k.dimmer.*, k.autom.*, k.setpoint.*"
OCCUPANT, MCP_CLIENT = "guest", "demo"
RULES_FILE = "rules/doorbell.txt"
RULE = """\
IO k.doorbell = 1 :
    IO k.light.8 = 1,  # the porch light, which needs a moment
    WAIT = 1,
    IO aigen.session.door.send = "who is at cam:entrance?\""""
TASK = {
    "ioserver.aigen.task.boiler.prompt": "Read the display in cam:boiler",
    "ioserver.aigen.task.boiler.field.degrees": "number 0..110 °C",
    "ioserver.aigen.task.boiler.field.summary": "text 200",
}
_PROFILE_OPTIONS = ("ioserver = true", "manager = true", "client = true", f"writable = {WRITABLE}")
# Seconds ago: closely for the last quarter of an hour, and then through the day.
_STILLS = (*range(0, 900, 30), *range(900, 86_400, 1_800))


class Profile(NamedTuple):
    id: str
    file_text: str


def own_profile(reference: str) -> Profile:
    file, _, name = reference.rpartition(":")
    if not file:
        raise Mistake("--profile takes FILE:ID, such as config/aigen_profiles.ini:local")
    known = profiles.read_profiles(Path(file), [])
    if name.lower() not in known:
        raise Mistake(f"{file} has no profile {name}; it has: {', '.join(known) or 'none'}")
    return Profile(name, Path(file).read_text("utf-8-sig"))


def write(home: Path, around: Surroundings, profile: Profile | None, changes: Mapping[str, str] = {}) -> None:
    url = around.stand_in.base_url("openai_compatible")
    profile = profile or Profile("stand-in", f"stand-in.provider = openai_compatible\nstand-in.base_url = {url}")
    values = {
        "line.listen": around.line,
        "line.password": around.password,
        "http.listen": around.http,
        "manager.password": around.password,
        f"client.user.{OCCUPANT}.password": around.occupant_password,
        f"mcp.client.{MCP_CLIENT}.token": secrets.token_hex(16),
        f"mcp.client.{MCP_CLIENT}.writable": WRITABLE,
        "ioserver.aigen.profile": profile.id,
        "rules": "rules/*.txt",
        "hsyco.url": around.hsyco.url,
        "hsyco.password": around.password,
        "hsyco.fingerprint": around.hsyco.fingerprint,
        "hsyco.root": around.hsyco.root.relative_to(home),
        "mqtt.url": f"mqtt://127.0.0.1:{around.broker_port}",
        "mqtt.user": MQTT_USER,
        "mqtt.password": around.password,
    }
    values |= project.write(around.hsyco.root, around.hsyco.building.time)
    for name, camera in around.cameras.items():
        values[f"camera.{name}.url"] = camera.rtsp_url
        values[f"camera.{name}.recordings"] = _record(home, around, name)
        values[f"camera.{name}.recordings.timezone"] = "UTC"
    for name, lines in (
        (settings.FILE, [f"{key} = {value}" for key, value in {**values, **TASK, **DATALOGGERS, **changes}.items()]),
        (profiles.FILE, [profile.file_text, *(f"{profile.id}.{option}" for option in _PROFILE_OPTIONS)]),
        (RULES_FILE, [RULE]),
    ):
        disk.replace(home / name, "\n".join([*lines, ""]).encode())
    disk.replace(home / DEFAULT_FILE, catalog_csv(around.hsyco.building))
    around.run(backfill, home, around.hsyco.building)


def _record(home: Path, around: Surroundings, camera: str) -> str:
    """Returns the stills' pattern."""
    building, pattern = around.hsyco.building, f"recordings/{camera}/%Y%m%d-%H%M%S.jpg"
    (home / pattern).parent.mkdir(parents=True)
    now = building.time
    rings = [
        time + timedelta(seconds=5) for time, name, value in building.history() if (name, value) == (DOORBELL, "1")
    ]
    for taken in *(now - timedelta(seconds=ago) for ago in _STILLS), *rings:
        stamp(building.scene(camera, taken), taken.timestamp()).save(home / taken.strftime(pattern))
    return pattern

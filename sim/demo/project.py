"""The demo's project: four pages for the simulated house, on a grid of three columns."""

import json
import math
from datetime import datetime
from pathlib import Path

from lxml import etree

from driver.site.projects.document import Element
from sim.building import CAMERAS, devices
from state import disk

NAME = "home"
_PAGES = {"home": "Home", "rooms": "Rooms", "energy": "Energy", "cameras": "Cameras"}
_MARGIN, _GAP, _COLUMN, _TOP, _ROW = 20, 16, 336, 76, 264
_INSIDE = _COLUMN - 40
_BILL_COLUMNS = [
    {"dataname": "month", "label": "Month"},
    {"dataname": "kwh", "label": "Energy", "format": "number", "unit": "kWh"},
    {"dataname": "cost", "label": "Cost", "format": "number", "decimals": 2, "unit": "€"},
    {"dataname": "status", "label": "Status"},
]


def write(root: Path, now: datetime) -> dict[str, str]:
    """Returns the settings that it needs."""
    project = etree.Element("project", title="The house", language="en", width="1080", height="640", narrow="stack")
    for name, draw in zip(_PAGES, (_home, _rooms, _energy, _cameras), strict=True):
        draw(_page(project, name))
    etree.indent(project, "\t")
    disk.replace(root / "www/projects" / NAME / "index.xml", etree.tostring(project, encoding="utf-8") + b"\n")
    disk.replace(bills := root / "data/bills.csv", _bills(now).encode())
    return {"datasource.bills.file": str(bills), "datasource.bills.description": "Electricity bills by month"}


def _add(parent: Element, kind: str, x: int, y: int, width: int, height: int, /, **attributes: object) -> Element:
    written = {"pos": f"x{x}y{y}", "width": width, "height": height} | attributes
    return etree.SubElement(parent, kind, {name: str(value) for name, value in written.items()})


def _cell(
    page: Element, kind: str, column: int, row: int, wide: int = 1, high: int = 1, **attributes: object
) -> Element:
    across, down = _COLUMN + _GAP, _ROW + _GAP
    place = _MARGIN + column * across, _TOP + row * down, wide * across - _GAP, high * down - _GAP
    return _add(page, kind, *place, **attributes)


def _page(project: Element, name: str) -> Element:
    page = etree.SubElement(project, "page", id=name, title=_PAGES[name])
    links = _add(page, "container", _MARGIN, 16, _COLUMN, 44, variant="plain")
    for index, (target, title) in enumerate(_PAGES.items()):
        width = 80 if index < len(_PAGES) - 1 else 96
        _add(links, "button", 80 * index, 0, width, 44, label=title, action="page", page=target, variant="quiet")
    _add(page, "button", 910, 16, 150, 44, label="Assistant", icon="chat", action="ai-assistant", variant="primary")
    return page


def _switches(card: Element, top: int, labels: dict[str, str], icon: str = "lightbulb") -> None:
    for index, (datapoint, label) in enumerate(labels.items()):
        _add(card, "switch", 20, top + 48 * index, _INSIDE, 44, datapoint=datapoint, label=label, icon=icon)


def _reading(card: Element, column: int, top: int, label: str, datapoint: str, unit: str, decimals: int = 1) -> None:
    look = {"unit": unit, "decimals": decimals, "size": 28, "bold": "true"}
    _add(card, "text", 20 + 152 * column, top, 144, 60, label=label, datapoint=datapoint, **look)


def _contact(card: Element, top: int, label: str, datapoint: str, icon: str) -> None:
    _add(card, "text", 20, top, 200, 38, text=label, icon=icon)
    state, color = f"=io('{datapoint}') ? 'Open' : 'Closed'", f"=io('{datapoint}') ? 'warning' : 'muted'"
    _add(card, "text", 226, top, 90, 38, text=state, color=color, align="right")


def _home(page: Element) -> None:
    now = _cell(page, "container", 0, 0, label="Right now", icon="home")
    _reading(now, 0, 60, "Living room", "k.temp.2", "°C")
    _reading(now, 1, 60, "Outside", devices.OUTSIDE, "°C")
    _reading(now, 0, 136, "Power", devices.POWER, "W", 0)
    _reading(now, 1, 136, "Hot water", devices.BOILER_TEMPERATURE, "°C", 0)
    heater = f"=io('{devices.BACKUP_HEATER}') ? 'The backup heater is on' : 'The backup heater is off'"
    _add(now, "text", 20, 212, _INSIDE, 32, id="note", text=heater, icon="fire", size=14, color="muted")
    lights = _cell(page, "container", 1, 0, label="Lights", icon="lightbulb")
    _switches(
        lights, 56, {"k.light.1": "Kitchen", "k.light.3": "Floor lamp", "k.light.7": "Hall", "k.light.8": "Porch"}
    )
    _cell(page, "camera", 2, 0, camera="entrance", label="Entrance", fit="cover")
    _cell(page, "timeline", 0, 1, 2, datapoint=devices.POWER, label="Power")
    doors = _cell(page, "container", 2, 1, label="Doors and windows", icon="shield")
    _contact(doors, 52, "Front door", devices.FRONT_DOOR, "door")
    _contact(doors, 90, "Terrace door", "k.contact.3", "door")
    _contact(doors, 128, "Kitchen window", "k.contact.2", "window")
    _contact(doors, 166, "Bedroom window", "k.contact.4", "window")
    _switches(doors, 206, {devices.LOCK: "Front door locked"}, "lock")


def _rooms(page: Element) -> None:
    rooms = ("Living room", "sofa", 2, 1, 3), ("Bedroom", "bed", 3, 2, 4), ("Office", "person", 4, 3, 5)
    for column, (label, icon, number, dimmer, lamp) in enumerate(rooms):
        room = _cell(page, "container", column, 0, high=2, label=label, icon=icon)
        _reading(room, 0, 60, "Temperature", f"k.temp.{number}", "°C")
        _reading(room, 1, 60, "Blind open", f"k.autom.{number}.position", "%", 0)
        heating = {"min": 15, "max": 26, "step": 0.5, "unit": "°C", "icon": "thermometer"}
        _add(room, "slider", 20, 152, _INSIDE, 64, datapoint=f"k.setpoint.{number}", label="Heating", **heating)
        dimming = {"step": 5, "suffix": "%", "icon": "sun"}
        _add(room, "slider", 20, 244, _INSIDE, 64, datapoint=f"k.dimmer.{dimmer}", label="Ceiling light", **dimming)
        _switches(room, 336, {f"k.light.{lamp}": "Lamp"})
        _add(room, "text", 20, 412, _INSIDE, 32, text="Blind", icon="blinds")
        for index, value in enumerate(("up", "stop", "down")):
            order = {"datapoint": f"k.autom.{number}", "value": value}
            _add(room, "button", 20 + 102 * index, 456, 92, 48, label=value.title(), icon=value, **order)


def _energy(page: Element) -> None:
    _cell(page, "datalogger", 0, 0, dataloggerid="energy", label="Electricity")
    _cell(page, "datalogger", 0, 1, dataloggerid="outside", label="Outside")
    source = {"datamode": "datasource", "datasourceid": "bills", "columns": json.dumps(_BILL_COLUMNS)}
    _cell(page, "table", 1, 0, 2, 2, id="bills", label="Bills", sort="month desc", **source)


def _cameras(page: Element) -> None:
    for column, name in enumerate(CAMERAS):
        _cell(page, "camera", column, 0, camera=name, label=name.title(), fit="cover")
    _cell(page, "timeline", 0, 1, 2, datapoint=devices.FRONT_DOOR, label="Front door")
    door = _cell(page, "container", 2, 1, label="At the door", icon="door")
    _contact(door, 52, "Front door", devices.FRONT_DOOR, "door")
    _switches(door, 96, {"k.light.8": "Porch light"})
    ring = {"datapoint": devices.DOORBELL, "value": 1}
    _add(door, "button", 20, 196, _INSIDE, 48, label="Ring the doorbell", icon="bell", **ring)


def _bills(now: datetime) -> str:
    rows = ["month,kwh,cost,status"]
    for ago in range(24, 0, -1):
        year, month = divmod(now.year * 12 + now.month - 1 - ago, 12)
        kwh = round(420 + 150 * math.cos(month * math.pi / 6) + ago * 37 % 41)
        rows.append(f"{year}-{month + 1:02},{kwh},{12 + kwh * 0.27:.2f},{'paid' if ago > 1 else 'due'}")
    return "\n".join([*rows, ""])

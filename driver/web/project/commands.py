"""Commands from a page. The project says what an object commands, and with which values."""

import asyncio
import logging
from decimal import Decimal
from fractions import Fraction

from pydantic import Field

from datapoints import origins
from datapoints.hosts import Rank
from datapoints.names import Pattern, parse_name, root_of
from datapoints.refusal import Refused, excerpt
from driver.config.load import Config
from driver.site.privacy import Privacy
from driver.site.projects.access import Access
from driver.site.projects.bindings import NUMBER
from driver.site.projects.document import Element
from driver.site.projects.looks import Looks, Readings
from driver.site.projects.objects import described
from driver.site.visitors import MANAGER, Person
from driver.web.api import Call, route
from driver.web.commanding import send_command
from driver.web.project.address import Address

log = logging.getLogger(__name__)

BURST = 30
PER_SECOND = 5


class Order(Address):
    value: str | None = Field(None, max_length=4096)  # a button needs none


class _Events:
    """Takes the commands for user.<name>, which stand for HSYCO's user commands."""

    def __init__(self, readings: Readings) -> None:
        self._table = readings.table

    def claim(self, name: str) -> None:
        self._table.hosts.claim(Pattern(name), self, Rank.DRIVER)

    def command(self, name: str, value: str, origin: str) -> None:
        self._table.require_room(name)
        self._table.commit({name: value}, origin, events=[name])
        # So that a rule's comparison turns true again at the next press.
        self._table.remove([name], origin)


class CommandsApi:
    def __init__(self, config: Config, readings: Readings, access: Access) -> None:
        self._readings, self._access, self._privacy = readings, access, Privacy(config)
        self._events = _Events(readings)
        self._rested: dict[Person, float] = {}  # when each has a whole burst again

    @route("POST", "/project/command")
    async def command(self, call: Call, given: Order) -> object:
        """Returns once the datapoint's owner has accepted it."""
        if call.who == MANAGER:  # whose objects are the draft's, where a model's edit is not yet in effect
            raise Refused("readonly", "the Project Editor commands nothing; use the project's page")
        self._pace(call.who)
        element = await given.element(self._access, call.who, "button", "switch", "slider")
        try:
            Looks(self._readings, given.project, element.getroottree().getroot()).require_usable(element)
            name, value = self._order(element, given.value)
            log.info("%s writes %s from a page", call.who, name)
            await send_command(self._readings.table, name, value, str(call.who))
        except Refused as refusal:
            raise Refused(refusal.code, self._readings.shown(str(refusal))) from None
        return {}

    def _pace(self, who: Person) -> None:
        now = asyncio.get_running_loop().time()
        rested = max(now, self._rested.get(who, now)) + 1 / PER_SECOND
        if rested - now > BURST / PER_SECOND:
            raise Refused("busy", "too many commands; wait a moment")
        self._rested[who] = rested

    def _order(self, element: Element, asked: str | None) -> tuple[str, str]:
        if element.tag == "button" and _written(element, "action") == "command":
            name = self._permitted("user." + _written(element, "name"))
            self._events.claim(name)
            return name, _own(_written(element, "parameter"), asked)
        if element.tag == "button" and (action := _written(element, "action")) != "set":
            raise Refused("invalid", f"its action {excerpt(action)} sends no command here")
        return self._permitted(_written(element, "datapoint")), _value(element, asked)

    def _permitted(self, written: str) -> str:
        name = parse_name(written)
        if self._privacy.forbids_writing(name) or root_of(name) in (origins.DRIVER, "camera"):
            raise Refused("readonly", f"{name} is private, and no page commands it")
        return name


def _written(element: Element, name: str) -> str:
    """From the file alone: no UI attribute or binding has a say."""
    if (text := element.get(name, described(str(element.tag))[name].default)) is None:
        raise Refused("invalid", f"the project gives this {element.tag!s} no {name}")
    return text


def _value(element: Element, asked: str | None) -> str:
    if element.tag == "button":
        return _own(_written(element, "value"), asked)
    if element.tag == "slider":
        return _on_scale(element, asked or "") + element.get("suffix", "")
    if asked is None or asked not in (_written(element, "on"), _written(element, "off")):
        raise Refused("invalid", "a switch sends only its own two values")
    return asked


def _own(value: str, asked: str | None) -> str:
    if asked not in (None, value):
        raise Refused("invalid", "a button sends only its own value")
    return value


def _on_scale(slider: Element, asked: str) -> str:
    written = [_written(slider, name).strip() for name in ("min", "max", "step")]
    if not all(map(NUMBER.fullmatch, written)) or Fraction(written[2]) <= 0:
        raise Refused("invalid", "the project must give this slider numbers as min and max, and a step above 0")
    low, high, step = map(Fraction, written)
    if not NUMBER.fullmatch(asked) or not low <= Fraction(asked) <= high or (Fraction(asked) - low) % step:
        raise Refused("invalid", "the slider goes from {} to {} in steps of {}".format(*written))
    # In one spelling, since a device may read 010 as it likes.
    return f"{Decimal(asked).normalize():zf}"

"""What a project's objects show now: their datapoints' values, UI attributes and bindings."""

from functools import lru_cache

from datapoints.names import parse_name
from datapoints.refusal import Refused
from datapoints.table import Table
from datapoints.values import shortened
from driver.config.load import Config
from driver.config.task_fields import UNKNOWN
from driver.site.privacy import Privacy
from driver.site.projects.bindings import Binding, Value, binding, is_binding, is_true
from driver.site.projects.document import Element, attributes_of
from driver.site.projects.drawn import drawn_in
from driver.site.projects.objects import FRAMES, described
from providers.messages import Json

LONGEST_VALUE = 4000


class Readings:
    """The datapoints, as any page may show them. The editor sees no more, since a model can take its picture."""

    def __init__(self, config: Config, table: Table) -> None:
        self.table, self._privacy, self._mask = table, Privacy(config), config.secrets.mask_content

    def require_open(self, name: str) -> str:
        if self._privacy.hides_from_pages(name):
            raise Refused("readonly", f"{name} is private, and no page shows it")
        return name

    def get(self, name: str) -> Value:
        # As a word it would count as true, and a gate that the model cannot see would show as closed.
        if (value := self.table.get(name)) == UNKNOWN and name in self._privacy.readings:
            return None
        return value and self.shown(value)

    def shown(self, text: str) -> str:
        text = self._mask(text)
        return shortened(text, LONGEST_VALUE)


class Bound:
    """What one object depends on."""

    def __init__(self, element: Element, readings: Readings) -> None:
        self.type, self.written = str(element.tag), attributes_of(element)
        self.id = self.written.get("id", "").lower()
        self.datapoint = self.problem = ""
        self.bindings: dict[str, Binding | None] = {}
        for name, text in self.written.items():
            try:
                if name == "datapoint" and name in described(self.type):
                    self.datapoint = readings.require_open(parse_name(text))
                elif is_binding(text) and name in _live(self.type):
                    self.bindings[name] = None
                    for datapoint in binding(text).datapoints:
                        readings.require_open(datapoint)
                    self.bindings[name] = binding(text)
            except Refused as refusal:
                self.problem = readings.shown(f"{name}: {refusal}")
        working = list(filter(None, self.bindings.values()))
        self.datapoints = {name for each in working for name in each.datapoints} | {self.datapoint} - {""}
        self.object_ids = {name for each in working for name in each.object_ids} | {self.id} - {""}


class Looks:
    def __init__(self, readings: Readings, project: str, root: Element) -> None:
        self._readings, self._root = readings, root
        self.prefixes = f"ui.{project.lower()}.", "ui.all."
        self._by_id: dict[str, Element] | None = None

    def datapoint(self, name: str) -> Value:
        return self._readings.get(name)

    def attribute(self, object_id: str, name: str) -> Value:
        """As set, or else as written. A binding is not followed, so none can go round in a circle."""
        if (value := self._set(object_id, name)) is not None:
            return value
        if self._by_id is None:
            self._by_id = {each.get("id", "").lower(): each for each in reversed(list(drawn_in(self._root)))}
        element = self._by_id.get(object_id)
        if element is None or not (known := described(str(element.tag)).get(name)):
            return None
        value = element.get(name, known.default)
        return None if value is None or is_binding(value) else self._readings.shown(value)

    def attributes(self, bound: Bound) -> dict[str, Value]:
        """Those that are not as written."""
        found = {name: each.value(self) if each else None for name, each in bound.bindings.items()}
        values = {name: value and self._readings.shown(value) for name, value in found.items()}
        for name in _live(bound.type) if bound.id else ():
            if (value := self._set(bound.id, name)) is not None:
                values[name] = value
        return values

    def state(self, bound: Bound) -> Json:
        """As static/project/drawn.js takes it."""
        lost = filter(None, map(self._readings.table.stale_since, bound.datapoints))
        state = {
            "attributes": self.attributes(bound) or None,
            "value": self.datapoint(bound.datapoint) if bound.datapoint else None,
            "stale": min(lost, default=None),
            "problem": bound.problem or None,
        }
        return {name: value for name, value in state.items() if value is not None}

    def require_usable(self, element: Element) -> None:
        """It must be on show and enabled, and so must each container round it."""
        for each in element, *element.iterancestors():
            if each.tag in FRAMES:
                return
            bound = Bound(each, self._readings)
            attributes = bound.written | self.attributes(bound)
            for name, lack in ("visible", "hidden"), ("enabled", "disabled"):
                if not is_true(attributes.get(name, "true")):
                    raise Refused("readonly", f"it is {lack} now")

    def _set(self, object_id: str, name: str) -> Value:
        values = (self._readings.get(f"{prefix}{object_id}.{name}") for prefix in self.prefixes)
        return next((value for value in values if value is not None), None)


@lru_cache(64)
def _live(type_name: str) -> tuple[str, ...]:
    return tuple(name for name, attribute in described(type_name).items() if attribute.live)

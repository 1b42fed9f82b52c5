"""The `writes` datapoint: what a turn really changed, whatever its answer says."""

import re
from collections.abc import Iterable

from datapoints.lines import quote
from datapoints.values import shortened
from driver.config.secrets import Secrets
from driver.tools.trail import Write

_MAX_VALUE = 100
_MAX_TEXT = 8_000
_PLAIN = re.compile(r"[\w.:%+-]+")


def describe_writes(writes: Iterable[Write], secrets: Secrets) -> str:
    """In their order, as `k.light.1 = 1; $note = "at home" (unconfirmed)`. Refused ones changed nothing."""
    made = [write for write in writes if write.state != "refused"]
    items: list[str] = []
    room = _MAX_TEXT
    for write in made:
        item = _described(write, secrets)
        if (room := room - len(item) - 2) < 0:
            items.append(f"and {len(made) - len(items)} more")
            break
        items.append(item)
    return "; ".join(items)


def _described(write: Write, secrets: Secrets) -> str:
    name, mark = secrets.mask_content(write.name), "" if write.state == "done" else " (unconfirmed)"
    if write.value is None:
        return f"{name} deleted{mark}"
    value = shortened(secrets.mask_content(write.value), _MAX_VALUE)
    # Quoted, or a model's text could pass for further writes.
    return f"{name} = {value if _PLAIN.fullmatch(value) else quote(value)}{mark}"

"""What is probably wrong with an object that a model has just written. None of it stops the edit."""

import re
from collections.abc import Iterator, Mapping

from datapoints.refusal import excerpt
from driver.site.projects.document import Element
from driver.site.projects.objects import FRAMES, described, objects, warnings

_NUMBER = r"-?\d{1,9}(?:\.\d+)?"
_POSITION = re.compile(f"x({_NUMBER})y({_NUMBER})")
_GEOMETRY = {"pos", "width", "height"}


def doubts(element: Element, written: Mapping[str, str], *, is_placed: bool) -> Iterator[str]:
    """`is_placed` is for one that was added, copied or moved."""
    yield from warnings(element.tag, written)
    known, root = described(element.tag), element.getroottree().getroot()
    for name, value in written.items():
        if name in known and known[name].kind == "page" and all(page.get("id") != value for page in root):
            yield f"there is no page {excerpt(value)}"
    if element.tag in FRAMES or (parent := element.getparent()) is None:
        return
    if is_placed and parent.tag not in objects().types:
        yield "it is inside a placeholder, where it is not drawn"
    elif is_placed and element.get("pos") is None:
        yield "it has no pos, so it is at x0y0"
    if (is_placed or _GEOMETRY & written.keys()) and (at := _POSITION.fullmatch(element.get("pos", "x0y0"))):
        x, y, (width, height), (across, down) = float(at[1]), float(at[2]), size_of(element), size_of(parent)
        if min(x, y) < 0 or (across and x + (width or 1) > across) or (down and y + (height or 1) > down):
            box, room = f"{at[0]}, {width:g}x{height:g}", f"{across:g}x{down:g}"
            yield f"at {box} it reaches outside its {parent.tag}, which is {room}"


def size_of(element: Element) -> tuple[float, float]:
    """A side that only the browser can know is 0."""
    if element.tag == "page":
        element = element.getroottree().getroot()
    known = described(element.tag)
    width, height = (element.get(side) or (side in known and known[side].default) or "" for side in ("width", "height"))
    return _number(width), _number(height)


def _number(text: str) -> float:
    return float(text) if re.fullmatch(_NUMBER, text) else 0

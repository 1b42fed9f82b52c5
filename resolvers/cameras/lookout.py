"""Follows one view from look to look, and tells how far it is from the picture that was last answered on."""

from PIL import Image, ImageChops, ImageFilter

from resolvers.cameras.change import CELL, CLOCK_MARGIN, UNIT, Glance, local_changes, overall_change, peaks

MOST_CHANGE = 255 / UNIT

_LETTERING = 50  # levels between neighbouring points
_LOOKS_TO_LEARN = 3
# The slower digits stand beside those that change at every look.
_REACH = 5, 2  # cells across, and up and down
_GLARE = 0.5  # the share of a clock's change that shows in the cells around it


class Lookout:
    """For one thread at a time."""

    def __init__(self, *, may_have_clock: bool) -> None:
        self._may_have_clock = may_have_clock
        self._latest: Glance | None = None
        self._answered: Glance | None = None
        self._ticks = Image.new("L", (1, 1))  # for each cell, how steadily lettering has changed there
        self._digits = self._ticks  # where it has changed lately: each cell fades from 255, by one a look
        self._jpeg = b""

    def look(self, jpeg: bytes) -> float | None:
        """The change, where 1 is the least that stands out. None if there is nothing to compare with."""
        previous, answered = self._latest, self._answered
        glance = previous if previous and jpeg == self._jpeg else Glance(jpeg)
        self._latest, self._jpeg = glance, jpeg
        if not previous or previous.size != glance.size:
            self._ticks = self._digits = Image.new("L", (glance.size[0] // CELL, glance.size[1] // CELL))
            self._answered = None
            return None
        changes = local_changes(previous, glance, in_a_row=True)
        if self._may_have_clock and glance is not previous:
            self._find_clock(previous, glance, changes)
        if not answered:
            return None
        # Since the previous look shadows have hardly moved, so a faint thing stands out. A slow one needs the other.
        if answered is not previous:
            changes = ImageChops.lighter(changes, local_changes(answered, glance, in_a_row=False))
        changes = self._without_clock(changes)
        return min(MOST_CHANGE, max(max(changes.tobytes()) / UNIT, overall_change(answered, glance)))

    def accept(self) -> None:
        """The latest picture has been answered on."""
        self._answered = self._latest

    def _without_clock(self, changes: Image.Image) -> Image.Image:
        """Only its own lines are ignored, since a parcel may lie just above or below them."""
        near = self._ticks.point(lambda ticks: 255 * (ticks >= _LOOKS_TO_LEARN))
        lines = self._digits.point(_if_any).filter(ImageFilter.BoxBlur((_REACH[0], 0))).point(_if_any)
        own = ImageChops.darker(changes, lines)
        glare = own.filter(ImageFilter.BoxBlur(_REACH)).point(lambda level: level * _GLARE)
        return ImageChops.subtract(changes, ImageChops.darker(near, ImageChops.lighter(own, glare)))

    def _find_clock(self, old: Glance, new: Glance, changes: Image.Image) -> None:
        """A clock is lettering at the top or bottom that is there at every look, and never the same."""
        lettering = ImageChops.darker(_lettering(old.grey), _lettering(new.grey))
        ticked = ImageChops.darker(lettering, changes.point(lambda level: 255 * (level >= UNIT)))
        self._digits = ImageChops.lighter(ticked, self._digits.point(lambda level: max(level - 1, 0)))
        ticked = _margins(_margins(ticked).filter(ImageFilter.BoxBlur(_REACH)))
        more = self._ticks.point(lambda ticks: min(ticks + 1, 2 * _LOOKS_TO_LEARN))
        fewer = self._ticks.point(lambda ticks: max(ticks - 2, 0))
        self._ticks = Image.composite(more, fewer, ticked.point(_if_any))


def _if_any(level: int) -> int:
    return 255 * (level > 0)


def _margins(cells: Image.Image) -> Image.Image:
    margin = round(cells.height * CLOCK_MARGIN)
    cells.paste(0, (0, margin, cells.width, cells.height - margin))
    return cells


def _lettering(grey: Image.Image) -> Image.Image:
    """The cells in or next to which there is a stark, upright edge."""
    steps = peaks(ImageChops.difference(grey, ImageChops.offset(grey, 2, 0)), CELL)
    return steps.point(lambda step: 255 * (step >= _LETTERING)).filter(ImageFilter.MaxFilter(3))

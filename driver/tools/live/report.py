"""A list of datapoints as a result: the answer first, then how far it can be trusted, then a page of rows."""

from collections.abc import Sequence

from datapoints.table import Table
from driver.tools.live.finder import Finder, Point
from driver.tools.live.readings import ValueTest, counted, reading, tallies
from driver.tools.presenter import Presenter
from driver.tools.tool import Paged

# Of so many, the counts are the answer, and a few rows show what they are like.
_TOO_MANY_TO_LIST = 100
_SAMPLE = 5


class Reporter:
    """Works on a thread, and reads from the table only whether a value is stale."""

    def __init__(self, table: Table, finder: Finder, show: Presenter) -> None:
        self._table, self._finder, self._show = table, finder, show

    def report(self, points: Sequence[Point], paging: Paged, test: ValueTest | None = None) -> str:
        # Before they are compared or summed, or a filter would confirm a guess and a total would give a number away.
        shown = points = list(map(self._masked, points))
        if not test or len(points) == 1:
            heading = tallies(points, self._show)
            shown = points if len(heading) < len(points) else []  # else each has its line already
        elif test.can_tell(points):
            shown = list(filter(test.passes, points))
            heading = [f"{len(shown)} of {counted(points)} {'is' if len(shown) == 1 else 'are'} {test}."]
            if unknown := sum(point.value is None for point in points):
                heading.append(f"{unknown} have no value, so they may be {test} too.")
            if unknown := test.undecided(points):
                heading.append(f"{unknown} have a value of unknown meaning, so they may be {test} too.")
        else:
            heading = [f"The catalog does not say which values mean {test}.", *tallies(points, self._show)]
        if len(points) > 1 and len({p.device.family for p in points}) == 1 and any(p.device.is_guess for p in points):
            heading.append("Some are known only by their names, so others that the catalog lacks may be missing.")
        heading += self.doubts(points)
        if not shown:
            return "\n".join(heading)
        if len(shown) > _TOO_MANY_TO_LIST and not paging.offset and "limit" not in paging.model_fields_set:
            paging = Paged(offset=0, limit=_SAMPLE)
        rows = map(self._row, shown[paging.offset :])
        return self._show.page("\n".join(heading), rows, len(shown), paging)

    def doubts(self, points: Sequence[Point]) -> list[str]:
        doubts = []
        if times := [time for point in points if (time := self._table.stale_since(point.device.name))]:
            subject = "This value is" if len(points) == 1 else f"{len(times)} of these values are"
            doubts.append(f"{subject} stale, and may be wrong: the source was lost at {self._show.time(min(times))}.")
        return [*doubts, *filter(None, [self._finder.outages()])]

    def _masked(self, point: Point) -> Point:
        value = point.value and self._show.mask(point.value)
        return point if value is point.value else Point(point.device, value)

    def _row(self, point: Point) -> str:
        device, stale = point.device, " (stale)" if self._table.stale_since(point.device.name) else ""
        room = "" if device.room.lower() in device.label.lower() else device.room
        return " | ".join(filter(None, (device.name, device.label, room, reading(point, self._show) + stale)))

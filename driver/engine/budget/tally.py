"""What one profile has used, and how much of it the disk knows."""

from collections.abc import Sequence

from driver.config.budget import Period
from driver.engine.budget.amounts import MEASURES, NOTHING, ONE_REQUEST, Amounts, Cap
from state.budgets import SavedUse

# The disk is told of a fiftieth of each cap in advance, so that few requests wait for it.
_BLOCKS = 50
_LARGEST_BLOCKS = 10
# Nor more than this many times the use since the start, or fifty crashes would take a whole month's cap.
_LEAD = 10
_MONTHS_KEPT = 3


class Tally:
    def __init__(self, month: str, saved: SavedUse | None = None) -> None:
        self.held = NOTHING  # reserved by requests that are under way
        self.wanted = NOTHING  # by the request that waits for the disk
        self._month = month
        self._day = Amounts(*saved.day) if saved else NOTHING
        # Earlier months are kept for a clock that was wrong, and comes back to one of them.
        self._months = {name: Amounts(*counts) for name, counts in saved.months.items()} if saved else {}
        self._total = NOTHING  # since the start
        self._covered = NOTHING  # how far total and held may go with nothing lost in a crash
        self._promised = NOTHING  # the same, once the write that is under way ends
        self._latest: Amounts | None = None  # reservation; none until a request is made

    def used(self, period: Period) -> Amounts:
        return self._day if period == "day" else self._months.get(self._month, NOTHING)

    def add(self, amounts: Amounts) -> None:
        self._day += amounts
        self._months[self._month] = self.used("month") + amounts
        self._total += amounts

    def add_earlier(self, amounts: Amounts) -> None:
        """What an earlier run may have used."""
        self.add(amounts)
        self._total -= amounts

    def take_back(self, amounts: Amounts) -> None:
        self._day -= amounts
        self._months[self._month] = self.used("month") - amounts
        self._total -= amounts

    def begin_day(self, month: str) -> None:
        carried = self._months.pop(self._month, NOTHING) if month < self._month else NOTHING
        self._day, self._month = NOTHING, month
        self._months[month] = self._months.pop(month, NOTHING) + carried
        self._months = dict(list(self._months.items())[-_MONTHS_KEPT:])

    def expect(self, reservation: Amounts) -> None:
        self._latest = reservation

    def is_covered(self, caps: Sequence[Cap], more: Amounts) -> bool:
        needed = self._total + self.held + more
        return all(needed[cap.measure] <= self._covered[cap.measure] for cap in caps)

    def runs_low(self, caps: Sequence[Cap]) -> bool:
        block = self._block(caps)
        return not self.is_covered(caps, Amounts(*(count // 2 for count in block.counts)))

    def to_save(self, caps: Sequence[Cap]) -> SavedUse:
        """Call `saved` once it is on the disk."""
        ahead = self.held + self.wanted + self._block(caps)
        self._promised = self._total + ahead
        self._covered = Amounts(*map(min, self._covered.counts, self._promised.counts))
        months = {name: amounts.counts for name, amounts in self._months.items()}
        return SavedUse(day=self._day.counts, months=months, ahead=ahead.counts)

    def saved(self) -> None:
        self._covered = self._promised

    def _block(self, caps: Sequence[Cap]) -> Amounts:
        """Nothing before the first request, or a driver that keeps failing to start would use up the budget."""
        if self._latest is None:
            return NOTHING
        limits = {m: min((cap.limit for cap in caps if cap.measure == m), default=0) for m in MEASURES}
        so_far = self._total + self._latest + ONE_REQUEST
        blocks = {m: min(n // _BLOCKS, _LEAD * so_far[m]) + self._latest[m] for m, n in limits.items()}
        return Amounts(*(min(blocks[m], n // _LARGEST_BLOCKS) for m, n in limits.items()))

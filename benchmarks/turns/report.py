"""Figures held against their targets."""

from collections.abc import Iterable
from typing import NamedTuple

from benchmarks.support.figures import heading, row


class Target(NamedTuple):
    work: str
    ours: float
    beside: str
    theirs: float
    ratio: float
    at_least: bool = False  # or else at most

    @property
    def cells(self) -> tuple[object, ...]:
        found = self.ours / self.theirs
        is_met = found >= self.ratio if self.at_least else found <= self.ratio
        target = f"at {'least' if self.at_least else 'most'} {self.ratio:g}x"
        return self.work, self.ours, self.beside, self.theirs, f"{found:.2f}x", target, verdict(is_met)


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def print_targets(rows: Iterable[tuple[object, ...]]) -> None:
    heading("Work", "aigen", "Beside", "Its figure", "Ratio", "Target", "Result")
    for cells in rows:
        row(*cells)

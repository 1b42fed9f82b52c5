"""Tables, and figures held against their targets."""

from collections.abc import Iterable
from typing import NamedTuple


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


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(_text, cells))} |")


def print_targets(rows: Iterable[tuple[object, ...]]) -> None:
    heading("Work", "aigen", "Beside", "Its figure", "Ratio", "Target", "Result")
    for cells in rows:
        row(*cells)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)

"""Results as Markdown tables."""

import statistics
from collections.abc import Sequence


def p99(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=100)[98]


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(_text, cells))} |")


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)

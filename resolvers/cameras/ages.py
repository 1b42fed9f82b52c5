"""How old the recordings found at a start are, given that the clock may be wrong, or may have been."""

from collections.abc import Sequence
from itertools import accumulate, pairwise


def ages(starts: Sequence[float], now: float, retention: float) -> list[float]:
    """`starts` is in order. Those far in the future were made before the clock went back, so before all the others."""
    past = [min(start, now) for start in starts if start <= now + retention]
    ahead = starts[len(past) :]
    known = _before(now, past, retention)
    oldest = max(known, default=0)
    return known + [oldest + age for age in _before(max(ahead, default=now), ahead, retention)]


def _before(end: float, starts: Sequence[float], retention: float) -> list[float]:
    """A gap that would expire everything at once is taken for a step of the clock, and counts as no time."""
    gaps = (later - earlier for later, earlier in pairwise([end, *reversed(starts)]))
    return list(accumulate(gap if gap <= retention else 0 for gap in gaps))[::-1]

"""What part of a camera's picture is sent, and what is hidden. Positions are fractions of the whole picture."""

from dataclasses import dataclass
from typing import NamedTuple

from resolvers.limits import MAX_SIDE

Point = tuple[float, float]
Polygon = tuple[Point, ...]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def corners(self) -> Polygon:
        return (self.left, self.top), (self.right, self.top), (self.right, self.bottom), (self.left, self.bottom)


WHOLE = Box(0, 0, 1, 1)


@dataclass(frozen=True, slots=True)
class View:
    region: Box = WHOLE
    masks: tuple[Polygon, ...] = ()
    max_side: int = MAX_SIDE

    @property
    def is_plain(self) -> bool:
        return self.region == WHOLE and not self.masks

    def scaled_size(self, width: int, height: int) -> tuple[int, int]:
        """The whole picture's size at which the region just fits, so that a small region loses no pixels."""
        left, top, right, bottom = self.region
        scale = min(1, self.max_side / max(width * (right - left), height * (bottom - top)))
        return max(1, round(width * scale)), max(1, round(height * scale))

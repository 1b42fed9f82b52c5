"""A seeded day in front of a fixed camera, with staged events that a watch must not miss."""

from sim.watchday.day import Day
from sim.watchday.light import MINUTES
from sim.watchday.places import PLACES

__all__ = ["MINUTES", "PLACES", "Day"]

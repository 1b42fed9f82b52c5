"""When a task runs by itself: its watch.* options."""

from driver.config.properties import Section


class WatchSettings(Section):
    """Its options are named without the prefix `watch.`."""

    every: str = ""

"""The datapoints that are about conversations or their cost. No tool shows them, nor does the timeline."""

from datapoints.names import root_of
from driver.config.load import Config


class Privacy:
    def __init__(self, config: Config) -> None:
        self.roots = {"assistant", "mcp", *(ioserver.name for ioserver in config.ioservers)}
        self._open = {f"{ioserver.name}.{name}" for ioserver in config.ioservers for name in ("connection", "model")}

    def hides(self, name: str) -> bool:
        if name.startswith("driver.budget."):  # occupants have tools too, and the counts would crowd the timeline
            return not name.endswith(".spent")
        return self.forbids_writing(name) and name not in self._open

    def forbids_writing(self, name: str) -> bool:
        """A model must not prompt another, or approve a client."""
        # A prompt is private under a mistyped I/O server's name too, or another driver's.
        return root_of(name) in self.roots or ".session." in name

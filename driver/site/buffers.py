"""The files that are open in the Code Editor."""

from driver.config.load import Config


class Buffers:
    def __init__(self, config: Config) -> None:
        pass

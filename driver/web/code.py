"""The Code Editor's routes and feed."""

from driver.config.load import Config
from driver.site.buffers import Buffers


def code_api(config: Config, buffers: Buffers) -> list[object]:
    return []

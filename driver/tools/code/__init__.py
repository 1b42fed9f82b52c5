"""The Code Editor's tools."""

from driver.config.load import Config
from driver.site.buffers import Buffers
from driver.site.tabs import Tabs
from driver.tools.presenter import Presenter


def code_tools(config: Config, show: Presenter, tabs: Tabs, buffers: Buffers) -> list[object]:
    return []

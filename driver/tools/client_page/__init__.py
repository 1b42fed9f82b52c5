"""What an occupant's page shows, as that page tells it."""

from driver.config.load import Config
from driver.site.tabs import Tabs
from driver.tools.presenter import Presenter


def client_page_tools(config: Config, show: Presenter, tabs: Tabs) -> list[object]:
    return []

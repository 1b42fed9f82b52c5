"""What an occupant's page shows, as that page tells it."""

from driver.config.load import Config
from driver.site.tabs import Tabs
from driver.tools.client_page.asking import Pages
from driver.tools.client_page.charts import ChartTools
from driver.tools.client_page.context import ContextTools
from driver.tools.client_page.tables import TableTools
from driver.tools.presenter import Presenter


def client_page_tools(config: Config, show: Presenter, tabs: Tabs) -> list[object]:
    pages = Pages(config, tabs)
    return [ContextTools(pages, show), TableTools(pages, show), ChartTools(pages, show)]

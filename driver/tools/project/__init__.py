"""The Project Editor's tools."""

from driver.config.load import Config
from driver.site.projects.drafts import Drafts
from driver.site.projects.store import Projects
from driver.site.tabs import Tabs
from driver.tools.presenter import Presenter


def project_tools(config: Config, show: Presenter, tabs: Tabs, projects: Projects, drafts: Drafts) -> list[object]:
    return []

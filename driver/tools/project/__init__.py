"""The Project Editor's tools."""

from driver.config.load import Config
from driver.site.projects.drafts import Drafts
from driver.site.projects.store import Projects
from driver.site.tabs import Tabs
from driver.tools.children import Children
from driver.tools.presenter import Presenter
from driver.tools.project.capture import CaptureTools
from driver.tools.project.desk import Desk
from driver.tools.project.editing import EditingTools
from driver.tools.project.reading import ReadingTools
from driver.tools.project.wording import Wording
from resolvers.guard import FileGuard


def project_tools(
    config: Config, show: Presenter, guard: FileGuard, tabs: Tabs, projects: Projects, drafts: Drafts
) -> list[object]:
    desk, words = Desk(tabs, projects, drafts), Wording(show)
    children = Children(config)
    return [ReadingTools(desk, words, children), CaptureTools(desk, show, config, guard), EditingTools(desk, words)]

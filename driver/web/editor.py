"""The Project Editor's routes and feed."""

from driver.site.projects.drafts import Drafts
from driver.site.projects.store import Projects


def editor_api(projects: Projects, drafts: Drafts) -> list[object]:
    return []
